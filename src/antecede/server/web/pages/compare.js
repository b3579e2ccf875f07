// Two documents or texts side by side, with their scores.

import { send } from "../api.js";
import { codeButton } from "../code/dialog.js";
import { h, heading } from "../dom.js";
import { form } from "../parts/fields.js";
import { corpusChoice } from "../parts/filters.js";
import { queryBox } from "../parts/query.js";
import { byline, facts, fetchRecord, linkTo, prose, texts, titleOf } from "../parts/records.js";
import { empty, loading, notes, Region } from "../parts/states.js";
import { address, corporaIn } from "../router.js";
import { choose, session } from "../session.js";

const MEASURES = {
  cosine: ["Meaning", "Cosine of their vectors"],
  tfidf: ["Wording", "Cosine of their TF-IDF terms"],
  coupling: ["Coupling", "They cite the same documents"],
  cocitation: ["Co-citation", "The same documents cite both"],
};

export function comparePage() {
  const boxes = ["Left", "Right"].map((label) => queryBox({ label, placeholder: "Paste a text", numberFirst: true }));
  const result = new Region(empty("Choose two", h("p", "Give two numbers, or a text and a number. Each hit of a search leads here too.")));
  let shown;

  async function compare() {
    const [sides, corpora] = [await Promise.all(boxes.map((box) => box.get())), session.chosen];
    result.load(async (signal) => {
      const records = await Promise.all(sides.map(({ like }) => like && fetchRecord(like, corpora, signal)));
      // The ids as stored, since what was typed could be anything.
      shown = records.every(Boolean) ? address("compare", { left: records[0].id, right: records[1].id }, corpora) : "#/compare";
      if (!node.hidden) history.replaceState(null, "", shown);
      return presented(sides, records, corpora);
    }, loading("Comparing"));
  }

  const panel = form("form.panel", compare, h("div.halves", boxes.map((box) => box.node)), corpusChoice(), h("div.row", h("button.primary", "Compare")));
  const node = h("div.page", heading("Compare", "Two documents side by side, and how alike they are."), panel, result.node);
  return {
    title: "Compare",
    node,
    enter(parameters, handed) {
      const linked = parameters.has("left") && location.hash !== shown;
      const given = handed ?? (linked && { sides: ["left", "right"].map((side) => ({ like: parameters.get(side) })), corpora: corporaIn(parameters) });
      if (!given) return;
      scrollTo(0, 0);
      choose(given.corpora);
      boxes.forEach((box, place) => box.set(given.sides[place]));
      if (given.sides.every((side) => side.like || side.text)) compare();
    },
  };
}

function presented(sides, records, corpora) {
  const stored = records.every(Boolean);
  const classes = stored ? records[0].classifications.filter((code) => records[1].classifications.includes(code)) : [];
  const column = (record, place) =>
    record
      ? h("article.panel", h("h2", linkTo(record.id, corpora, titleOf(record))), byline(record), facts(record, classes), texts(record))
      : h("article.panel", h("h2", "Your text"), prose(sides[place].text));
  const { request, draw } = stored ? storedScores(records, corpora) : textScores(sides, records);
  const scores = new Region();
  scores.load(async (signal) => {
    const reply = await send(request, signal);
    return [draw(reply), notes(reply.notes)];
  }, loading("Scoring"));
  return h(
    "div.stack",
    h("section", { "aria-label": "Scores" }, h("div.spread", h("h2", "Scores"), codeButton(() => request)), scores.node),
    h("div.halves", records.map(column)),
  );
}

function storedScores(records, corpora) {
  const body = { pairs: [records.map(({ id }) => id)], measures: Object.keys(MEASURES), percentile: true, corpora };
  const draw = ({ scores: [row] }) => [
    h("div.tiles", body.measures.map((name) => tile(name, row[name], row[`${name}_percentile`]))),
    h("p.muted", "A percentile places the score among those of random pairs from this corpus."),
  ];
  return { request: { path: "similarity/pairs", body, rows: "scores" }, draw };
}

function textScores(sides, records) {
  const partsOf = (record) => ({ title: record.english_title ?? record.title, abstract: record.english_abstract ?? record.abstract });
  const body = { texts: records.map((record, place) => (record ? partsOf(record) : sides[place])) };
  const draw = ({ cosines }) => [
    h("div.tiles", tile("cosine", cosines[0][1])),
    h("p.muted", "A document counts by its title and abstract. The other scores, and percentiles, need two stored documents."),
  ];
  return { request: { path: "similarity/texts", body }, draw };
}

function tile(measure, score, percentile) {
  const [name, meaning] = MEASURES[measure];
  return h(
    "div.panel.tile",
    { "data-measure": measure },
    h("h3", name),
    score === null ? h("p.figure.unknown", "Not known") : h("p.figure", score.toFixed(2)),
    h("p.muted", meaning),
    percentile != null && [h("progress", { value: percentile, max: 100, "aria-hidden": "true" }), h("p.muted", `Percentile ${percentile.toFixed(1)}`)],
  );
}
