// Each edit makes the text a little longer or shorter.
let text = "[abc]".repeat(6000);
for (let i = 0; i < 1500; i++) text = text.replace("[abc]", i % 2 ? "a" : "abcdefghi"); // finding: quadratic-copy
