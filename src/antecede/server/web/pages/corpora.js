// Uploading, watching and deleting one's own corpora.

import { send, upload, watch } from "../api.js";
import { codeButton } from "../code/dialog.js";
import { announce, button, capital, counted, fill, gradually, h, heading, table, thousands } from "../dom.js";
import { form, labelled, takesDrops, textField } from "../parts/fields.js";
import { action, failure, progress, Region } from "../parts/states.js";
import { choose, follow, PUBLIC, refresh, session, update } from "../session.js";

const REJECTIONS_AT_FIRST = 20;

const isUnderWay = ({ state }) => state === "waiting" || state === "running";

export function corporaPage() {
  const [list, watching] = [h("div.stack"), new Region()];
  const cards = new Map();

  function keepWatching() {
    const seen = (shelf) => {
      update(shelf);
      return !shelf.corpora.some(({ uploads }) => uploads.some(isUnderWay));
    };
    watching.load((signal) => watch({ path: "corpora" }, signal, seen), []);
  }

  // Cards are changed in place, so that progress does not take the focus or close a list.
  follow(() => {
    for (const [name, card] of cards) {
      if (!session.corpora.some((corpus) => corpus.name === name)) {
        card.node.remove();
        cards.delete(name);
      }
    }
    for (const corpus of session.corpora) {
      if (!cards.has(corpus.name)) list.append(cards.set(corpus.name, corpusCard(corpus.name)).get(corpus.name).node);
      cards.get(corpus.name).show(corpus);
    }
  });

  const readOnly = () => h("div.panel.side", h("h2", "Upload"), h("p", "Your token can only read. Ask for one with the write scope to upload a corpus."));
  return {
    title: "Corpora",
    node: h(
      "div.page",
      heading("Corpora", "Upload your own documents, and search them alone or with the public corpus. No other user can see them."),
      h("div.two-panes", session.scope === "read" ? readOnly() : uploadForm(keepWatching), h("div", watching.node, list)),
    ),
    enter: keepWatching,
  };
}

function uploadForm(accepted) {
  const name = textField("Name", {
    required: true,
    maxlength: 63,
    pattern: String.raw`\s*[A-Za-z0-9][A-Za-z0-9 ._\-]*`,
    hint: "Plain letters, digits, spaces, dots and dashes. A name that you have used adds to that corpus.",
  });
  const pickers = { files: h("input", { type: "file", multiple: true }), citations: h("input", { type: "file", multiple: true }) };
  const zone = (label, picker, hint) => takesDrops(labelled(label, picker, hint), (files) => (picker.files = files));
  const [status, submit] = [h("div"), h("button.primary", "Upload")];
  const files = () => Object.entries(pickers).flatMap(([field, picker]) => [...picker.files].map((file) => [field, file]));
  const request = (sent) => ({ path: `corpora/${encodeURIComponent(name.get() ?? "mine")}`, files: sent });

  async function start() {
    if (submit.ariaBusy) return;
    if (!files().length) return fill(status, failure(new Error("choose at least one file")));
    const sending = (done, total) => fill(status, progress({ task: "Sending kilobytes", done: Math.ceil(done / 1000), total: Math.ceil(total / 1000) }));
    submit.ariaBusy = "true";
    sending(0, 0);
    try {
      await upload(request(files()), sending);
      for (const picker of Object.values(pickers)) picker.value = "";
      fill(status, h("p.notice.good", { role: "status" }, "The server has the files. You may leave this page."));
      accepted();
    } catch (error) {
      fill(status, failure(error));
    } finally {
      submit.ariaBusy = null;
    }
  }

  return form(
    "form.panel.side",
    start,
    h("h2", "Upload"),
    name.node,
    zone("Documents", pickers.files, "CSV, Excel, Parquet, JSON, RIS, BibTeX, patent XML, Word or PDF, also in archives. A table needs an id and some text."),
    zone("Citations (optional)", pickers.citations, "A table with the columns citing and cited."),
    h("div.row", submit, codeButton(() => request(files().length ? files() : [["files", { name: "documents.csv" }]]))),
    status,
  );
}

function corpusCard(name) {
  const [facts, uploads, drawn] = [h("dl.facts"), h("ul.uploads"), []];
  const search = button("Search it", () => {
    choose([name]);
    location.hash = "#/search";
  });
  const remove = async () => {
    if (!confirm(`Delete ${name} and all its documents? This cannot be undone.`)) return;
    await send({ method: "DELETE", path: `corpora/${encodeURIComponent(name)}` });
    await refresh();
    announce(`${name} is deleted`);
  };
  const title = h("h2", name, h("span.tag", name === PUBLIC ? "All users" : "Only you"));
  const buttons = h("div.row", search, name !== PUBLIC && session.scope !== "read" && action("Delete", remove, ".danger"));

  function show(corpus) {
    const counts = ["documents", "citations", "vectors"].map((what) => [capital(what), thousands(corpus[what])]);
    fill(facts, [...counts, ["Model", corpus.model ?? "none yet"]].map(([term, value]) => h("div", h("dt", term), h("dd", value))));
    search.hidden = !corpus.documents;
    corpus.uploads.forEach((one, place) => {
      if (!drawn[place]) uploads.prepend((drawn[place] = { node: h("li") }).node);
      if (drawn[place].as !== (drawn[place].as = JSON.stringify([one.state, one.progress]))) fill(drawn[place].node, uploaded(one));
    });
  }

  return { node: h("section.panel.corpus", { "aria-label": name }, h("div.spread", title, buttons), facts, uploads), show };
}

function uploaded(one) {
  const names = h("p.files", one.files.slice(0, 5).join(", "), one.files.length > 5 && ` and ${one.files.length - 5} more`);
  if (isUnderWay(one)) return [names, progress(one.progress, one.state === "waiting" ? "Waiting for its turn" : "Reading")];
  if (one.state === "failed") return [names, failure(new Error(one.error))];
  const counts = ["added", "updated", "unchanged", "rejected"].map((what) =>
    h(`span.tag${one[what] ? { added: ".good", rejected: ".bad" }[what] ?? "" : ""}`, `${thousands(one[what])} ${what}`),
  );
  const draw = (some) => table(["File", "Record", "Cause"], some.map(({ source, record, cause }) => [source, record, cause]));
  const cut = one.rejected > one.rejections.length && ` (the first ${thousands(one.rejections.length)})`;
  return [
    h("div.spread", names, h("div.row", counts)),
    one.without_text > 0 && h("p.muted", `${counted(one.without_text, "document")} of the corpus cannot be found by text, having none.`),
    one.skipped.length > 0 && h("p.muted", `Skipped, as they only accompany the data: ${one.skipped.join(", ")}`),
    one.rejected > 0 && h("details", { open: true }, h("summary", "Rejected records", cut), gradually(one.rejections, draw, REJECTIONS_AT_FIRST)),
  ];
}
