// Finding events by name.

import { ask, coalesced } from "./api.js";
import { byId, fill } from "./dom.js";
import { count } from "./format.js";
import { goTo } from "./selection.js";
import { state, update, watch } from "./state.js";

const input = /** @type {HTMLInputElement} */ (byId("search"));
// Each search looks at every event, so it waits for a pause in typing.
const PAUSE_MS = 200;
let lastJump = Promise.resolve();
// The count alone must not replace a place among the matches, if its answer comes later.
let showsPlace = false;

export function startSearch() {
  let timer = 0;
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => update({ search: input.value }), PAUSE_MS);
  };
  input.onkeydown = ({ key, shiftKey }) => {
    if (key === "Enter") jump(shiftKey);
    if (key !== "Escape") return;
    input.value = "";
    update({ search: "" });
    byId("tracks").focus();
  };
  byId("next").onclick = () => jump(false);
  byId("previous").onclick = () => jump(true);
  watch(["search"], () => {
    input.value = state.search;
    showsPlace = false;
  });
  watch(["search"], coalesced(showCount));
}

async function showCount() {
  const found = state.search ? await ask("matches", { text: state.search }) : null;
  const text = found === 1 ? "1 match" : `${found ? count(found) : "No"} matches`;
  if (!showsPlace) fill(byId("matches"), found !== null && text);
}

/**
 * Goes to a match, from the selected event or else the edge of the view.
 * @param {boolean} backwards
 */
function jump(backwards) {
  update({ search: input.value });
  const go = async () => {
    if (!state.search) return;
    const from = { time: state.view[backwards ? 1 : 0], event: state.event ?? -1 };
    const found = await ask("search", { text: state.search, ...from, backwards: +backwards });
    if (!found) return;
    goTo(found.spot);
    showsPlace = true;
    fill(byId("matches"), `${count(found.index + 1)} of ${count(found.count)}`);
  };
  lastJump = lastJump.then(go, go);
}

/**
 * Shows the events with this name on the timeline.
 * @param {string} name
 */
export function searchFor(name) {
  update({ search: name, event: null });
  byId("timeline").scrollIntoView({ block: "nearest" });
  input.focus({ preventScroll: true });
  jump(false);
}
