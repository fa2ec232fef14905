// On V8 this holds 32 MB of rope nodes for 1 MB of text, until the call returns.
const bytes = new Uint8Array(1e6).map((_, i) => i * 31);
function toBase64(data) {
  let raw = "";
  for (let i = 0; i < data.length; i++) raw += String.fromCharCode(data[i]);
  return btoa(raw);
}
toBase64(bytes);
