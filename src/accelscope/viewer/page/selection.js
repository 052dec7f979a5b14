// Choosing an event.

import { ask } from "./api.js";
import { reveal, visibleRows } from "./rows.js";
import { state, update } from "./state.js";
import { bringIntoView, fit, nsPerPixel, timeAt } from "./view.js";

/** @param {Spot | null} spot */
export function select(spot) {
  update({ spot, event: spot?.id ?? null, span: null });
}

/**
 * Selects an event wherever it is, and shows it.
 * @param {Spot} spot
 */
export function goTo(spot) {
  select(spot);
  reveal(spot);
  bringIntoView(spot);
}

export function fitSelection() {
  if (state.span) fit(state.span);
  else if (state.spot) fit([state.spot.start, state.spot.end], 0.25);
}

/**
 * @param {Row} row
 * @param {number} x
 * @param {number} reach In pixels.
 * @returns {Promise<Spot | null>}
 */
export async function spotNear({ band, lane }, x, reach) {
  if (lane === null) return null;
  return ask("at", { track: band.node.id, lane, time: timeAt(x), reach: reach * nsPerPixel() });
}

// Each move starts where the last one ends, however fast the keys come.
let lastMove = Promise.resolve();

/**
 * To a neighbour of the selected event, or else to the one in the middle of the first lane.
 * @param {number} along
 * @param {number} across
 */
export function moveSelection(along, across) {
  const move = async () => {
    const row = visibleRows().find(({ lane }) => lane !== null);
    const spot =
      state.event === null
        ? row && (await spotNear(row, state.size[0] / 2, 1e15))
        : await ask("beside", { event: state.event, along, across });
    if (spot) goTo(spot);
  };
  lastMove = lastMove.then(move, move);
}
