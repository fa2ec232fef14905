import { fill, type Values } from "./fill";

const values: Values = Array.from({ length: 3000 }, (_, index) => String(index));
// Two calls, so that no minifier folds the function into its caller.
Object.assign(globalThis, { small: fill("{}", ["x"]), large: fill("{}lorem".repeat(3000), values) });
