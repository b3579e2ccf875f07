// Showing a document: as a line, as a hit, or whole.

import { send } from "../api.js";
import { capital, h, joined, outside } from "../dom.js";
import { address } from "../router.js";

const TIMINGS = {
  prior: ["good", "Prior art"],
  unverified: ["warn", "Date unverified"],
  E: ["late", "Category E"],
  P: ["late", "Category P"],
};
const OWNERS_SHOWN = 3;
const FAMILY_SHOWN = 6;
const FOLDED_CHARACTERS = 3000;

// What `facts` and `texts` show in a place of its own, or not at all. Other columns are the user's.
const KNOWN = new Set(
  `id kind title abstract claims description priority_date priority_period filing_date filing_period publication_date
  publication_period year family_id classifications organisations inventors authors other_ids office language url
  citations borrowed_from english_title english_abstract`.split(/\s+/),
);

export const recordRequest = (ids, corpora) => ({ path: "documents", body: { ids, corpora }, rows: "documents" });
export const fetchRecord = async (id, corpora, signal) => (await send(recordRequest([id], corpora), signal)).documents[0];

export const titleOf = (record) => record.english_title ?? record.title ?? "(no title)";
export const linkTo = (id, corpora, label = id) => h("a", { href: address("document", { id }, corpora) }, label);

const dateOf = (record, event) => record[`${event}_date`] ?? record[`${event}_period`];

export function byline(record) {
  const owners = record.organisations ?? [];
  const others = owners.length > OWNERS_SHOWN ? ` and ${owners.length - OWNERS_SHOWN} more` : "";
  const parts = [
    h("span.id", record.id),
    capital(record.kind ?? ""),
    dateOf(record, "publication") ?? (record.year ? `year ${record.year}` : "undated"),
    owners.slice(0, OWNERS_SHOWN).join("; ") + others,
    outside(record.url),
  ];
  return h("p.byline", parts.filter(Boolean).map((part) => h("span", part)));
}

export const line = (record, corpora, ...after) =>
  h("li.line", h("div", linkTo(record.id, corpora, titleOf(record)), byline(record)), h("div.after", after));

export function hitCard(hit, corpora, actions) {
  const [style, timing] = TIMINGS[hit.timing] ?? [];
  const pieces = hit.excerpt?.pieces.map(({ text, shared }) => (shared ? h("mark", text) : text));
  return h(
    "li.hit",
    { "data-id": hit.id },
    h("span.rank", hit.rank),
    h(
      "article",
      h("div.titled", h("h3", linkTo(hit.id, corpora, titleOf(hit))), timing && h(`span.tag.${style}`, timing)),
      byline(hit),
      pieces && h("blockquote", h("span.location", hit.excerpt.location), h("span", { dir: "auto" }, pieces)),
      h("ul.reasons", { "aria-label": "Reasons" }, hit.reasons.map((reason) => h("li", capital(reason)))),
      hit.family_members.length > 0 && family(hit.family_members, corpora),
      h("div.row.actions", { role: "group", "aria-label": hit.id }, actions),
    ),
  );
}

function family(members, corpora) {
  const links = joined(members.map((id) => linkTo(id, corpora)));
  if (members.length <= FAMILY_SHOWN) return h("p.family", "Same family: ", links);
  return h("details.family", h("summary", `Same family: ${members.length} other members`), links);
}

/** `shared` are classes to mark. */
export function facts(record, shared = []) {
  const classes = record.classifications.map((code) => (shared.includes(code) ? h("mark", code) : code));
  const own = Object.entries(record).filter(([name, value]) => !KNOWN.has(name) && value !== null);
  const listed = [
    ["Priority", dateOf(record, "priority")],
    ["Filed", dateOf(record, "filing")],
    ["Published", dateOf(record, "publication") ?? (record.year ? `unknown (year ${record.year})` : "unknown")],
    ["Family", record.family_id],
    [record.kind === "patent" ? "Owners" : "Organisations", record.organisations.join("; ")],
    ["Inventors", record.inventors.join("; ")],
    ["Authors", record.authors.join("; ")],
    ["Classes", classes.length > 0 && joined(classes)],
    ["Other ids", record.other_ids.join(", ")],
    ["Language", record.language],
    ["Original title", record.title !== titleOf(record) && record.title],
    ...own.map(([name, value]) => [capital(name), typeof value === "object" ? JSON.stringify(value) : String(value)]),
  ];
  return h("dl.facts", listed.filter(([, value]) => value).map(([name, value]) => h("div", h("dt", name), h("dd", value))));
}

export function texts(record) {
  const english = record.english_abstract !== record.abstract && record.english_abstract;
  const parts = [["Abstract", record.abstract], ["Abstract in English", english], ["Claims", record.claims], ["Description", record.description]];
  const sections = parts.filter(([, text]) => text).map(([name, text]) =>
    h("details.text", { open: name.startsWith("Abstract") || text.length < FOLDED_CHARACTERS }, h("summary", name), prose(text)),
  );
  return [
    record.borrowed_from && h("p.notice", `The English text is borrowed from ${record.borrowed_from}, of the same family.`),
    sections.length ? sections : h("p.muted", "The record has no abstract, claims or description."),
  ];
}

export const prose = (text) => h("div.prose", { dir: "auto" }, text);
