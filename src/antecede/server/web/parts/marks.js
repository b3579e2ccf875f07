// Which hits the user has called relevant or not, and the bar that refines by them.

import { button, fill, h } from "../dom.js";

const VERDICTS = { relevant: "Relevant", not_relevant: "Not relevant" };

export class Marks {
  #verdicts = new Map();
  #chips = h("div.row.chips");

  constructor(refine) {
    const buttons = h("div.row", button("Clear marks", () => this.clear(), ".quiet"), button("Refine", refine, ".primary"));
    this.node = h("div.marks", { role: "group", "aria-label": "Marks", hidden: true }, this.#chips, buttons);
  }

  /** As a search takes them. */
  values() {
    const values = {};
    for (const [id, verdict] of this.#verdicts) (values[verdict] ??= []).push(id);
    return values;
  }

  buttons(id) {
    return Object.entries(VERDICTS).map(([verdict, label]) => {
      const attributes = { "data-marks": id, value: verdict, "aria-pressed": String(this.#verdicts.get(id) === verdict) };
      return button(label, () => this.#toggle(id, verdict), `.quiet.${verdict}`, attributes);
    });
  }

  clear() {
    this.#verdicts.clear();
    this.#draw();
  }

  #toggle(id, verdict) {
    if (this.#verdicts.get(id) === verdict) this.#verdicts.delete(id);
    else this.#verdicts.set(id, verdict);
    this.#draw();
  }

  #draw() {
    const hadFocus = this.#chips.contains(document.activeElement);
    const chips = [...this.#verdicts].map(([id, verdict]) =>
      button(id, () => this.#toggle(id, verdict), `.chip.${verdict}`, {
        "aria-label": `Unmark ${id}, ${VERDICTS[verdict].toLowerCase()}`,
        title: `${VERDICTS[verdict]}. Click to unmark.`,
      }),
    );
    fill(this.#chips, chips);
    this.node.hidden = !chips.length;
    if (hadFocus) chips[0]?.focus();
    for (const node of document.querySelectorAll("[data-marks]")) {
      node.ariaPressed = this.#verdicts.get(node.dataset.marks) === node.value;
    }
  }
}
