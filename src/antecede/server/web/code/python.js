import { addressOf, API, methodOf } from "../api.js";
import { literal, script } from "./literals.js";

export const PYTHON = {
  unsafe: /[\p{C}\p{Zl}\p{Zp}]/u,
  step: "    ",
  true: "True",
  false: "False",
  list: ["[", "]"],
  map: ["{", "}"],
  text: ["(", ")", ""],
  entry: (name, value) => `"${name}": ${value}`,
};

export const python = (request) =>
  script(pythonCall(request, PYTHON), request.rows ? ["for row in result:", "    print(row)"] : !request.file && "print(result)");

/** Lines that save the request's `file`, or leave its answer in `result`. */
export function pythonCall(request, syntax, modules = []) {
  const { body, files, file, job, rows } = request;
  const text = (value) => literal(value, syntax);
  const imported = ["os", ...modules, ...(job || files ? ["time"] : [])].sort();
  const address = text(addressOf(request));
  const sent = `call("${methodOf(request)}", ${address}${body ? ", json=body" : files ? ", files=files" : ""})`;
  const waiting = (state, path) => [`while ${state}["state"] in ("waiting", "running"):`, "    time.sleep(1)", `    ${state} = ${path}`, ""];
  return [
    imported.map((name) => `import ${name}`),
    (file || job) && "from pathlib import Path",
    "",
    "import httpx2 as httpx  # pip install httpx2; plain httpx works too",
    "",
    `API = ${text(API)}`,
    'HEADERS = {"Authorization": ("Bearer " + os.environ.get("ANTECEDE_TOKEN", "")).strip()}',
    "",
    "def call(method, path, **content):",
    "    reply = httpx.request(method, API + path, headers=HEADERS, timeout=300, **content)",
    "    if not reply.is_success:",
    "        raise RuntimeError(reply.text)",
    "    return reply",
    "",
    body && `body = ${text(body)}`,
    files && ["files = [", files.map(([field, { name }]) => `    ("${field}", open(${text(name)}, "rb")),`), "]"],
    file && `Path("${file}").write_bytes(${sent}.content)`,
    files && [`result = ${sent}.json()["uploads"][-1]`, waiting("result", `call("GET", ${address}).json()["uploads"][-1]`)],
    job && [
      `job = ${sent}.json()`,
      'place = "results/" + job["id"]',
      waiting("job", 'call("GET", place).json()'),
      `Path("${job.kind}.html").write_bytes(call("GET", place + "/report").content)`,
      `result = call("GET", place + "/tables/${job.table}").json()`,
    ],
    !file && !files && !job && [
      `answer = ${sent}.json()`,
      'for note in answer["notes"]:',
      '    print("note:", note)',
      "",
      `result = answer${rows ? `["${rows}"]` : ""}`,
    ],
  ];
}
