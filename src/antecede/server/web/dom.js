// Building the page. Strings always become text nodes, so a record's markup stays text.

/** `h("a.button.quiet", { href, onclick }, child, [children])`. The attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value === true) node.setAttribute(name, "");
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, children);
}

/** Null, false and "" are left out, so that `condition && child` works. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const button = (label, onclick, style = "", attributes = {}) =>
  h(`button${style}`, { type: "button", onclick, ...attributes }, label);

/** A link to another site, if the record's url is one. */
export function outside(url, label) {
  if (!/^https?:\/\//i.test(url ?? "") || !URL.canParse(url)) return null;
  const attributes = { href: url, target: "_blank", rel: "noopener noreferrer" };
  return h("a.outside", attributes, label ?? new URL(url).hostname.replace(/^www\./, ""));
}

export const joined = (items, separator = ", ") => items.flatMap((item, place) => (place ? [separator, item] : [item]));
export const thousands = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${thousands(number)} ${noun}${number === 1 ? "" : "s"}`;

/** Unless it begins with an id or a file's name. */
export const capital = (text) => text.replace(/^[a-z](?=[a-z]*:?(?:[ ,]|$))/, (letter) => letter.toUpperCase());

/** For those who use a screen reader. */
export function announce(message) {
  document.getElementById("announced").textContent = message;
}

export const heading = (title, lead) => h("header.heading", h("h1", title), h("p.muted", lead));

export const table = (headers, rows) =>
  h(
    "div.scrolls",
    h(
      "table",
      h("thead", h("tr", headers.map((header) => h("th", { scope: "col" }, header)))),
      h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell))))),
    ),
  );

/** Draws `step` items at a time, since a document can have thousands of citations. */
export function gradually(items, draw, step) {
  const node = h("div");
  const show = (count) => {
    const more = () => show(count + 5 * step).querySelector(".more")?.focus({ preventScroll: true });
    const left = items.length - count;
    return fill(node, draw(items.slice(0, count)), left > 0 && button(`Show more (${thousands(left)} left)`, more, ".more"));
  };
  return show(step);
}
