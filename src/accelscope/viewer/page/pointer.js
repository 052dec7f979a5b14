// The wheel, dragging and clicking on the timeline.

import { byId } from "./dom.js";
import { clamp } from "./format.js";
import { rowAt, scrollTo, toggle } from "./rows.js";
import { fitSelection, select, spotNear } from "./selection.js";
import { state, update } from "./state.js";
import { hideTip, showTip } from "./tip.js";
import { limited, nsPerPixel, pan, timeAt, zoom } from "./view.js";

// In pixels: how far a click may wander, and how far from an event it may land.
const SLIP = 4;
const REACH = 4;
const PIXELS_A_LINE = 32;

export function followPointer() {
  const [tracks, ruler, totalling] = ["tracks", "ruler", "totalling"].map(byId);
  const isTotalling = () => totalling.ariaPressed === "true";
  totalling.onclick = () => (totalling.ariaPressed = String(!isTotalling()));
  for (const canvas of [tracks, ruler]) {
    canvas.addEventListener("wheel", turnWheel, { passive: false });
    canvas.onpointerdown = (down) => {
      if (down.button === 0) drag(canvas, down, canvas === ruler || down.shiftKey || isTotalling());
    };
  }
  tracks.addEventListener("pointermove", (move) => (move.buttons ? hideTip() : showTip(move)));
  tracks.onpointerleave = hideTip;
  tracks.ondblclick = fitSelection;
}

/** @param {WheelEvent} wheel */
function turnWheel(wheel) {
  wheel.preventDefault();
  hideTip();
  const unit = wheel.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_A_LINE;
  const [across, down] = [wheel.deltaX * unit, wheel.deltaY * unit];
  if (wheel.shiftKey || Math.abs(across) > Math.abs(down)) return pan(across || down);
  // A pinch comes as small turns with Ctrl.
  const turn = clamp(down * (wheel.ctrlKey ? 4 : 1), -300, 300);
  zoom(2 ** (turn / 200), timeAt(wheel.offsetX));
}

/**
 * @param {HTMLElement} canvas
 * @param {PointerEvent} down
 * @param {boolean} totals Whether it marks a span, or else moves the view.
 */
function drag(canvas, down, totals) {
  const { view, top } = state;
  const anchor = Math.round(timeAt(down.offsetX));
  let hasMoved = false;
  canvas.setPointerCapture(down.pointerId);
  canvas.onpointermove = (move) => {
    const [across, downwards] = [move.clientX - down.clientX, move.clientY - down.clientY];
    hasMoved ||= Math.hypot(across, downwards) > SLIP;
    if (!hasMoved) return;
    const shift = Math.round(across * nsPerPixel());
    if (!totals) {
      update({ view: limited([view[0] - shift, view[1] - shift]) });
      scrollTo(top - downwards);
    } else if (shift) {
      update({ event: null, span: [anchor + Math.min(shift, 0), anchor + Math.max(shift, 0)] });
    }
  };
  canvas.onpointerup = () => {
    if (hasMoved) return;
    if (canvas.id === "ruler") update({ span: null });
    else return click(down);
  };
  canvas.onlostpointercapture = () => (canvas.onpointermove = canvas.onpointerup = null);
}

/** @param {PointerEvent} pointer */
async function click({ offsetX, offsetY }) {
  const row = rowAt(offsetY);
  if (row?.band.folded) return toggle(row.band.node.id);
  select(row ? await spotNear(row, offsetX, REACH) : null);
}
