// Searching, marking hits and refining.

import { send } from "../api.js";
import { codeButton } from "../code/dialog.js";
import { announce, button, counted, fill, h, joined, outside, thousands } from "../dom.js";
import { checkField, choiceField, folded, form, setValues, valuesOf } from "../parts/fields.js";
import { corpusChoice, dateField, filterFields, kindField } from "../parts/filters.js";
import { Marks } from "../parts/marks.js";
import { queryBox } from "../parts/query.js";
import { byline, fetchRecord, hitCard, linkTo, titleOf } from "../parts/records.js";
import { changeShortlist, keepButton } from "../parts/shortlist.js";
import { empty, loading, notes, Region } from "../parts/states.js";
import { handOver } from "../router.js";
import { choose, follow, searchable, session } from "../session.js";

const FIRST_TOP = 20;
const MOST_TOP = 1000;
const LATE = {
  P: ["Category P", "Published between the priority date and the filing date. It counts if the priority does not hold."],
  E: ["Category E", "Filed before the cut-off, but published on or after it. It may count against novelty."],
};

export function searchPage() {
  const plain = { before: dateField("Cut-off"), kind: kindField(), any_date: checkField("Ignore the document's own date") };
  const more = {
    ...filterFields(),
    ranking: choiceField("Ranking", { "": "Learned", vector: "Meaning only", keyword: "Words only" }),
    every_member: checkField("Every member of a family"),
  };
  const [fields, filters, cutoffHint] = [{ ...plain, ...more }, folded("More filters", more), h("small")];
  const query = queryBox({
    label: "Invention",
    placeholder: "Describe the invention, or paste its abstract or claims",
    required: false,
    onmode(isNumber) {
      plain.any_date.node.hidden = !isNumber;
      fill(cutoffHint, "Prior art was published before the cut-off. ", isNumber && "If empty, it is the document's own earliest date.");
    },
  });
  const results = new Region(welcome());
  const marks = new Marks(() => search({ refining: true }));
  let lastSubject;

  async function search({ refining = false } = {}) {
    const asked = await query.get();
    // Marks belong to one invention. They outlast a change of filters, and an edit that is sent by refining.
    const subject = JSON.stringify([asked, session.chosen]);
    if (subject !== lastSubject && !refining) marks.clear();
    lastSubject = subject;
    const body = { ...asked, ...valuesOf(fields), ...marks.values(), top: FIRST_TOP, corpora: session.chosen };
    const done = load(body, loading("Searching"));
    scrollTo(0, 0);
    await done;
    if (results.node.getBoundingClientRect().top > innerHeight / 2) results.node.scrollIntoView();
  }

  function load(body, waiting) {
    return results.load(async (signal) => {
      const [found, record] = await Promise.all([
        send({ path: "search", body: { ...body, excerpts: true } }, signal),
        body.like && fetchRecord(body.like, body.corpora, signal),
      ]);
      return presented(found, record, body, marks, () => load({ ...body, top: Math.min(MOST_TOP, Math.round(2.5 * body.top)) }));
    }, waiting);
  }

  const panel = form(
    "form.panel.side",
    search,
    query.node,
    h("div", h("div.fields", plain.before.node, plain.kind.node), cutoffHint),
    plain.any_date.node,
    corpusChoice(),
    filters.node,
    h("button.primary", "Search"),
  );
  return {
    title: "Search",
    node: h("div.page.two-panes", h("h1.unseen", "Search"), panel, h("section", { "aria-label": "Results" }, results.node, marks.node)),
    enter(_, handed) {
      if (!handed) return;
      choose(handed.corpora);
      query.set(handed);
      setValues(fields, handed);
      filters.recount();
      search();
    },
  };
}

function welcome() {
  const held = h("p");
  follow(() => {
    const chosen = searchable().filter(({ name }) => session.chosen.includes(name));
    const total = (name) => chosen.reduce((sum, corpus) => sum + corpus[name], 0);
    fill(held, `Search ${counted(total("documents"), "document")} by their meaning, their words and ${counted(total("citations"), "citation")}.`);
  });
  const steps = [
    ["Describe it", "Paste a text, drop a draft or type a number. Your text goes to this server only."],
    ["Set the cut-off", "Usually the priority date. Later publications that may still count are listed apart."],
    ["Mark and refine", "Say which hits are relevant, search again, and keep the best on your shortlist."],
  ];
  return empty("What came before?", held, h("ol.steps", steps.map(([title, text]) => h("li", h("strong", title), text))));
}

function presented(found, record, body, marks, showMore) {
  const { corpora } = body;
  const subject = record ? { like: record.id } : body.text && { text: body.text };
  const cards = (hits) =>
    h("ol.hits", hits.map((hit) => hitCard(hit, corpora, [
      marks.buttons(hit.id),
      keepButton(hit.id, corpora, ".quiet"),
      subject && button("Side by side", () => handOver("compare", { sides: [subject, { like: hit.id }], corpora }), ".quiet"),
    ])));
  const prior = found.hits.filter((hit) => !(hit.timing in LATE));
  const late = found.hits.length - prior.length;
  const title = counted(prior.length, "hit") + (late ? `, and ${thousands(late)} published later` : "");
  const keepAll = () => changeShortlist((kept) => found.hits.forEach(({ id }) => kept.set(id, corpora)));
  const marked = (body.relevant?.length ?? 0) + (body.not_relevant?.length ?? 0);
  const parts = Object.entries(LATE).flatMap(([timing, [name, meaning]]) => {
    const hits = found.hits.filter((hit) => hit.timing === timing);
    return hits.length ? [part(name, hits.length, meaning, cards(hits))] : [];
  });
  if (found.missing.length) parts.push(notHeld(found.missing, corpora));
  announce(title);
  return [
    h(
      "div.spread",
      h("h2", title),
      h(
        "div.row",
        subject && button("Chart a claim", () => handOver("chart", body)),
        found.hits.length > 0 && button("Shortlist all", keepAll),
        codeButton(() => ({ path: "search", body, rows: "hits" })),
      ),
    ),
    h(
      `div.notice.scope${found.cutoff ? "" : ".warn"}`,
      record && h("div", "Like ", linkTo(record.id, corpora, titleOf(record)), ", leaving out its family.", byline(record)),
      found.cutoff
        ? h("p.cutoff", h("strong", "Cut-off: "), `published before ${found.cutoff}.`)
        : h("p.cutoff", h("strong", "No cut-off: "), "these are of any date, so they need not be prior art."),
      !subject && !body.relevant && h("p", "With no query, this is what passes the filters, newest first."),
      marked > 0 && h("p", `Refined by ${counted(marked, "mark")}.`),
      parts.length > 0 && h("p.row.jumps", "After the hits:", parts.map(({ jump }) => jump)),
    ),
    notes(found.notes),
    prior.length ? cards(prior) : empty("Nothing found", h("p", "No document passes the cut-off and the filters, and matches. Loosen one, or try other words.")),
    prior.length >= body.top && body.top < MOST_TOP && button("Show more hits", showMore, ".more"),
    parts.map(({ node }) => node),
  ];
}

function notHeld(missing, corpora) {
  const lines = missing.map(({ id, url, cited_by }) =>
    h("li.line", h("div", outside(url, id) ?? id, h("p.muted", "Cited by ", joined(cited_by.map((citer) => linkTo(citer, corpora)))))),
  );
  const meaning = "The closest documents also cite these. The corpus lacks them, so their dates were not checked.";
  return part("Cited, but not held", missing.length, meaning, h("ul.panel.lines", lines));
}

/** A section below the hits, and a way to it from above them. */
function part(name, count, meaning, content) {
  const node = h("section.part", { "aria-label": name, tabindex: -1 }, h("h2", name), h("p.muted", meaning), content);
  const go = () => {
    node.focus({ preventScroll: true });
    node.scrollIntoView();
  };
  return { node, jump: button(`${name} (${count})`, go, ".link") };
}
