// The style sheet's colours, for the canvases.

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
/** @type {Map<string, string>} */
const known = new Map();

/** @param {() => void} repaint */
export function onSchemeChange(repaint) {
  darkScheme.addEventListener("change", () => {
    known.clear();
    repaint();
  });
}

export const isDark = () => darkScheme.matches;

/** @param {string} name */
export function colour(name) {
  if (!known.has(name)) {
    known.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
  }
  return known.get(name) ?? "";
}

/**
 * Red, green and blue.
 * @param {string} name
 */
export function channels(name) {
  return [1, 3, 5].map((at) => parseInt(colour(name).slice(at, at + 2), 16));
}

/**
 * @param {string} from
 * @param {string} to
 * @param {number} share
 */
export function blend(from, to, share) {
  const goal = channels(to);
  const mixed = channels(from).map((value, at) => Math.round(value + (goal[at] - value) * share));
  return `rgb(${mixed})`;
}

export const font = () => `11px ${colour("font")}`;
