// Values as a language writes them. Whatever a user typed must stay text.

const WIDTH = 88;
const PLAIN_ESCAPES = { "\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t" };

/** Python and R share this form. What matches `unsafe` is written by its code point. */
function quoted(text, unsafe) {
  const escaped = [...text].map((character) => {
    const hex = character.codePointAt(0).toString(16);
    const numbered = hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`;
    return PLAIN_ESCAPES[character] ?? (unsafe.test(character) ? numbered : character);
  });
  return `"${escaped.join("")}"`;
}

/** In pieces that end at a blank where they can. R refuses a long string that has escapes, and its console a long line. */
const pieces = (text) => text.match(new RegExp(`[^\\n]{0,${WIDTH - 1}}(?:\\n|$)|[^]{1,${WIDTH - 1}} |[^]{1,${WIDTH}}`, "gu")).filter(Boolean);

/** `syntax` has `unsafe`, `step`, the words for `true` and `false`, the brackets of `list`, `map` and `text`, and `entry`. */
export function literal(value, syntax, indent = "") {
  const inner = indent + syntax.step;
  const block = ([open, close], items, separator = ",") => {
    const line = open + items.join(`${separator} `) + close;
    if (indent.length + line.length <= WIDTH && !line.includes("\n")) return line;
    return `${open}\n${items.map((item) => inner + item).join(`${separator}\n`)}\n${indent}${close}`;
  };
  if (typeof value === "string") {
    if (value.length <= WIDTH) return quoted(value, syntax.unsafe);
    return block(syntax.text, pieces(value).map((piece) => quoted(piece, syntax.unsafe)), syntax.text[2]);
  }
  if (typeof value === "number") return String(value);
  if (typeof value === "boolean") return syntax[value];
  if (Array.isArray(value)) return block(syntax.list, value.map((item) => literal(item, syntax, inner)));
  const given = Object.entries(value).filter(([, item]) => item !== null);
  return block(syntax.map, given.map(([name, item]) => syntax.entry(name, literal(item, syntax, inner))));
}

/** Lines, without those that do not apply. */
export const script = (...lines) => `${lines.flat(Infinity).filter((line) => typeof line === "string").join("\n")}\n`;
