// The filters that searches and analyses share, and the choice of corpora.

import { fill, h, thousands } from "../dom.js";
import { choose, follow, MOST_CHOSEN, searchable, session } from "../session.js";
import { choiceField, textField } from "./fields.js";

export const dateField = (label, hint) => textField(label, { placeholder: "YYYY-MM-DD", hint });

export const kindField = () => choiceField("Kind", { "": "Any", patent: "Patents", paper: "Papers", other: "Other" });

/** Names and phrases have commas of their own, so only a semicolon parts them. */
export const filterFields = () => ({
  after: dateField("Published from"),
  office: textField("Offices", { placeholder: "EP; US", separator: /[;,\s]/ }),
  classification: textField("Classes", { placeholder: "H01M10; F28D", separator: /[;,]/ }),
  owner: textField("Owners", { placeholder: "name; name", separator: ";" }),
  inventor: textField("Inventors or authors", { placeholder: "name; name", separator: ";" }),
  must: textField("Must contain", { placeholder: "phrase; stem*", separator: ";" }),
  without: textField("Must not contain", { placeholder: "phrase; stem*", separator: ";" }),
});

/** One choice for all pages. It shows only to a user who has a corpus of their own. */
export function corpusChoice() {
  const node = h("fieldset.corpora");
  let drawn;
  const boxes = () => [...node.querySelectorAll("input")];
  const onchange = () => choose(boxes().filter((box) => box.checked).map((box) => box.value));
  follow(() => {
    const listed = searchable().map(({ name, documents }) => [name, documents]);
    if (drawn !== (drawn = String(listed))) {
      const choices = listed.map(([value, documents]) =>
        h("label.check", h("input", { type: "checkbox", value, onchange }), value, h("span.muted", thousands(documents))),
      );
      fill(node, h("legend", "Corpora"), choices).hidden = listed.length < 2;
    }
    for (const box of boxes()) {
      box.checked = session.chosen.includes(box.value);
      box.disabled = !box.checked && session.chosen.length >= MOST_CHOSEN;
    }
  });
  return node;
}
