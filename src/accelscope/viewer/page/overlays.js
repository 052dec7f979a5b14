// What is painted over the tracks: unrecorded time, the critical path and the selection.

import { bytes } from "./api.js";
import { clamp } from "./format.js";
import { colour } from "./palette.js";
import { rowOfSpot } from "./rows.js";
import { state } from "./state.js";
import { placeOf } from "./strips.js";
import { xOf } from "./view.js";

/** @typedef {CanvasRenderingContext2D} Context */

const HATCHING = 8;

/** @param {number} time */
const xNear = (time) => clamp(xOf(time), -1e4, 1e4 + state.size[0]);

/**
 * Hatches the time outside the band's recording windows.
 * @param {Context} context
 * @param {Band} band
 */
export function paintUnrecorded(context, { node, top, height }) {
  const windows = state.about.windows.filter(
    ({ host, rank }) =>
      (rank ?? node.rank) === node.rank && (host ?? node.host) === (node.host ?? host),
  );
  if (!windows.length) return;
  const y = top - state.top;
  context.fillStyle = hatching(context);
  let from = 0;
  for (const { span } of windows) {
    if (xNear(span[0]) > from) context.fillRect(from, y, xNear(span[0]) - from, height);
    from = Math.max(from, xNear(span[1]));
  }
  context.fillRect(from, y, Math.max(state.size[0] - from, 0), height);
}

/** @param {Context} context */
function hatching(context) {
  const tile = new OffscreenCanvas(HATCHING, HATCHING);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.fillStyle = colour("line");
  for (let at = 0; at < HATCHING; at++) pen.fillRect(at, HATCHING - 1 - at, 2, 1);
  return context.createPattern(tile, "repeat") ?? "";
}

/**
 * Dims a band but for its stretches of the path, which are underlined.
 * @param {Context} context
 * @param {Band} band
 * @param {Frame} frame
 */
export function paintPath(context, { node, top, height }, frame) {
  const parts = (frame.lit[node.id] ?? []).map(bytes);
  const isLit = (/** @type {number} */ x) => parts.some((part) => part[x] > 0);
  const { left, step } = placeOf(frame);
  const y = top - state.top;
  for (let first = 0, x = 1; x <= frame.width; x++) {
    const lit = isLit(first);
    if (x < frame.width && isLit(x) === lit) continue;
    context.globalAlpha = lit ? 1 : 0.75;
    context.fillStyle = colour(lit ? "accent" : "panel");
    const [from, tall] = lit ? [y + height - 4, 3] : [y, height - 1];
    context.fillRect(left + first * step, from, (x - first) * step, tall);
    first = x;
  }
  context.globalAlpha = 1;
}

/**
 * @param {Context} context
 * @param {number} height
 */
export function paintSpan(context, height) {
  if (!state.span) return;
  const [left, right] = state.span.map(xNear).map(Math.round);
  context.fillStyle = colour("accent");
  context.fillRect(left, 0, 1, height);
  context.fillRect(right, 0, 1, height);
  context.globalAlpha = 0.12;
  context.fillRect(left, 0, right - left, height);
  context.globalAlpha = 1;
}

/** @param {Context} context */
export function paintSelection(context) {
  if (!state.spot) return;
  context.strokeStyle = context.fillStyle = colour("text");
  context.lineWidth = 2;
  outline(context, state.spot);
  context.lineWidth = 1.25;
  for (const [from, to] of state.arrows) {
    outline(context, from.id === state.spot.id ? to : from);
    arrow(context, from, to);
  }
}

/**
 * @param {Context} context
 * @param {Spot} spot
 */
function outline(context, spot) {
  const { top, height } = rowOfSpot(spot);
  const [left, right] = [spot.start, spot.end].map(xNear).map(Math.round);
  context.strokeRect(left, top, Math.max(right - left - 1, 2), height);
}

/**
 * @param {Context} context
 * @param {Spot} from
 * @param {Spot} to
 */
function arrow(context, from, to) {
  const [source, target] = [rowOfSpot(from), rowOfSpot(to)];
  const x0 = xNear(Math.min((from.start + from.end) / 2, to.start));
  const y0 = source.top + (target.top > source.top ? source.height : 0);
  const [x1, y1] = [xNear(to.start) - 1, target.top + target.height / 2];
  context.beginPath();
  context.moveTo(x0, y0);
  context.bezierCurveTo(x0, (y0 + y1) / 2, Math.min(x0, x1 - 30), y1, x1 - 6, y1);
  context.stroke();
  context.fill(new Path2D(`M${x1} ${y1} l-8 -4 v8 z`));
}
