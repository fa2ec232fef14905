// Control: the engine chooses to copy strings this short.
for (let round = 0; round < 40; round++) {
  let text = "";
  while (text.length < 8000) text = `${text}item,`;
}
