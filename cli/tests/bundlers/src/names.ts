type Maker = (text: string) => string;

export const arrow = (text: string): string => text.repeat(90000);

export function typed(text: string): string {
  return text.repeat(80000);
}

export class Table {
  rows: string;
  field: Maker = (text) => text.repeat(50000);
  constructor(heading: string) {
    this.rows = heading.repeat(70000);
  }
  method(text: string): string {
    return text.repeat(60000);
  }
}

// They are kept, so that no minifier folds them into their callers.
const table = new Table("c");
Object.assign(globalThis, { kept: [arrow, typed, Table] });
Object.assign(globalThis, { made: [arrow("a"), typed("b"), table.method("d"), table.field("e")] });
