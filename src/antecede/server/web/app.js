import { fill } from "./dom.js";
import { ANALYSES, analysisPage } from "./pages/analyses.js";
import { comparePage } from "./pages/compare.js";
import { corporaPage } from "./pages/corpora.js";
import { documentPage } from "./pages/document.js";
import { searchPage } from "./pages/search.js";
import { shortlistPage } from "./pages/shortlist.js";
import { showShortlist } from "./parts/shortlist.js";
import { failure, loading } from "./parts/states.js";
import { route } from "./router.js";
import { refresh, session } from "./session.js";

const main = document.querySelector("main");

async function start() {
  fill(main, loading("Opening the corpus"));
  try {
    await refresh();
  } catch (error) {
    fill(main, failure(error, start));
    return;
  }
  document.getElementById("user").textContent = session.user;
  document.getElementById("sign-out").hidden = !session.signed_in;
  showShortlist();
  route(fill(main), {
    search: searchPage,
    shortlist: shortlistPage,
    document: documentPage,
    compare: comparePage,
    corpora: corporaPage,
    ...Object.fromEntries(Object.keys(ANALYSES).map((kind) => [kind, () => analysisPage(kind)])),
  });
}

document.getElementById("skip").addEventListener("click", () => main.focus());

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  [...main.querySelectorAll("textarea, input[type=text]")].find((control) => control.offsetParent)?.focus();
});

// A file that misses its target would replace the app, and the draft with it.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => {
    if (event.dataTransfer.types.includes("Files") && event.target.type !== "file") event.preventDefault();
  });
}

start();
