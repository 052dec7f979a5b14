// Ranks on one clock are another trace to the server, so a change loads the page anew.

import { byId } from "./dom.js";

/** "one", "own", or nothing if no one has chosen. */
export const clocks = new URLSearchParams(location.search).get("clocks") ?? "";

/** @param {string} choice */
function choose(choice) {
  const query = new URLSearchParams(location.search);
  query.set("clocks", choice);
  location.replace(`?${query}`);
}

/**
 * Changes to one clock at once, unless someone has begun to look around. Returns whether it did.
 * @param {boolean} clocksDisagree
 */
export function offerOneClock(clocksDisagree) {
  Object.assign(byId("clocks"), {
    hidden: !clocksDisagree && clocks !== "one",
    ariaPressed: String(clocks === "one"),
    onclick: () => choose(clocks === "one" ? "own" : "one"),
  });
  const changes = clocksDisagree && !clocks && !location.hash;
  if (changes) choose("one");
  return changes;
}
