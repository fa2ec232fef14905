// Bundles src/main.ts with each bundler, minified and not.

import { transformSync } from "@babel/core";
import terser from "@rollup/plugin-terser";
import { build } from "esbuild";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { rollup } from "rollup";
import webpack from "webpack";

// Rollup's own plugin cannot use TypeScript 7.
const typescript = {
  name: "typescript",
  resolveId: (path, importer) => importer && resolve(importer, "..", `${path}.ts`),
  transform: (code, filename) => transformSync(code, { filename, presets: ["@babel/preset-typescript"], sourceMaps: true }),
};

for (const minify of [false, true]) {
  const file = (bundler) => `${bundler}${minify ? ".min" : ""}.js`;
  const entry = "./src/main.ts";
  await build({ entryPoints: [entry], bundle: true, minify, charset: "utf8", sourcemap: minify || "inline", outfile: `dist/${file("esbuild")}` });

  const rolled = await rollup({ input: entry, plugins: [typescript, minify && terser()] });
  await rolled.write({ file: `dist/${file("rollup")}`, format: "iife", sourcemap: true });

  const stats = await promisify(webpack)({
    entry,
    mode: minify ? "production" : "development",
    devtool: "source-map",
    resolve: { extensions: [".ts"] },
    module: { rules: [{ test: /\.ts$/, loader: "ts-loader", options: { transpileOnly: true } }] },
    output: { path: resolve("dist"), filename: file("webpack") },
  });
  if (stats.hasErrors()) throw new Error(stats.toString());
}
