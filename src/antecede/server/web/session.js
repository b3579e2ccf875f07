// Who the user is, what they may read, and which corpora they have chosen.

import { send } from "./api.js";

export const PUBLIC = "public";
export const MOST_CHOSEN = 4;

export const session = { user: "", scope: "read", signed_in: false, corpora: [], chosen: [PUBLIC] };

const listeners = [];

/** Calls `listener` now, and at every change. */
export function follow(listener) {
  listeners.push(listener);
  listener();
}

export const searchable = () => session.corpora.filter(({ name, documents }) => name === PUBLIC || documents);

/** Those of `names` that still exist, or else the public corpus. */
export function existing(names) {
  const kept = searchable().map(({ name }) => name).filter((name) => names.includes(name));
  return kept.length ? kept : [PUBLIC];
}

export function choose(names) {
  session.chosen = existing(names);
  for (const listener of listeners) listener();
}

export function update(shelf) {
  Object.assign(session, shelf);
  choose(session.chosen);
}

export const refresh = async () => update(await send({ path: "corpora" }));
