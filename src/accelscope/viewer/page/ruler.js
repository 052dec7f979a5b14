// The time axis.

import { byId, canvasById, fill, freshContext } from "./dom.js";
import { duration, exactly } from "./format.js";
import { paintSpan } from "./overlays.js";
import { colour, font } from "./palette.js";
import { state } from "./state.js";
import { nsPerPixel, xOf } from "./view.js";

const HEIGHT = 24;
const LEAST_GAP = 110;

/** Round times across the view, and the step between them. */
export function ticks() {
  const least = Math.max(LEAST_GAP * nsPerPixel(), 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((each) => each * power >= least) ?? 10);
  const first = Math.ceil(state.view[0] / step);
  const length = Math.floor(state.view[1] / step) - first + 1;
  return { step, times: Array.from({ length }, (_, index) => (first + index) * step) };
}

export function paintRuler() {
  const context = freshContext(canvasById("ruler"), state.size[0], HEIGHT);
  const { step, times } = ticks();
  context.font = font();
  for (const time of times) {
    const x = Math.round(xOf(time));
    const text = exactly(time, step, state.view[1]);
    context.fillStyle = colour("line");
    context.fillRect(x, 5, 1, HEIGHT);
    context.fillStyle = colour("muted");
    if (x + context.measureText(text).width + 5 < state.size[0]) context.fillText(text, x + 5, 13);
  }
  paintSpan(context, HEIGHT);
  fill(byId("scale"), `${duration(state.view[1] - state.view[0])} in view`);
}
