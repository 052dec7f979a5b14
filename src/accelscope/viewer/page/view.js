// The stretch of time on screen, and the ways to change it.

import { clamp } from "./format.js";
import { state, update } from "./state.js";

const SHORTEST_NS = 20;

/** @returns {Span} */
export function wholeView() {
  const length = Math.max(state.about.extent, SHORTEST_NS);
  const margin = Math.ceil(length / 200);
  return [-margin, length + margin];
}

/**
 * The nearest view that stays on the trace.
 * @param {Span} view
 * @returns {Span}
 */
export function limited([begin, finish]) {
  const [first, last] = wholeView();
  // Far from zero, numbers are coarser than nanoseconds.
  const shortest = Math.max(SHORTEST_NS, Math.min(Math.abs(finish), last) * 1e-13);
  const length = Math.round(clamp(finish - begin, shortest, last - first));
  const start = Math.round(clamp((begin + finish - length) / 2, first, last - length));
  return [start, start + length];
}

export const nsPerPixel = () => (state.view[1] - state.view[0]) / state.size[0];

/** @param {number} time */
export const xOf = (time) => (time - state.view[0]) / nsPerPixel();

/** @param {number} x */
export const timeAt = (x) => state.view[0] + x * nsPerPixel();

/**
 * @param {number} factor Below 1 zooms in.
 * @param {number} fixed The time that stays where it is.
 */
export function zoom(factor, fixed = pivot()) {
  const [begin, finish] = state.view;
  if (factor < 1 && finish - begin <= SHORTEST_NS) return;
  update({ view: limited([fixed + (begin - fixed) * factor, fixed + (finish - fixed) * factor]) });
}

function pivot() {
  const [begin, finish] = state.view;
  const selected = state.spot ? (state.spot.start + state.spot.end) / 2 : NaN;
  return begin < selected && selected < finish ? selected : (begin + finish) / 2;
}

/** @param {number} pixels */
export function pan(pixels) {
  update({ view: limited([timeAt(pixels), timeAt(state.size[0] + pixels)]) });
}

/**
 * @param {Span} span
 * @param {number} margin On each side, as a share of the span.
 */
export function fit([begin, finish], margin = 0.05) {
  const extra = finish > begin ? (finish - begin) * margin : 500;
  update({ view: limited([begin - extra, finish + extra]) });
}

/**
 * Moves as little as will show an event, and zooms in if it would be too thin to see.
 * @param {Spot} spot
 */
export function bringIntoView({ start, end }) {
  const [begin, finish] = state.view;
  if (end > start && end - start < 4 * nsPerPixel()) fit([start, end], 10);
  else if (end <= begin || start >= finish) pan(xOf(start) - state.size[0] / 3);
}
