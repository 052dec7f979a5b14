// Numbers with their units, written as the reports write them.

export const NEVER_ENDED = "never ended";
const TIME_UNITS = ["ns", "us", "ms", "s"];

/**
 * @param {number} step
 * @param {string[]} units
 */
function scaled(step, units) {
  return (/** @type {number} */ value) => {
    let unit = 0;
    for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= step;
    const digits = Math.abs(value) < 999.5 ? Number(value.toPrecision(3)) : Math.round(value);
    return `${digits} ${units[unit]}`.trim();
  };
}

export const duration = scaled(1000, TIME_UNITS);
export const size = scaled(1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const bandwidth = scaled(1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]);
export const amount = scaled(1000, ["", "k", "M", "G", "T"]);

/** @param {number} share */
export const percent = (share, places = 1) => `${(share * 100).toFixed(places)}%`;

/** @param {number} value */
export const count = (value) => value.toLocaleString("en");

/**
 * @param {number} value
 * @param {string} noun
 */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/**
 * A time with every digit down to `precision`, in the unit that suits `magnitude`.
 * @param {number} ns
 */
export function exactly(ns, precision = 1, magnitude = ns) {
  const unit = Math.min(Math.floor(Math.log10(Math.max(Math.abs(magnitude), 1)) / 3), 3);
  const places = Math.max(3 * unit - Math.floor(Math.log10(precision)), 0);
  return `${(ns / 1000 ** unit).toFixed(places)} ${TIME_UNITS[unit]}`;
}

/**
 * A column's name as a heading.
 * @param {string} name
 */
export function heading(name) {
  return name
    .replace("bytes_per_s", "bandwidth")
    .replace(/_(ns|bytes)$/, "")
    .replaceAll("_", " ");
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.max(Math.min(value, high), low);
