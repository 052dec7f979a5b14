// Small pieces that several panels are made of.

import { make, muted, styled, swatch } from "./dom.js";
import { duration, percent } from "./format.js";

/** @type {Record<string, string>} */
const PART_NAMES = {
  communication: "exposed communication",
  copy: "exposed copies",
  unrecorded: "not recorded",
};

/**
 * A device's time as a bar, with each part in words as well as in colour.
 * @param {Split} split
 */
export function splitBar({ title, parts }) {
  const shown = Object.entries(parts).filter(([, ns]) => ns > 0);
  const whole = shown.reduce((sum, [, ns]) => sum + ns, 0);
  const pieces = shown.map(([name, ns]) =>
    styled(make("i"), { width: percent(ns / whole, 3), background: `var(--${name})` }),
  );
  const words = shown.map(([name, ns]) =>
    make(
      "li",
      { title: duration(ns) },
      swatch(name),
      `${PART_NAMES[name] ?? name} ${percent(ns / whole)}`,
    ),
  );
  return make(
    "div",
    { className: "split" },
    muted(title),
    make("div", { className: "pieces" }, ...pieces),
    make("ul", { className: "legend" }, ...words),
  );
}

/** @param {[string, string][]} pairs */
export function definitions(pairs) {
  const items = pairs.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]);
  return make("dl", {}, ...items);
}

/**
 * A heading and what follows it, or nothing if nothing does.
 * @param {string} title
 * @param {HTMLElement | null} content
 */
export const titled = (title, content) =>
  content?.hasChildNodes() ? make("div", {}, make("h4", {}, title), content) : null;

/**
 * A line of a list: a name that may be cut short, and figures that may not.
 * @param {string | null} category
 * @param {string} name
 * @param {string[]} figures
 */
export function line(category, name, ...figures) {
  const words = make("span", { className: "name", title: name }, name);
  const numbers = figures.map((text) => make("span", { className: "figure" }, text));
  return make("span", { className: "line" }, category && swatch(category), words, ...numbers);
}
