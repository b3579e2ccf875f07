// Starting an analysis, watching it, and showing its report.

import { API, download, Refusal, send, watch } from "../api.js";
import { codeButton } from "../code/dialog.js";
import { announce, button, capital, fill, h } from "../dom.js";
import { formatChoice } from "./downloads.js";
import { action, empty, notes, progress, Region } from "./states.js";

const isOver = ({ state }) => state === "done" || state === "failed";

export function jobView(kind, title) {
  const [region, earlier] = [new Region(), h("div")];
  let unfinished;

  /** Also stops the job under way, which would hold one of the user's few places. */
  function stop() {
    unfinished?.then((job) => send({ method: "DELETE", path: `results/${job.id}` })).catch(() => {});
    unfinished = undefined;
  }

  function clear() {
    stop();
    region.show(empty("No result yet", h("p", "The report appears here. It downloads as one file that opens offline, and so do its tables."), earlier));
  }

  /** `started` promises the job. */
  function follow(started, request) {
    const bar = h("div", progress(null, "Starting"));
    const work = async (signal) => {
      const mine = (unfinished = started());
      let job = await mine;
      await watch({ path: `results/${job.id}` }, signal, (latest) => {
        job = latest;
        fill(bar, progress(job.progress, job.state === "waiting" ? "Waiting for its turn" : "Working"));
        return isOver(job);
      });
      if (unfinished === mine) unfinished = undefined;
      if (job.state === "failed") throw new Refusal(400, job.error);
      announce(`${title} is ready`);
      return report(job, request);
    };
    fill(earlier);
    region.load(work, h("div.panel.working", bar, button("Cancel", clear))).then(() => {
      if (region.node.querySelector("iframe")) region.node.scrollIntoView({ behavior: "smooth" });
    });
  }

  function report(job, request) {
    const path = `results/${job.id}`;
    const [format, table] = [formatChoice(), h("select", { "aria-label": "Table" }, job.tables.map((name) => h("option", { value: name }, capital(name))))];
    const saveTable = () => download({ path: `${path}/tables/${table.value}`, query: { format: format.value } }, `${kind}-${table.value}.${format.value}`);
    const discard = async () => {
      await send({ method: "DELETE", path });
      clear();
    };
    return [
      h(
        "div.spread",
        h(
          "div.row",
          action("Download the report", () => download({ path: `${path}/report` }, `${kind}.html`), ".primary"),
          h("a.button", { href: `${API}${path}/report`, target: "_blank" }, "Open in a tab"),
          request && codeButton(() => ({ ...request, job: { kind, table: table.value } })),
          action("Discard", discard, ".danger", { title: "The server keeps a result for an hour, unless you discard it" }),
        ),
        h("div.row", table, format, action("Download the table", saveTable)),
      ),
      notes(job.notes),
      h("iframe.report", { src: `${API}${path}/report`, title }),
    ];
  }

  function start(body) {
    const request = { path: `jobs/${kind}`, body };
    stop();
    follow(() => send(request), request);
  }

  // A job outlives a reload of the page. If the list cannot be had, there is only no such offer.
  const offer = (jobs) => {
    const last = jobs.findLast((job) => job.kind === kind && job.state !== "failed");
    if (last && earlier.isConnected) fill(earlier, button("Open your last one", () => follow(async () => last)));
  };
  send({ path: "jobs" }).then(offer, () => {});
  clear();
  return { node: region.node, start, clear };
}
