import js from "@eslint/js";
import globals from "globals";

const readonly = (...names) => Object.fromEntries(names.map((name) => [name, "readonly"]));

export default [
  { ignores: ["**/target/", "**/node_modules/"] },
  js.configs.recommended,
  { files: ["cli/src/**", "cli/tests/browser/**", "cli/tests/bundlers/**", "engines/**"], languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  {
    files: ["examples/**", "benches/**", "cli/tests/cli/**", "cli/tests/tools/**"],
    languageOptions: { sourceType: "script", globals: { ...globals.node, ...readonly("std", "os", "print", "scriptArgs", "W") } },
  },
  // To hold a value that is never read is what many cases are for.
  { files: ["cli/tests/cli/cases/**"], rules: { "no-unused-vars": "off" } },
];
