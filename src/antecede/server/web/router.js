// Pages by hash. A page stays in the document once made, so a draft and its hits survive a visit to another.

import { searchParameters } from "./api.js";
import { PUBLIC } from "./session.js";

let handed;

/** Only stored ids and names of corpora may go in here: an address is kept in the browser's history. */
export function address(page, values, corpora) {
  return `#/${page}?${searchParameters({ ...values, in: String(corpora) === PUBLIC ? [] : corpora })}`;
}

export const corporaIn = (parameters) => (parameters.has("in") ? parameters.getAll("in") : [PUBLIC]);

/** Opens another page with values that stay in memory, as a draft must. */
export function handOver(page, values) {
  handed = values;
  location.hash = `#/${page}`;
}

/** Each of `makers` gives `{ title, node, enter(parameters, handed) }`. The first is the front page. */
export function route(main, makers) {
  const pages = new Map();
  let shown;

  function show() {
    const [path, ...query] = location.hash.slice(2).split("?");
    const name = Object.hasOwn(makers, path) ? path : Object.keys(makers)[0];
    const [previous, values] = [shown, handed];
    handed = undefined;
    if (previous) {
      previous.scrolled = scrollY;
      previous.node.hidden = true;
    }
    if (!pages.has(name)) pages.set(name, makers[name]());
    shown = pages.get(name);
    if (!shown.node.isConnected) main.append(shown.node);
    shown.node.hidden = false;
    document.title = `${shown.title} · Antecede`;
    document.querySelector("dialog")?.close();
    for (const link of document.querySelectorAll(".masthead nav a")) {
      link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
      if (link.ariaCurrent) link.parentNode.scrollLeft = link.offsetLeft - innerWidth / 3;
    }
    if (previous) main.focus({ preventScroll: true });
    scrollTo(0, values ? 0 : (shown.scrolled ?? 0));
    shown.enter?.(new URLSearchParams(query.join("?")), values);
  }

  history.scrollRestoration = "manual";
  addEventListener("hashchange", show);
  show();
}
