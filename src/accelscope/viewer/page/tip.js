// What is under the pointer.

import { bytes } from "./api.js";
import { byId, fill, make, muted, styled } from "./dom.js";
import { NEVER_ENDED, duration, percent } from "./format.js";
import { reading } from "./labels.js";
import { rowAt } from "./rows.js";
import { state } from "./state.js";
import { UNFINISHED, placeOf, readings } from "./strips.js";
import { timeAt } from "./view.js";

const tip = byId("tip");
const OFFSET = 14;

export const hideTip = () => (tip.hidden = true);

/** @param {PointerEvent} pointer */
export function showTip({ offsetX, offsetY, clientX, clientY }) {
  const row = rowAt(offsetY);
  const [title, detail] = (row && state.frame && describe(row, state.frame, offsetX)) ?? [];
  tip.hidden = title === undefined;
  if (title === undefined) return;
  fill(tip, make("div", {}, title), muted(detail ?? ""));
  const left = Math.min(clientX + OFFSET, document.body.clientWidth - tip.offsetWidth - 4);
  styled(tip, { left: `${Math.max(left, 0)}px`, top: `${clientY + OFFSET}px` });
}

/**
 * @param {Row} row
 * @param {Frame} frame
 * @param {number} x
 */
function describe({ key, band: { node } }, frame, x) {
  const { boxes = [], labels = [], shade, tiers, values } = frame.strips[key] ?? {};
  const { left, step } = placeOf(frame);
  const pixel = Math.floor((x - left) / step);
  const box = boxes.find(([, start, end]) => start <= timeAt(x) && timeAt(x) <= end);
  if (box) return [labels[box[3]], box[4] & UNFINISHED ? NEVER_ENDED : duration(box[2] - box[1])];
  const filled = shade ? bytes(shade)[pixel] : 0;
  if (filled) return ["Short events", `${about(filled)} of the time here. Click for the nearest.`];
  const busy = bytes(Object.values(tiers ?? {}).at(-1) ?? "")[pixel];
  if (busy !== undefined) return [node.title, `Busy for ${about(busy)} of the time here`];
  const value = values ? readings(values)[pixel] : NaN;
  return Number.isFinite(value) ? [node.title, reading(node, value)] : null;
}

/** @param {number} byte */
const about = (byte) => (byte === 1 ? "under 1%" : percent(byte / 255, 0));
