// The sortable tables.

import { askInTurn } from "./api.js";
import { byId, choices, make, refill, styled } from "./dom.js";
import { bandwidth, count, duration, heading, percent, size } from "./format.js";
import { searchFor } from "./search.js";
import { state, update, watch } from "./state.js";

const FIRST_ROWS = 15;
const MOST_ROWS = 2000;
const IDS = ["rank", "pid", "device", "step"];
const holder = byId("table");

/** @param {Summary["tabs"]} tabs */
export function startTables(tabs) {
  if (!tabs.length) return;
  byId("tables").hidden = false;
  watch(["table", "sort"], () => {
    const [name] = tabs.find(([each]) => each === state.table) ?? tabs[0];
    choices(byId("tabs"), tabs, name, (table) => update({ table, sort: "" }));
    return show(name, FIRST_ROWS);
  });
}

/**
 * @param {string} name
 * @param {number} rows
 */
async function show(name, rows) {
  const { table, sort } = state;
  const wanted = { name, rows, sort: sort.replace(/^-/, ""), descending: +sort.startsWith("-") };
  holder.ariaBusy = "true";
  /** @type {Table | null} */
  const found = await askInTurn(
    "table",
    wanted,
    () => state.table === table && state.sort === sort,
  );
  if (!found) return;
  const { columns } = found;
  const lines = found.rows.map((row) => make("tr", {}, ...columns.map((each) => cell(each, row))));
  const head = make("thead", {}, make("tr", {}, ...columns.map(header)));
  const onclick = () => show(name, Math.min(rows * 4, MOST_ROWS));
  const more = make("button", { value: "more", disabled: rows >= MOST_ROWS, onclick });
  more.append(`Show more (${count(lines.length)} of ${count(found.count)})`);
  refill(
    holder,
    make("table", {}, head, make("tbody", {}, ...lines)),
    !found.count && make("p", { className: "muted" }, "This table has no rows."),
    lines.length < found.count && more,
  );
  holder.ariaBusy = "false";
}

/** @param {Table["columns"][0]} column */
function header({ name, isText }) {
  if (name === "histogram") return make("th", { className: "text" }, "durations");
  const [first, second] = isText ? [name, `-${name}`] : [`-${name}`, name];
  const onclick = () => update({ sort: state.sort === first ? second : first });
  const ariaSort = { [name]: "ascending", [`-${name}`]: "descending" }[state.sort] ?? null;
  const button = make("button", { className: "plain", value: name, onclick }, heading(name));
  return make("th", { className: isText ? "text" : "", ariaSort }, button);
}

/**
 * @param {Table["columns"][0]} column
 * @param {Record<string, any>} row
 */
function cell({ name, isText }, row) {
  const value = row[name];
  if (value === null) return make("td");
  if (name === "histogram") return make("td", {}, histogram(value));
  if (name === "name") {
    const properties = { className: "plain name", title: value, onclick: () => searchFor(value) };
    return make("td", { className: "text wide" }, make("button", properties, row.label));
  }
  if (isText) return make("td", { className: "text", title: value }, value);
  const bar = name === "share" && styled(make("i"), { width: percent(value) });
  const gauge = bar && make("span", { className: "gauge" }, bar);
  return make("td", {}, figure(name, value), gauge);
}

/**
 * @param {string} name
 * @param {number} value
 */
function figure(name, value) {
  if (name.endsWith("_ns")) return duration(value);
  if (name.endsWith("bytes")) return size(value);
  if (name.endsWith("bytes_per_s")) return bandwidth(value);
  if (name.endsWith("share")) return percent(value);
  return IDS.includes(name) ? String(value) : count(value);
}

/** @param {Histogram} histogram */
function histogram({ low, high, counts }) {
  const most = Math.max(...counts);
  const bars = counts.map((n) =>
    styled(make("i"), { height: n ? percent(Math.max(n / most, 0.1)) : "0" }),
  );
  const title = `From ${duration(low)} to ${duration(high)}, on a logarithmic scale`;
  return make("span", { className: "histogram", role: "img", title }, ...bars);
}
