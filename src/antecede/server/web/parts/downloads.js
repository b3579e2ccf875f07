import { h } from "../dom.js";

const FORMATS = { xlsx: "Excel", csv: "CSV", dta: "Stata", parquet: "Parquet", json: "JSON" };

export const formatChoice = () =>
  h("select", { "aria-label": "Format" }, Object.entries(FORMATS).map(([value, name]) => h("option", { value }, name)));
