// Painting one row: its boxes and density, or its graph.

import { bytes } from "./api.js";
import { NEVER_ENDED } from "./format.js";
import { channels, colour, isDark } from "./palette.js";
import { state } from "./state.js";
import { xOf } from "./view.js";

/** @typedef {CanvasRenderingContext2D} Context */

// A style is a category's index, plus these.
export const UNFINISHED = 16;
const UNMATCHED = 32;
// Even the emptiest pixel that holds an event is this opaque, so that it can be seen.
const FAINTEST = 0.35;
const FAINTEST_ALONE = 0.7;
const NARROWEST_LABEL = 26;

const pixels = new OffscreenCanvas(1, 1);
let image = new ImageData(1, 1);

/** @param {number} style */
const categoryOf = (style) => state.about.categories[style % UNFINISHED];

/**
 * Where the frame's pixels are now. Until the next frame comes, the last is moved and stretched.
 * @param {Frame} frame
 */
export function placeOf({ view, width }) {
  return { left: xOf(view[0]), step: (xOf(view[1]) - xOf(view[0])) / width };
}

/**
 * @param {Context} context
 * @param {Row} row
 * @param {Frame} frame
 */
export function paintStrip(context, row, frame) {
  const { boxes, labels = [], shade, style = "", tiers, values } = frame.strips[row.key] ?? {};
  if (boxes) paintBoxes(context, row, boxes, labels);
  if (shade) paintDensity(context, row, frame, bytes(shade), bytes(style));
  for (const [name, shares] of Object.entries(tiers ?? {}).reverse()) {
    const heights = Float32Array.from(bytes(shares), (share) => (share ? share / 255 : NaN));
    paintGraph(context, row, frame, heights, name);
  }
  if (values) {
    const [low, high] = row.band.node.extent ?? [0, 1];
    const heights = readings(values).map((value) => (value - low) / (high - low || 1));
    paintGraph(context, row, frame, heights, "memory");
  }
}

/** @param {string} values */
export const readings = (values) => new Float64Array(bytes(values).buffer);

/**
 * @param {Context} context
 * @param {Row} row
 * @param {Box[]} boxes
 * @param {string[]} labels
 */
function paintBoxes(context, { top, height }, boxes, labels) {
  for (const [, start, end, label, style] of boxes) {
    const left = Math.max(Math.round(xOf(start)), -1);
    const width = Math.min(Math.round(xOf(end)), state.size[0] + 1) - left;
    if (width <= 0) continue;
    context.globalAlpha = style & UNMATCHED ? 0.22 : 1;
    context.fillStyle = colour(categoryOf(style));
    context.fillRect(left, top, Math.max(width - 1, 1), height);
    if (width < NARROWEST_LABEL) continue;
    const text = style & UNFINISHED ? `${labels[label]} (${NEVER_ENDED})` : labels[label];
    context.globalAlpha = style & UNMATCHED ? 0.6 : 1;
    context.fillStyle = colour(style & UNMATCHED ? "text" : "on-category");
    context.fillText(fitted(context, text, width - 7), left + 4, top + height / 2 + 0.5);
  }
  context.globalAlpha = 1;
}

/**
 * @param {Context} context
 * @param {string} text
 * @param {number} room
 */
function fitted(context, text, room) {
  let shown = text;
  for (let length = text.length; length > 0; shown = `${text.slice(0, length)}…`) {
    const { width } = context.measureText(shown);
    if (width <= room) return shown;
    length = Math.min(Math.floor((length * room) / width), length - 1);
  }
  return "";
}

/**
 * @param {Context} context
 * @param {Row} row
 * @param {Frame} frame
 * @param {Uint8Array} shades
 * @param {Uint8Array} styles
 */
function paintDensity(context, { top, height }, frame, shades, styles) {
  if (image.width !== frame.width) {
    image = new ImageData(frame.width, 1);
    Object.assign(pixels, { width: frame.width, height: 1 });
  }
  image.data.fill(0);
  const colours = state.about.categories.map(channels);
  const darkest = isDark() ? 1 : 0.78;
  shades.forEach((shade, x) => {
    if (!shade) return;
    const share = shade / 255;
    const faintest = shades[x - 1] || shades[x + 1] ? FAINTEST : FAINTEST_ALONE;
    const opacity = state.search ? 1 : faintest + (1 - faintest) * share;
    // On a light page, a pale colour that is also faint would be lost.
    const brightness = darkest + (1 - darkest) * share;
    for (let at = 0; at < 3; at++) {
      image.data[4 * x + at] = colours[styles[x] % UNFINISHED][at] * brightness;
    }
    image.data[4 * x + 3] = 255 * (styles[x] & UNMATCHED ? 0.15 : opacity);
  });
  pixels.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
  const { left, step } = placeOf(frame);
  context.drawImage(pixels, left, top, step * frame.width, height);
}

/**
 * @param {Context} context
 * @param {Row} row
 * @param {Frame} frame
 * @param {Float32Array | Float64Array} heights From 0 to 1, or NaN for nothing.
 * @param {string} name
 */
function paintGraph(context, { top, height }, frame, heights, name) {
  const { left, step } = placeOf(frame);
  const rise = (/** @type {number} */ x) => Math.max(Math.round(heights[x] * height), 1) || 0;
  context.fillStyle = colour(name);
  for (let first = 0, x = 1; x <= heights.length; x++) {
    const tall = rise(first);
    if (x < heights.length && rise(x) === tall) continue;
    if (tall) context.fillRect(left + first * step, top + height - tall, (x - first) * step, tall);
    first = x;
  }
}
