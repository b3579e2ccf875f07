// Reading and exporting the shortlist.

import { download, send } from "../api.js";
import { codeButton } from "../code/dialog.js";
import { button, counted, fill, h, heading } from "../dom.js";
import { formatChoice } from "../parts/downloads.js";
import { line, recordRequest } from "../parts/records.js";
import { changeShortlist, shortlist } from "../parts/shortlist.js";
import { action, empty, loading, Region } from "../parts/states.js";
import { handOver } from "../router.js";
import { existing } from "../session.js";

export function shortlistPage() {
  const region = new Region();
  return {
    title: "Shortlist",
    node: h("div.page.narrow", heading("Shortlist", "The documents that you have kept. Their numbers are stored in this browser."), region.node),
    enter: () => region.load(async (signal) => presented(await entries(signal), region), loading("Reading the shortlist")),
  };
}

/** `{ id, corpora, record }` for each. One that has left its corpus has no record. */
async function entries(signal) {
  const kept = [...shortlist()].map(([id, corpora]) => ({ id, corpora: existing(corpora) }));
  const read = async (some) => {
    try {
      const { documents } = await send(recordRequest(some.map(({ id }) => id), some[0].corpora), signal);
      some.forEach((entry, place) => (entry.record = documents[place]));
    } catch (error) {
      // One unknown id fails a whole request, so halve it.
      if (error.status !== 404) throw error;
      if (some.length > 1) for (const half of [some.slice(0, some.length >> 1), some.slice(some.length >> 1)]) await read(half);
    }
  };
  for (const names of new Set(kept.map(({ corpora }) => String(corpora)))) await read(kept.filter(({ corpora }) => String(corpora) === names));
  return kept;
}

function presented(listed, region) {
  const none = () => empty("Nothing is shortlisted", h("p", "Choose Shortlist on a hit or a document, and it appears here."), h("a.button", { href: "#/search" }, "Search"));
  if (!listed.length) return none();
  const left = new Set(listed);
  const [title, format] = [h("h2", counted(left.size, "document")), formatChoice()];

  function chosen() {
    const held = [...left].filter(({ record }) => record);
    return { ids: held.map(({ id }) => id), corpora: existing(held.flatMap(({ corpora }) => corpora)) };
  }

  function remove(entries) {
    changeShortlist((kept) => entries.forEach(({ id }) => kept.delete(id)));
    for (const entry of entries) left.delete(entry);
    if (left.size) fill(title, counted(left.size, "document"));
    else region.show(none());
  }

  function row(entry) {
    const onclick = () => {
      (node.nextSibling ?? node.previousSibling)?.querySelector("button").focus();
      remove([entry]);
      node.remove();
    };
    const removal = button("Remove", onclick, ".quiet", { "aria-label": `Remove ${entry.id}` });
    const gone = () => h("li.line", h("div", entry.id, h("p.muted", "No longer in the corpus, so it is not exported.")), h("div.after", removal));
    const node = entry.record ? line(entry.record, entry.corpora, removal) : gone();
    return node;
  }

  const request = () => ({ path: "export", body: { ...chosen(), format: format.value }, file: `shortlist.${format.value}` });
  const map = () => handOver("map", { like: chosen().ids, corpora: chosen().corpora });
  const clear = () => confirm(`Remove ${counted(left.size, "document")} from the shortlist?`) && remove([...left]);
  const exporting = [format, action("Export", () => download(request(), request().file), ".primary"), button("Map around these", map), codeButton(request)];
  return [
    h("div.spread", title, h("div.row", listed.some(({ record }) => record) && exporting, button("Clear", clear, ".danger"))),
    h("ul.panel.lines", listed.map(row)),
  ];
}
