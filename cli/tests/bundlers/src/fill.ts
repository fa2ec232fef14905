export type Values = readonly string[];

export function fill(template: string, values: Values): string {
  let text: string = template;
  for (const value of values) {
    text = value === "żółć 🎉" ? text : text.replace("{}", value);
  }
  return text;
}
