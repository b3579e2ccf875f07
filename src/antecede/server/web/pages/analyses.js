// The form of each analysis.

import { h, heading } from "../dom.js";
import { checkField, choiceField, folded, form, nodesOf, numberField, setValues, textField, valuesOf } from "../parts/fields.js";
import { corpusChoice, dateField, filterFields, kindField } from "../parts/filters.js";
import { jobView } from "../parts/job.js";
import { queryBox } from "../parts/query.js";
import { choose, session } from "../session.js";

const clusters = () => numberField("Clusters", { placeholder: "automatic", max: 200 });
const period = () => ({ before: dateField("Published before"), kind: kindField() });

/** `fields` are shown at once. `filters` join the usual ones, or replace them by name. */
export const ANALYSES = {
  chart: {
    title: "Claim chart",
    lead: "A claim, element by element, against the closest prior art, with the passage that shows each element.",
    verb: "Make the chart",
    query: { label: "Claims", placeholder: "1. A battery pack comprising: a housing; …" },
    fields: () => ({
      claim: numberField("Claim", { placeholder: "automatic", hint: "If empty, the first independent one." }),
      top: numberField("References", { placeholder: "10", hint: "Documents to chart it against." }),
      before: dateField("Cut-off", "If empty, a stored patent's own."),
      kind: kindField(),
      any_date: checkField("Ignore the document's own date"),
    }),
  },
  overlap: {
    title: "Overlap",
    lead: "Whose independent claims a product seems to show in full. It is a first screen, and no legal opinion.",
    verb: "Find overlaps",
    query: { label: "Product", placeholder: "Describe the product: its parts, and how they work together" },
    fields: () => ({ top: numberField("Patents", { placeholder: "10", hint: "So many grants, and so many applications." }) }),
  },
  map: {
    title: "Map",
    lead: "A field as named clusters, and which of them are growing. Map the whole corpus, filter it, or grow it from some documents.",
    verb: "Draw the map",
    fields: () => ({
      like: textField("Around these documents", { placeholder: "number; number", separator: ";" }),
      size: numberField("Families around them", { placeholder: "automatic", max: 10_000 }),
      clusters: clusters(),
    }),
    filters: period,
  },
  portfolio: {
    title: "Portfolio",
    lead: "An owner's clusters, its nearest competitors, where they overlap, and where it is absent.",
    verb: "Analyse the portfolio",
    fields: () => ({
      owner: textField("Owner", { required: true, placeholder: "any spelling" }),
      top: numberField("Competitors", { placeholder: "10" }),
      clusters: clusters(),
    }),
    filters: period,
  },
  flows: {
    title: "Flows",
    lead: "Who draws on whom, by citations and by similarity to earlier work.",
    verb: "Trace the flows",
    fields: () => ({
      by: choiceField("Between", { "": "Owners", cluster: "Clusters", kind: "Science and patents" }),
      evidence: choiceField("Evidence", { "": "Both", citations: "Citations", similarity: "Similarity" }),
      focus: textField("To and from one owner", { placeholder: "any spelling" }),
    }),
    filters: () => ({ ...period(), within: checkField("Sources must pass the filters too") }),
  },
};

export function analysisPage(kind) {
  const { title, lead, verb, ...parts } = ANALYSES[kind];
  const plain = parts.fields();
  const more = Object.fromEntries(Object.entries({ ...parts.filters?.(), ...filterFields() }).filter(([name]) => !plain[name]));
  const [fields, filters, job] = [{ ...plain, ...more }, folded("Filters", more), jobView(kind, title)];
  const onmode = (isNumber) => plain.any_date?.node.toggleAttribute("hidden", !isNumber);
  const query = parts.query && queryBox({ ...parts.query, onmode });
  const start = async () => job.start({ ...(await query?.get()), ...valuesOf(fields), corpora: session.chosen });
  const [options, submit] = [h("div.fields", nodesOf(plain)), h("button.primary", verb)];
  const panel = form("form.panel", start, query ? h("div.asked", query.node, options) : options, corpusChoice(), filters.node, h("div.row", submit));
  return {
    title,
    node: h("div.page", heading(title, lead), panel, job.node),
    enter(_, handed) {
      if (!handed) return;
      choose(handed.corpora);
      query?.set(handed);
      setValues(fields, { ...handed, top: undefined }); // a search's `top` counts hits
      filters.recount();
      job.clear();
      submit.focus();
    },
  };
}
