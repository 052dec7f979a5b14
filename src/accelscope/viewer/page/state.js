// All that the page shows follows from this one object.

export const state = /** @type {State} */ ({ size: [0, 0], frame: null, lit: "", spot: null });

/** @type {[keys: (keyof State)[], react: () => unknown][]} */
const watchers = [];

/**
 * Calls a function now, and whenever one of these changes.
 * @param {(keyof State)[]} keys
 * @param {() => unknown} react
 */
export function watch(keys, react) {
  watchers.push([keys, react]);
  react();
}

/** @param {Partial<State>} changes */
export function update(changes) {
  const before = { ...state };
  Object.assign(state, changes);
  const changed = new Set(Object.keys(changes));
  const due = watchers.filter(([keys]) =>
    keys.some((key) => changed.has(key) && !same(before[key], state[key])),
  );
  for (const [, react] of due) react();
}

/**
 * @param {unknown} one
 * @param {unknown} other
 */
function same(one, other) {
  if (!Array.isArray(one) || !Array.isArray(other)) return one === other;
  return one.length === other.length && one.every((value, index) => value === other[index]);
}
