// Builds src/names.ts with tools that place a function's mappings each in their own way.

import { transformFileSync } from "@babel/core";
import { build } from "esbuild";
import { writeFileSync } from "node:fs";
import { rolldown } from "rolldown";
import { minify as terse } from "terser";

const entry = "./src/names.ts";
for (const minify of [false, true]) {
  const file = (tool) => `dist/${tool}${minify ? ".min" : ""}.js`;
  await build({ entryPoints: [entry], bundle: true, minify, sourcemap: true, outfile: file("esbuild") });
  await (await rolldown({ input: entry })).write({ file: file("rolldown"), minify, sourcemap: true });

  const babel = transformFileSync(entry, { presets: ["@babel/preset-typescript"], sourceMaps: "inline" });
  const terser = await terse(babel.code, { module: true, sourceMap: { content: "inline", url: "inline" } });
  writeFileSync(file("babel"), minify ? terser.code : babel.code);
}
