// Lighting the critical path of a step.

import { askInTurn } from "./api.js";
import { byId, fill, make } from "./dom.js";
import { duration, percent } from "./format.js";
import { line } from "./parts.js";
import { reveal } from "./rows.js";
import { state, update, watch } from "./state.js";
import { fit } from "./view.js";

const panel = byId("path");

export function startPath() {
  watch(["path"], async () => {
    const step = state.path;
    byId("light").ariaPressed = String(step !== "");
    panel.hidden = true;
    update({ lit: "" });
    const path = step && (await askInTurn("path", { step }, () => state.path === step));
    if (path) show(path);
  });
}

/** Lights that of the step in view, or else goes to a typical step. */
export async function togglePath() {
  if (state.path) return update({ path: "" });
  const [begin, finish] = state.view;
  /** @type {CriticalPath} */
  const path = await askInTurn("path", { begin, finish });
  update({ path: path.key });
  const isInside = begin < path.finish && path.begin < finish;
  if (!isInside || finish - begin > path.finish - path.begin) fit([path.begin, path.finish], 0.02);
  for (const track of path.tracks.toReversed()) reveal({ track, lane: 0 });
}

/** @param {CriticalPath} path */
function show({ key, step, begin, finish, causes }) {
  update({ lit: key });
  const lines = causes.flatMap(({ cause, total_ns, share, largest }) => [
    line(null, cause, duration(total_ns), percent(share)),
    largest && make("span", { className: "name muted chiefly" }, `chiefly ${largest}`),
  ]);
  fill(
    panel,
    make("h3", {}, `Critical path of ${step === null ? "the run" : `step ${step}`}`),
    make("p", { className: "muted" }, `What decided its ${duration(finish - begin)}`),
    make("div", { className: "lines" }, ...lines),
  ).hidden = false;
}
