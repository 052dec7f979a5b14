// Where each track is down the timeline, given what is folded.

import { state, update, watch } from "./state.js";

export const LANE = 18;
const PADDING = 3;
const HEIGHTS = { group: 26, lanes: LANE + 2 * PADDING, busy: 34, level: 38 };

/** @type {Band[]} */
let bands = [];
/** Each node's band, or that of the folded group that hides it. @type {Map<number, Band>} */
let bandOf = new Map();

export function layOutRows() {
  watch(["nodes", "toggled"], () => {
    const toggled = new Set(state.toggled);
    bands = [];
    bandOf = new Map();
    for (const node of state.nodes) {
      const last = bands.at(-1);
      if (!(last?.folded && node.depth > last.node.depth)) {
        const folded = canFold(node) && node.folded !== toggled.has(node.id);
        const further = node.shape === "lanes" && !folded ? node.lanes - 1 : 0;
        const height = HEIGHTS[node.shape] + further * LANE;
        bands.push({ node, folded, top: totalHeight(), height });
      }
      bandOf.set(node.id, bands[bands.length - 1]);
    }
  });
}

/** @param {TrackNode} node */
export const canFold = (node) =>
  node.shape === "group" || (node.shape === "lanes" && node.lanes > 1);

export function totalHeight() {
  const last = bands.at(-1);
  return last ? last.top + last.height : 0;
}

/** @param {number} margin Pixels beyond the top and bottom. */
export function visibleBands(margin = 0) {
  const [top, bottom] = [state.top - margin, state.top + state.size[1] + margin];
  return bands.filter((band) => band.top + band.height > top && band.top < bottom);
}

/** @returns {Row[]} */
export function visibleRows(margin = 0) {
  return visibleBands(margin).flatMap((band) => {
    const { node, folded } = band;
    if (node.shape === "group" && !folded) return [];
    if (node.shape !== "lanes" || folded) return [rowOf(band, null)];
    const above = state.top - band.top - PADDING;
    const first = Math.max(Math.floor((above - margin) / LANE), 0);
    const stop = Math.min(Math.ceil((above + state.size[1] + margin) / LANE), node.lanes);
    return Array.from({ length: stop - first }, (_, index) => rowOf(band, first + index));
  });
}

/**
 * @param {Band} band
 * @param {number | null} lane
 * @returns {Row}
 */
function rowOf(band, lane) {
  const top = band.top - state.top + PADDING + (lane ?? 0) * LANE;
  if (lane !== null) return { key: `${band.node.id}.${lane}`, band, lane, top, height: LANE - 1 };
  return { key: `${band.node.id}`, band, lane, top, height: band.height - 2 * PADDING - 1 };
}

/** @param {number} y */
export const rowAt = (y) =>
  visibleRows().find(({ top, height }) => top <= y && y <= top + height + 1);

/** @param {{track: number, lane: number}} spot */
export function rowOfSpot({ track, lane }) {
  const band = /** @type {Band} */ (bandOf.get(track));
  return rowOf(band, band.folded || band.node.shape !== "lanes" ? null : lane);
}

/** @param {number} id */
export function toggle(id) {
  const others = state.toggled.filter((each) => each !== id);
  update({ toggled: others.length < state.toggled.length ? others : [...others, id] });
}

/**
 * Unfolds what hides a lane, and scrolls to it.
 * @param {{track: number, lane: number}} spot
 */
export function reveal(spot) {
  while (rowOfSpot(spot).band.folded) toggle(rowOfSpot(spot).band.node.id);
  const { top, height } = rowOfSpot(spot);
  if (top < 0 || top + height > state.size[1]) scrollTo(state.top + top - state.size[1] / 3);
}

/**
 * Unfolds a rank, and scrolls it to the top.
 * @param {number | null} rank
 */
export function revealRank(rank) {
  const band = bands.find(({ node }) => node.rank === rank);
  if (band?.folded) toggle(band.node.id);
  if (band) scrollTo(band.top);
}

/** @param {number} top */
export function scrollTo(top) {
  update({ top: Math.round(Math.max(Math.min(top, totalHeight() - state.size[1]), 0)) });
}
