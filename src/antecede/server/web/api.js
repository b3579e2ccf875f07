// Talking to the server. A request is plain data, `{ path, method, query, body, files }`, so that it can be shown as code too.

import { h } from "./dom.js";

export const API = new URL("api/v1/", document.baseURI).href;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const methodOf = (request) => request.method ?? (request.body || request.files ? "POST" : "GET");

/** Relative to `API`. A list in the query repeats its name. */
export function addressOf({ path, query = {} }) {
  const parameters = String(searchParameters(query));
  return parameters ? `${path}?${parameters}` : path;
}

export const searchParameters = (values) =>
  new URLSearchParams(Object.entries(values).flatMap(([name, value]) => [value].flat().map((one) => [name, one])));

export async function send(request, signal) {
  const response = await respond(request, signal);
  return response.status === 204 ? null : response.json();
}

export async function download(request, name) {
  const href = URL.createObjectURL(await (await respond(request)).blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** As `send`, for files, with how many bytes have left. `fetch` cannot tell that. */
export function upload(request, onprogress) {
  return new Promise((resolve, reject) => {
    const transfer = new XMLHttpRequest();
    transfer.open("POST", API + addressOf(request));
    transfer.upload.onprogress = ({ loaded, total }) => onprogress(loaded, total);
    transfer.onload = () => (transfer.status < 300 ? resolve() : reject(refusal(transfer.status, transfer.responseText)));
    transfer.onerror = () => reject(new Refusal(0, "the upload was cut off; the files may be too large, or the server away"));
    transfer.send(formOf(request.files));
  });
}

/** Asks until `seen` returns true. A busy or restarting server is waited for, a while. */
export async function watch(request, signal, seen) {
  for (let pause = 200, faults = 0; ; pause = Math.min(1.3 * pause, 2000)) {
    try {
      if (seen(await send(request, signal))) return;
      faults = 0;
    } catch (error) {
      if (![0, 429, 502, 503].includes(error.status) || ++faults > 15) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

async function respond(request, signal) {
  const content = request.files
    ? { body: formOf(request.files) }
    : request.body && { body: JSON.stringify(request.body), headers: { "Content-Type": "application/json" } };
  let response;
  try {
    response = await fetch(API + addressOf(request), { method: methodOf(request), signal, ...content });
  } catch (error) {
    throw signal?.aborted ? error : new Refusal(0, "the server cannot be reached");
  }
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

function formOf(files) {
  const form = new FormData();
  for (const [field, file] of files) form.append(field, file);
  return form;
}

function refusal(status, content) {
  let message;
  try {
    message = JSON.parse(content).error;
  } catch {
    // A proxy's own page.
  }
  return new Refusal(status, message ?? `the server answered with status ${status}`);
}
