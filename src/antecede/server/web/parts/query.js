// The box that takes a text, a draft's file or a document's number.

import { send } from "../api.js";
import { button, counted, h } from "../dom.js";
import { newId, PRIVATE, takesDrops, typed } from "./fields.js";
import { loading, notes, Region } from "./states.js";

const PUBLICATION = /^(?:[A-Z]{2}[ -]?(?:RE|PP|[DHS])?[ ,./-]?(?:\d[ ,./-]?){5,14}(?:[A-Z]\d?)?|\d{1,2},?\d{3},?\d{3})$/i;
const DOI = /^(?:doi:\s?|https?:\/\/(?:dx\.)?doi\.org\/)?10\.\d{4,}\/\S+$/i;

/** `get` gives `{ text }`, `{ like }` or `{}`. `onmode` hears whether it now takes a number. */
export function queryBox({ label, placeholder, numberFirst = false, required = true, onmode = () => {} }) {
  const text = h("textarea", { "aria-label": label, placeholder, rows: 7, ...PRIVATE, oninput: () => status.show() });
  const number = h("input", { type: "text", "aria-label": `${label}: number`, placeholder: "US 7,650,331 B1, or a DOI", ...PRIVATE });
  const picker = h("input", { type: "file", hidden: true, onchange: () => read(picker.files) });
  const status = new Region();
  const group = newId();
  const modes = [false, true].map((mode) => h("input.unseen", { type: "radio", name: group, onchange: () => takeNumber(mode) }));
  const asText = h("div", text, h("small", "Or drop a Word, PDF or text file here. ", button("Choose a file", () => picker.click(), ".link")), picker);
  const asNumber = h("div", number, h("small", "Any spelling of a document that the corpus holds."));
  let reading = Promise.resolve();

  function takeNumber(mode) {
    modes[Number(mode)].checked = true;
    [asText.hidden, asNumber.hidden] = [mode, !mode];
    [text.required, number.required] = [required && !mode, required && mode];
    onmode(mode);
  }

  function set(values) {
    status.show();
    takeNumber(values.like ? true : values.text ? false : numberFirst);
    if (values.like) number.value = values.like;
    if (values.text) text.value = values.text;
  }

  function read([file, ...others]) {
    if (!file) return;
    takeNumber(false);
    picker.value = "";
    reading = status.load(async (signal) => {
      if (others.length) throw new Error("drop one draft at a time");
      const draft = await send({ path: "drafts", files: [["file", file]] }, signal);
      text.value = draft.text;
      return [h("small.good-text", { role: "status" }, `Read ${counted(draft.text.length, "character")} from ${file.name}.`), notes(draft.notes)];
    }, loading(`Reading ${file.name}`));
  }

  async function get() {
    await reading;
    const words = typed(text);
    if (asNumber.hidden && (PUBLICATION.test(words) || DOI.test(words))) {
      text.value = "";
      set({ like: words });
      if (node.contains(document.activeElement)) number.focus();
    }
    const [name, value] = asNumber.hidden ? ["text", words] : ["like", typed(number)];
    return value ? { [name]: value } : {};
  }

  const choice = h("div.segments", h("label", modes[0], "Text or draft"), h("label", modes[1], "Number"));
  const node = takesDrops(h("fieldset.query", h("legend", label), choice, asText, asNumber, status.node), read);
  takeNumber(numberFirst);
  return { node, get, set };
}
