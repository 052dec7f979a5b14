// The side panel's account of the selected event.

import { ask, askInTurn, coalesced } from "./api.js";
import { byId, fill, make, muted, swatch } from "./dom.js";
import { NEVER_ENDED, count, duration, exactly } from "./format.js";
import { definitions, line, titled } from "./parts.js";
import { goTo } from "./selection.js";
import { state, update, watch } from "./state.js";

const panel = byId("event");

export function startInspector() {
  watch(["event"], () => {
    update({ arrows: [], spot: state.spot?.id === state.event ? state.spot : null });
    panel.hidden ||= state.event === null;
  });
  watch(["event"], coalesced(show));
}

async function show() {
  const { event } = state;
  if (event === null) return;
  /** @type {Details} */
  const { spot, name, kind, place, fields, args } = await ask("event", { event });
  if (event !== state.event) return;
  update({ spot });
  const related = make("div", { ariaBusy: "true" });
  fill(
    panel,
    make("h3", {}, swatch(spot.category), spot.label),
    make("p", { className: "muted" }, place),
    definitions([
      ["kind", kind],
      ["start", exactly(spot.start)],
      ["duration", spot.unfinished ? NEVER_ENDED : exactly(spot.end - spot.start)],
    ]),
    related,
    titled("Details", definitions(fields)),
    titled("Arguments", definitions(args)),
    name !== spot.label && titled("Whole name", make("code", {}, name || null)),
  ).hidden = false;
  // Not awaited: the analyses may take a while, and the next click should not wait for them.
  showRelations(spot, related);
}

/**
 * @param {Spot} spot
 * @param {HTMLElement} parent
 */
async function showRelations(spot, parent) {
  /** @type {Relations | null} */
  const found = await askInTurn("relations", { event: spot.id }, () => state.event === spot.id);
  if (!found) return;
  const { chain, source, launches, launched, launchedCount } = found;
  /** @type {State["arrows"]} */
  const arrows = launches.map((launch) => [launch, spot]);
  for (const work of launched) arrows.push([spot, work]);
  update({ arrows });
  const more = launchedCount - launched.length;
  fill(
    parent,
    titled("Source", make("code", {}, source)),
    titled("Launched by", links(launches)),
    titled("Launches", links(launched)),
    more > 0 && muted(`and ${count(more)} more`),
    titled("Under", links(chain)),
  ).ariaBusy = "false";
}

/** @param {Spot[]} spots */
function links(spots) {
  const buttons = spots.map((spot) => {
    const onclick = () => {
      goTo(spot);
      byId("tracks").focus({ preventScroll: true });
    };
    const length = spot.unfinished ? NEVER_ENDED : duration(spot.end - spot.start);
    return make("button", { className: "plain", onclick }, line(spot.category, spot.label, length));
  });
  return make("div", { className: "lines" }, ...buttons);
}
