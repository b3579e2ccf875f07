// What stands in for a result: nothing yet, on its way, or failed.

import { announce, button, capital, fill, h, thousands } from "../dom.js";

export const empty = (title, ...more) => h("div.empty", h("h2", title), more);

export const loading = (label) => h("div.loading", { role: "status" }, h("span.spinner"), `${label}…`);

export const notes = (list) => list.map((note) => h("p.notice.warn", capital(note)));

export function failure(error, retry) {
  const ended = error.status === 401;
  const passing = ended || !error.status || error.status === 429 || error.status >= 500;
  return h(
    "div.notice.bad",
    { role: "alert" },
    h("span", ended ? "You are no longer signed in." : capital(error.message)),
    ended && h("a.button", { href: "./", target: "_blank" }, "Sign in, in a new tab"),
    retry && passing && button("Try again", retry),
  );
}

/** A bar for a job's or an upload's `{ task, done, total }`. */
export function progress(step, otherwise) {
  const { task = otherwise, done, total } = step ?? {};
  const count = total ? `${thousands(done)} of ${thousands(total)}` : done ? thousands(done) : "";
  const bar = h("progress", { "aria-label": task, ...(total && { value: done, max: total }) });
  return h("div.progress", h("div.spread", h("span", `${task}…`), h("span.muted", count)), bar);
}

/** A button whose work may fail. The failure is shown after the row that holds it. */
export function action(label, work, style, attributes) {
  let shown;
  const run = async () => {
    if (node.ariaBusy) return;
    shown?.remove();
    node.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      (node.closest(".spread") ?? node.parentNode).after((shown = failure(error)));
    } finally {
      node.ariaBusy = null;
    }
  };
  const node = button(label, run, style, attributes);
  return node;
}

/** A part of a page that shows its latest load. An earlier one is abandoned, so its reply never replaces a newer. */
export class Region {
  #controller;

  constructor(...content) {
    this.node = h("div.region", { tabindex: -1 }, content);
  }

  show(...content) {
    this.#controller?.abort();
    this.#draw(content);
  }

  /** `work(signal)` gives the content. `waiting` is shown meanwhile; with none, what is there is dimmed. */
  async load(work, waiting) {
    this.#controller?.abort();
    const { signal } = (this.#controller = new AbortController());
    if (waiting) this.#draw(waiting);
    else this.#dim(true);
    let content;
    try {
      content = await work(signal);
    } catch (error) {
      content = failure(error, () => this.load(work, waiting));
    }
    if (!signal.aborted) this.#draw(content);
  }

  #dim(dimmed) {
    this.node.ariaBusy = dimmed ? "true" : null;
    if (dimmed) announce("Loading");
  }

  #draw(content) {
    const hadFocus = this.node.contains(document.activeElement);
    this.#dim(false);
    fill(this.node, content);
    if (hadFocus) this.node.focus({ preventScroll: true });
  }
}
