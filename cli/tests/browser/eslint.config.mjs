import js from "@eslint/js";
import globals from "globals";

const readonly = (...names) => Object.fromEntries(names.map((name) => [name, "readonly"]));

export default [
  { ignores: ["**/target/", "**/node_modules/"] },
  js.configs.recommended,
  { files: ["cli/src/**", "cli/tests/browser/**", "cli/tests/bundlers/**", "engines/**"], languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  {
    files: ["examples/**", "benches/**", "cli/tests/cli/**"],
    languageOptions: { sourceType: "script", globals: { ...globals.node, ...readonly("std", "os", "print", "scriptArgs", "W") } },
  },
];
