// "Get the code". A request may say what to do with its answer: take its `rows`, save it as `file`, or wait for its `job`.

import { button, fill, h } from "../dom.js";
import { newId } from "../parts/fields.js";
import { curl } from "./curl.js";
import { python } from "./python.js";
import { r } from "./r.js";
import { stata } from "./stata.js";

const LANGUAGES = { Python: python, R: r, Stata: stata, curl };

let preferred = "Python";

/** `request` is called at the click. */
export const codeButton = (request, style = "") => button("Get the code", () => open(request()), `.code${style}`);

function open(request) {
  const [code, group, status] = [h("pre", { tabindex: 0, role: "region", "aria-label": "Code" }), newId(), h("span.muted", { role: "status" })];
  const show = (name) => {
    fill(code, LANGUAGES[(preferred = name)](request));
    fill(status, name === "Stata" && "This code has not been run in Stata.");
  };
  const choices = Object.keys(LANGUAGES).map((name) =>
    h("label", h("input.unseen", { type: "radio", name: group, checked: name === preferred, autofocus: name === preferred, onchange: () => show(name) }), name),
  );
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      fill(status, "Copied.");
    } catch {
      // Browsers give no clipboard to a page on plain HTTP.
      getSelection().selectAllChildren(code);
      fill(status, "It is selected: press Ctrl+C or ⌘C.");
    }
  };
  const dialog = h(
    "dialog",
    { "aria-label": "Get the code", onclose: () => dialog.remove() },
    h("div.spread", h("h2", "Get the code"), h("div.segments", { role: "radiogroup", "aria-label": "Language" }, choices)),
    h("p.muted", "It reads your token from the environment variable ", h("code", "ANTECEDE_TOKEN"), ".", hasText(request) && " It holds your text, so keep it as you would the draft."),
    code,
    h("div.spread", status, h("div.row", button("Close", () => dialog.close()), button("Copy", copy, ".primary"))),
  );
  show(preferred);
  document.body.append(dialog);
  dialog.showModal();
}

const hasText = ({ body }) => Boolean(body?.text || body?.texts);
