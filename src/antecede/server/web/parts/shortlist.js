// The documents that a user keeps. Only ids and the names of their corpora are stored, in this browser.

import { button, fill } from "../dom.js";
import { session } from "../session.js";

const key = () => `antecede:shortlist:1:${location.pathname}:${session.user}`;

let unstored;

/** A map from id to corpora, read afresh since another tab may have changed it. */
export function shortlist() {
  try {
    return new Map(unstored ?? JSON.parse(localStorage.getItem(key())));
  } catch {
    return new Map();
  }
}

export function changeShortlist(change) {
  const kept = shortlist();
  change(kept);
  try {
    localStorage.setItem(key(), JSON.stringify([...kept]));
  } catch {
    unstored = kept; // the browser forbids storage, so it lasts as long as the tab
  }
  showShortlist();
}

export function showShortlist() {
  const kept = shortlist();
  fill(document.getElementById("shortlisted"), kept.size).hidden = !kept.size;
  for (const node of document.querySelectorAll("[data-keeps]")) node.ariaPressed = kept.has(node.dataset.keeps);
}

export function keepButton(id, corpora, style = "") {
  const toggle = () => changeShortlist((kept) => kept.delete(id) || kept.set(id, corpora));
  return button("Shortlist", toggle, `.keep${style}`, { "data-keeps": id, "aria-pressed": String(shortlist().has(id)) });
}

addEventListener("storage", showShortlist);
