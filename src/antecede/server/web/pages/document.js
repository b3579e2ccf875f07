// One document, with its citations both ways and its nearest patents and papers.

import { send } from "../api.js";
import { codeButton } from "../code/dialog.js";
import { button, fill, gradually, h, outside, thousands } from "../dom.js";
import { facts, fetchRecord, line, recordRequest, texts, titleOf } from "../parts/records.js";
import { keepButton } from "../parts/shortlist.js";
import { empty, loading, notes, Region } from "../parts/states.js";
import { address, corporaIn, handOver } from "../router.js";

const NEAREST = 6;
const CITATIONS_AT_FIRST = 10;

export function documentPage() {
  const region = new Region();
  let shown;
  return {
    title: "Document",
    node: h("div.page", region.node),
    enter(parameters) {
      const [id, corpora] = [parameters.get("id"), corporaIn(parameters)];
      if (id) document.title = `${id} · Antecede`;
      if (shown !== (shown = String(parameters))) scrollTo(0, 0);
      else if (region.node.querySelector("h1")) return;
      if (!id) return region.show(empty("No document is named", h("p", "Open one from the hits of a search.")));
      region.load(async (signal) => presented(await fetchRecord(id, corpora, signal), corpora), loading("Opening the document"));
    },
  };
}

function presented(record, corpora) {
  const like = record.id;
  const hasText = Boolean(record.title || record.abstract || record.claims || record.description);
  const source = h("span", outside(record.url));
  const opens = (label, page, values, style) => button(label, () => handOver(page, { ...values, corpora }), style);
  return [
    h(
      "header.heading",
      h("p.kind", record.kind, h("span.id", record.id), source),
      h("h1", { dir: "auto" }, titleOf(record)),
      h(
        "div.row",
        hasText && opens("Find prior art", "search", { like }, ".primary"),
        keepButton(record.id, corpora),
        record.claims && opens("Chart a claim", "chart", { like }),
        hasText && [opens("Overlap", "overlap", { like }), opens("Map around it", "map", { like: [like] })],
        opens("Compare", "compare", { sides: [{ like }, {}] }),
        codeButton(() => recordRequest([record.id], corpora)),
      ),
    ),
    h(
      "div.document",
      h("div.stack", h("div.panel", facts(record), texts(record)), citations(record.id, corpora, source)),
      hasText && h("div.stack", nearest(like, "patent", corpora), nearest(like, "paper", corpora)),
    ),
  ];
}

const section = (title, request, count, ...content) =>
  h("section.panel", { "aria-label": title }, h("div.spread", h("h2", title, count), codeButton(() => request, ".quiet")), content);

/** The same reply has the link that the server derives, for `source`. */
function citations(id, corpora, source) {
  const [region, request] = [new Region(), { path: "citations", query: { id, corpora } }];
  const draw = (links) => h("ul.lines", links.map((link) => citation(link, corpora)));
  const part = (title, rows, links, none) =>
    section(title, { ...request, rows }, h("span.count", thousands(links.length)), links.length ? gradually(links, draw, CITATIONS_AT_FIRST) : h("p.muted", none));
  region.load(async (signal) => {
    const links = await send(request, signal);
    fill(source, outside(links.url));
    return h(
      "div.stack",
      notes(links.notes),
      links.family.length > 0 && part("Family", "family", links.family),
      part("Cites", "cites", links.cites, "The corpus knows of nothing that it cites."),
      part("Cited by", "cited_by", links.cited_by, "Nothing in the corpus cites it."),
    );
  }, loading("Reading the citations"));
  return region.node;
}

function citation(link, corpora) {
  const category = link.category && h(`span.tag${/[XYE]/.test(link.category) ? ".bad" : ""}`, { title: "The examiner's category" }, link.category);
  const tags = [category, link.cited_by && h("span.tag", link.cited_by)];
  if (link.held) return line(link, corpora, tags);
  return h("li.line", h("div", outside(link.url, link.id) ?? link.id, h("p.muted", "Not in the corpus")), h("div.after", tags));
}

function nearest(like, kind, corpora) {
  const body = { like, any_date: true, kind, ranking: "vector", top: NEAREST, corpora };
  const [region, request] = [new Region(), { path: "search", body, rows: "hits" }];
  const cosine = (hit) => {
    const attributes = { href: address("compare", { left: like, right: hit.id }, corpora), title: "Side by side" };
    return h("a.score", { ...attributes, "aria-label": `Cosine ${hit.score.toFixed(2)}: compare with ${hit.id}` }, hit.score.toFixed(2));
  };
  region.load(async (signal) => {
    const found = await send(request, signal);
    const lines = found.hits.map((hit) => line(hit, corpora, cosine(hit)));
    const meaning = lines.length ? "By cosine, of any date." : `The corpus has no other ${kind}s.`;
    return [h("p.muted", meaning), notes(found.notes), h("ul.lines", lines)];
  }, loading("Searching"));
  return section(`Nearest ${kind}s`, request, null, region.node);
}
