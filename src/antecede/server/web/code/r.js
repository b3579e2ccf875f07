import { addressOf, API, methodOf } from "../api.js";
import { literal, script } from "./literals.js";

const SYNTAX = {
  unsafe: /[^ -~]/, // so that it does not depend on the locale
  step: "  ",
  true: "TRUE",
  false: "FALSE",
  list: ["list(", ")"],
  map: ["list(", ")"],
  text: ["paste0(", ")", ","],
  entry: (name, value) => `${name} = ${value}`,
};

export function r(request) {
  const { body, files, file, job, rows } = request;
  const text = (value) => literal(value, SYNTAX);
  const address = text(addressOf(request));
  const content = body ? ', body = body, encode = "json"' : files ? ", body = files" : "";
  const sent = `call_api("${methodOf(request)}", ${address}${content})`;
  const waiting = (state, asked) => [`while (${state}$state %in% c("waiting", "running")) {`, "  Sys.sleep(1)", `  ${state} <- ${asked}`, "}"];
  return script(
    "library(httr)",
    "library(jsonlite)",
    "",
    `api <- ${text(API)}`,
    "call_api <- function(method, path, ...) {",
    '  token <- add_headers(Authorization = paste("Bearer", Sys.getenv("ANTECEDE_TOKEN")))',
    "  reply <- VERB(method, paste0(api, path), token, ...)",
    '  if (http_error(reply)) stop(content(reply, "text", encoding = "UTF-8"))',
    "  reply",
    "}",
    !file && 'parsed <- function(reply) fromJSON(content(reply, "text", encoding = "UTF-8"))',
    "",
    body && `body <- ${text(body)}`,
    files && `files <- list(\n${files.map(([field, { name }]) => `  ${field} = upload_file(${text(name)})`).join(",\n")}\n)`,
    file && `writeBin(content(${sent}, "raw"), "${file}")`,
    files && [`result <- tail(parsed(${sent})$uploads, 1)`, waiting("result", `tail(parsed(call_api("GET", ${address}))$uploads, 1)`)],
    job && [
      `job <- parsed(${sent})`,
      'place <- paste0("results/", job$id)',
      waiting("job", 'parsed(call_api("GET", place))'),
      `writeBin(content(call_api("GET", paste0(place, "/report")), "raw"), "${job.kind}.html")`,
      `result <- parsed(call_api("GET", paste0(place, "/tables/${job.table}")))`,
    ],
    !file && !files && !job && [
      `answer <- parsed(${sent})`,
      'for (note in answer$notes) message("note: ", note)',
      `result <- answer${rows ? `$${rows}` : ""}`,
    ],
    !file && "print(result)",
  );
}
