// Asking the server.

import { clocks } from "./clocks.js";
import { byId, fill } from "./dom.js";

/** @typedef {Record<string, string | number>} Parameters */

const GONE = "accelscope view has stopped. Start it again, and open the address that it prints.";

/** @type {Promise<unknown>} */
let lastInLine = Promise.resolve();

/**
 * @param {string} question
 * @param {Parameters} parameters
 * @returns {Promise<any>}
 */
export async function ask(question, parameters = {}) {
  const address = new URL(`../api/${question}`, import.meta.url);
  for (const [name, value] of Object.entries({ ...parameters, clocks })) {
    const text = typeof value === "number" ? BigInt(Math.round(value)).toString() : value;
    address.searchParams.set(name, text);
  }
  const response = await fetch(address).catch(() => null);
  if (!response || response.status === 403) throw new Error(GONE);
  if (!response.ok) throw new Error(await response.text());
  byId("problem").hidden ||= byId("problem").textContent === GONE;
  return response.json();
}

/**
 * For what may wait for an analysis. A browser has few connections, and panning needs one.
 * @param {string} question
 * @param {Parameters} parameters
 * @param {() => boolean} isWanted Asked before and after. If it is not, the answer is null.
 * @returns {Promise<any>}
 */
export async function askInTurn(question, parameters = {}, isWanted = () => true) {
  const turn = lastInLine.then(() => (isWanted() ? ask(question, parameters) : null));
  lastInLine = turn.catch(() => null);
  const answer = await turn;
  return isWanted() ? answer : null;
}

/**
 * Runs a task again after the run in progress, however often it was called meanwhile.
 * @param {() => Promise<void>} task
 */
export function coalesced(task) {
  let isRunning = false;
  let isDue = false;
  return async () => {
    isDue = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isDue) {
        isDue = false;
        await task();
      }
    } finally {
      isRunning = false;
    }
  };
}

/** Shows whatever fails at the top of the page. */
export function showProblems() {
  addEventListener("unhandledrejection", ({ reason }) => {
    const close = () => (byId("problem").hidden = true);
    Object.assign(fill(byId("problem"), String(reason?.message)), {
      hidden: false,
      onclick: close,
    });
  });
}

/** @param {string} base64 */
export function bytes(base64) {
  const text = atob(base64);
  const values = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) values[index] = text.charCodeAt(index);
  return values;
}
