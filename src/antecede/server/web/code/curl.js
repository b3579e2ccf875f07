import { addressOf, API } from "../api.js";
import { script } from "./literals.js";

const word = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

// A terminal acts on control characters that are pasted into it.
const json = (body) => JSON.stringify(body, null, 2).replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

/** For a POSIX shell. Nothing is expanded in a quoted here-document, and no line of JSON can end this one. */
export function curl(request) {
  const { body, files, file, job } = request;
  const base = 'curl --silent --show-error --fail-with-body --header "Authorization: Bearer $ANTECEDE_TOKEN"';
  const address = word(API + addressOf(request));
  const forms = (files ?? []).map(([field, { name }]) => `--form ${word(`${field}=@"./${name.replace(/["\\]/g, "\\$&")}"`)}`);
  const sent = (program) =>
    [
      program,
      address,
      ...forms,
      ...(file ? [`--output ${file}`] : []),
      ...(body ? [`--header 'Content-Type: application/json' --data-binary @- <<'JSON'\n${json(body)}\nJSON`] : []),
    ].join(" \\\n  ");
  if (!job && !files) return script(sent(base));
  const api = [`api() { ${base} "$@"; }`, ""];
  const waiting = (place) => `while api ${place} | grep -Eq '"state":"(waiting|running)"'; do sleep 1; done`;
  if (files) return script(api, sent("api"), "echo", waiting(address), `api ${address}`);
  return script(
    api,
    "start() {",
    sent("api"),
    "}",
    "job=$(start)",
    'echo "$job"',
    `place=${word(`${API}results/`)}$(echo "$job" | sed -n 's/.*"id":"\\([0-9a-f]*\\)".*/\\1/p')`,
    waiting('"$place"'),
    `api "$place/report" --output ${job.kind}.html`,
    `api "$place/tables/${job.table}"`,
  );
}
