// The keyboard, and the buttons that do the same.

import { byId } from "./dom.js";
import { togglePath } from "./path.js";
import { scrollTo } from "./rows.js";
import { fitSelection, moveSelection, select } from "./selection.js";
import { state, update } from "./state.js";
import { totalView } from "./totals.js";
import { pan, wholeView, zoom } from "./view.js";

/** @typedef {Record<string, (() => unknown) | undefined>} Actions */

/** By place on the keyboard, so that they are WASD's shape in any layout. @type {Actions} */
const BY_PLACE = {
  KeyW: () => zoom(1 / 1.5),
  KeyS: () => zoom(1.5),
  KeyA: () => pan(-state.size[0] / 8),
  KeyD: () => pan(state.size[0] / 8),
};

/** @type {Actions} */
const BY_LETTER = {
  0: () => update({ view: wholeView() }),
  f: fitSelection,
  t: totalView,
  c: togglePath,
  "/": () => byId("search").focus(),
  escape: () => select(null),
};

/** @type {Actions} */
const ON_CANVAS = {
  ArrowLeft: () => moveSelection(-1, 0),
  ArrowRight: () => moveSelection(1, 0),
  ArrowUp: () => moveSelection(0, -1),
  ArrowDown: () => moveSelection(0, 1),
  PageUp: () => scrollTo(state.top - state.size[1] * 0.8),
  PageDown: () => scrollTo(state.top + state.size[1] * 0.8),
};

export function followKeys() {
  addEventListener("keydown", (press) => {
    const { target, key, code } = press;
    if (press.ctrlKey || press.metaKey || press.altKey || target === byId("search")) return;
    const local = target === byId("tracks") ? ON_CANVAS[key] : undefined;
    const action = local ?? BY_PLACE[code] ?? BY_LETTER[key.toLowerCase()];
    if (!action) return;
    press.preventDefault();
    action();
  });
  byId("zoom-in").onclick = () => zoom(1 / 2);
  byId("zoom-out").onclick = () => zoom(2);
  byId("whole").onclick = () => update({ view: wholeView() });
  byId("light").onclick = togglePath;
}
