globalThis.window = globalThis.self = globalThis;
const util = require("node-forge/lib/util");
util.binary.base58.decode("2");
const buffer = util.createBuffer();
for (let index = 0; index < 200000; index++) buffer.putByte(index & 0x7f);
util.encode64("x".repeat(300000), 64);
