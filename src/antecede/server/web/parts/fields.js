// Form controls. Each field has `node`, and `get` and `set` in the shape that the API takes.

import { fill, h } from "../dom.js";

let made = 0;
export const newId = () => `field-${++made}`;

// Browsers keep what they may autocomplete on disk, and some send what they spell-check to their makers.
export const PRIVATE = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/** Half a character, or a null, can be pasted but is no text in R or in UTF-8. */
export const typed = (control) => control.value.replace(/[\0\p{Surrogate}]/gu, " ").trim();

export function labelled(label, control, hint) {
  control.id = newId();
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h("div.field", h("label", { for: control.id }, label), control, hint && h("small", { id: `${control.id}-hint` }, hint));
}

/** With a `separator` it gives a list. */
export function textField(label, { hint, separator, ...attributes } = {}) {
  const control = h("input", { type: "text", ...PRIVATE, ...attributes });
  const get = () => {
    if (!separator) return typed(control) || undefined;
    const values = typed(control).split(separator).map((value) => value.trim()).filter(Boolean);
    return values.length ? values : undefined;
  };
  return { node: labelled(label, control, hint), get, set: (value = []) => (control.value = [value].flat().join("; ")) };
}

export function numberField(label, { hint, ...attributes } = {}) {
  const control = h("input", { type: "number", min: 1, ...attributes });
  const get = () => (control.value ? control.valueAsNumber : undefined);
  return { node: labelled(label, control, hint), get, set: (value = "") => (control.value = value) };
}

/** `choices` maps values to labels. The value "" is the server's default, and is not sent. */
export function choiceField(label, choices, hint) {
  const control = h("select", Object.entries(choices).map(([value, text]) => h("option", { value }, text)));
  return { node: labelled(label, control, hint), get: () => control.value || undefined, set: (value = "") => (control.value = value) };
}

export function checkField(label) {
  const control = h("input", { type: "checkbox" });
  return { node: h("label.check", control, label), get: () => control.checked || undefined, set: (value) => (control.checked = !!value) };
}

export const nodesOf = (fields) => Object.values(fields).map(({ node }) => node);

export function valuesOf(fields) {
  const given = Object.entries(fields).filter(([, { node }]) => !node.hidden).map(([name, { get }]) => [name, get()]);
  return Object.fromEntries(given.filter(([, value]) => value !== undefined));
}

export function setValues(fields, values) {
  for (const [name, field] of Object.entries(fields)) field.set(values[name]);
}

/** Fields behind a summary that counts those in use, so that none narrows a search unseen. */
export function folded(label, fields) {
  const count = h("span.count", { hidden: true });
  const recount = () => {
    const used = Object.keys(valuesOf(fields)).length;
    fill(count, `${used} in use`).hidden = !used;
  };
  const node = h("details.folded", { oninput: recount }, h("summary", label, count), h("div.fields", nodesOf(fields)));
  return { node, recount };
}

/** Enter submits it, and so does Ctrl+Enter in a text area. It never navigates. */
export function form(selector, onsubmit, ...children) {
  const submit = (event) => {
    event.preventDefault();
    onsubmit();
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    node.requestSubmit();
  };
  const node = h(selector, { method: "post", autocomplete: "off", onsubmit: submit, onkeydown }, children);
  return node;
}

/** Gives `take` the files that are dropped on `node`. */
export function takesDrops(node, take) {
  for (const name of ["dragover", "dragleave", "drop"]) {
    node.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      node.classList.toggle("dropping", name === "dragover");
      if (name === "drop") take(event.dataTransfer.files);
    });
  }
  return node;
}
