// Bundles src/main.ts with each bundler, minified and not.

import terser from "@rollup/plugin-terser";
import typescript from "@rollup/plugin-typescript";
import { build } from "esbuild";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { rollup } from "rollup";
import webpack from "webpack";

for (const minify of [false, true]) {
  const file = (bundler) => `${bundler}${minify ? ".min" : ""}.js`;
  const entry = "./src/main.ts";
  await build({ entryPoints: [entry], bundle: true, minify, charset: "utf8", sourcemap: minify || "inline", outfile: `dist/${file("esbuild")}` });

  const rolled = await rollup({ input: entry, plugins: [typescript({ outDir: "dist" }), minify && terser()] });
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
