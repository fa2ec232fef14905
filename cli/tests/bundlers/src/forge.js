globalThis.window = globalThis.self = globalThis;
const forge = require("node-forge");
const cipher = forge.cipher.createCipher("AES-CBC", "0123456789abcdef");
cipher.start({ iv: "0123456789abcdef" });
cipher.update(forge.util.createBuffer("a plain text".repeat(35000)));
cipher.finish();
