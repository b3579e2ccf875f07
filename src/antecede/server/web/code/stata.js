// Stata cannot send a header or a body, so its own Python does.

import { script } from "./literals.js";
import { PYTHON, pythonCall } from "./python.js";

// A do-file expands $macros and `macros', and drops comments, before Python sees a line.
const SYNTAX = { ...PYTHON, unsafe: /[^ -~]|[$`*]/ };

export function stata(request) {
  const { file, job, rows } = request;
  const tabular = rows || job;
  const call = script(pythonCall(request, SYNTAX, tabular ? ["csv"] : [])).replaceAll(" //", " \\u002f/");
  return script(
    "* A do-file for Stata 16 or later, with Python set up: see help python.",
    "python:",
    call.trimEnd(),
    tabular && [
      'with open("antecede.csv", "w", newline="", encoding="utf-8") as file:',
      "    table = csv.writer(file)",
      '    table.writerow(result[0] if result else ["id"])',
      "    for row in result:",
      '        table.writerow("; ".join(map(str, cell)) if isinstance(cell, list) else cell for cell in row.values())',
      "",
    ],
    !tabular && !file && "print(result)",
    "end",
    tabular && 'import delimited "antecede.csv", varnames(1) encoding("utf-8") bindquote(strict) maxquotedrows(unlimited) clear',
    file?.endsWith(".dta") && `use "${file}", clear`,
  );
}
