// A text is cut a little at a time, and encoded whole to see if it fits.
let text = Array.from({ length: 4000 }, (_, i) => "row " + i + " & more").join(" ");
while (encodeURIComponent(text).length > 2000) // finding: quadratic-copy
  text = text.slice(0, -100);
