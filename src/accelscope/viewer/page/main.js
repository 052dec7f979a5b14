// Starts the page. The tracks come first, and what rests on analyses follows as it is ready.

import { followAddress } from "./address.js";
import { ask, askInTurn, showProblems } from "./api.js";
import { offerOneClock } from "./clocks.js";
import { byId, fill, make, swatch } from "./dom.js";
import { showFindings } from "./findings.js";
import { startFlame } from "./flame.js";
import { counted, duration } from "./format.js";
import { startHeat } from "./heat.js";
import { startInspector } from "./inspector.js";
import { followKeys } from "./keys.js";
import { startLabels } from "./labels.js";
import { startPath } from "./path.js";
import { followPointer } from "./pointer.js";
import { layOutRows } from "./rows.js";
import { startSearch } from "./search.js";
import { state, update, watch } from "./state.js";
import { startTables } from "./tables.js";
import { startTimeline } from "./timeline.js";
import { startTotals } from "./totals.js";

/** @param {About} about */
function showAbout({ title, program, length, events, untimed, present, windows, health, notes }) {
  document.title = `${title} · accelscope`;
  fill(byId("title"), title);
  const facts = [program, counted(events + untimed, "event"), events && duration(length)];
  fill(byId("facts"), facts.filter(Boolean).join(" · "));
  const warnings = health.map((text) => make("li", {}, `⚠ ${text}`));
  fill(
    byId("health"),
    ...warnings,
    ...notes.map((text) => make("li", { className: "muted" }, text)),
  );
  const keys = present.map((name) => make("li", {}, swatch(name), name));
  const unrecorded = windows.length > 0 && make("li", {}, swatch("unrecorded"), "not recorded");
  fill(byId("legend"), ...keys, unrecorded);
  let lack = `The timeline leaves out ${counted(untimed, "event")} with no start time.`;
  if (!events)
    lack = untimed ? "No event has a start time. See the tables." : "The trace has no events.";
  fill(byId("untimed"), lack).hidden = events > 0 && !untimed;
  byId("timeline").classList.toggle("empty", !events);
}

async function start() {
  /** @type {About} */
  const about = await ask("about");
  update({ about, nodes: about.nodes, arrows: [] });
  showAbout(about);
  followAddress();
  layOutRows();
  startTimeline();
  startLabels();
  followPointer();
  followKeys();
  startSearch();
  // The analyses would take the processor from the first frame.
  await new Promise((resolve) => watch(["frame"], () => state.frame && resolve(null)));
  startInspector();
  startTotals();
  startPath();
  /** @type {Summary} */
  const summary = await askInTurn("summary");
  showFindings(summary);
  if (offerOneClock(summary.clocksDisagree)) return;
  if (about.lacksMemory) update({ nodes: await askInTurn("nodes") });
  startTables(summary.tabs);
  startFlame();
  startHeat();
}

showProblems();
start();
