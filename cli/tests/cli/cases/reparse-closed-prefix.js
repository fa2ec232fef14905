// After each streamed fragment, closes the unfinished JSON and parses all of it again.
let sofar = '{"body":"';
for (let i = 0; i < 4000; i++) {
  sofar += 'thirty-two characters of content';
  JSON.parse(sofar + '"}'); // finding: quadratic-copy
}
