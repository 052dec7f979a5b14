// The view is kept after the # of the address, so that it can be shared.

import { state, update, watch } from "./state.js";
import { limited, wholeView } from "./view.js";

/** @type {(keyof State)[]} */
const KEPT = ["view", "top", "toggled", "event", "span", "search", "path"];
KEPT.push("table", "sort", "flame", "measure");
// Browsers refuse more than a few changes of address a second.
const PAUSE_MS = 150;

/** @param {string} hash */
function parsed(hash) {
  const given = new URLSearchParams(hash.slice(1));
  const text = (/** @type {string} */ key) => given.get(key) ?? "";
  const numbers = (/** @type {string} */ key) =>
    text(key).split("_").map(parseFloat).filter(Number.isFinite);
  const span = (/** @type {string} */ key) => {
    const [begin, finish] = numbers(key);
    return begin < finish ? /** @type {Span} */ ([begin, finish]) : null;
  };
  const [event = -1] = numbers("event");
  return {
    view: limited(span("view") ?? wholeView()),
    top: numbers("top")[0] ?? 0,
    toggled: numbers("toggled"),
    event: event >= 0 && event < state.about.events ? event : null,
    span: span("span"),
    search: text("search"),
    path: /^(run|-?\d+)$/.test(text("path")) ? text("path") : "",
    table: text("table"),
    sort: text("sort"),
    flame: numbers("flame")[0] ?? null,
    measure: text("measure"),
  };
}

function write() {
  const usual = /** @type {Partial<State>} */ (parsed(""));
  const text = (/** @type {unknown} */ value) => [value].flat().join("_");
  const unusual = KEPT.filter((key) => text(state[key]) !== text(usual[key]));
  const hash = new URLSearchParams(unusual.map((key) => [key, text(state[key])])).toString();
  history.replaceState(null, "", `${location.search}${hash && "#"}${hash}`);
}

export function followAddress() {
  update(parsed(location.hash));
  addEventListener("hashchange", () => update(parsed(location.hash)));
  let timer = 0;
  watch(KEPT, () => {
    clearTimeout(timer);
    timer = setTimeout(write, PAUSE_MS);
  });
}
