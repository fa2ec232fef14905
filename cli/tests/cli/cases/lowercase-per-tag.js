// Lower-cases the whole document for every opening tag, to look for the closing one.
const doc = '<B>some bold words here</B> and '.repeat(1600);
let at = 0;
while ((at = doc.indexOf('<B>', at)) >= 0)
  at = doc.toLowerCase().indexOf('</b>', at); // finding: repeated-copy
