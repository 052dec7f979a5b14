// The side panel's totals of a span.

import { ask, coalesced } from "./api.js";
import { byId, fill, make, muted } from "./dom.js";
import { count, counted, duration, exactly } from "./format.js";
import { line, splitBar, titled } from "./parts.js";
import { state, update, watch } from "./state.js";

const panel = byId("totals");

export function startTotals() {
  watch(["span"], () => {
    panel.hidden ||= !state.span;
    panel.ariaBusy = String(state.span !== null);
  });
  watch(["span"], coalesced(show));
}

export function totalView() {
  const [begin, finish] = [
    Math.max(state.view[0], 0),
    Math.min(state.view[1], state.about.extent + 1),
  ];
  if (begin < finish) update({ event: null, span: [begin, finish] });
}

async function show() {
  const { span } = state;
  if (!span) return;
  const [begin, finish] = span;
  /** @type {Totals} */
  const { events, devices, device, host } = await ask("totals", { begin, finish });
  fill(
    panel,
    make("h3", {}, `${duration(finish - begin)} with ${counted(events, "event")}`),
    make("p", { className: "muted" }, `From ${exactly(begin)} to ${exactly(finish)}`),
    ...devices.map(splitBar),
    titled("Device work", listed(device)),
    titled("On the host", listed(host)),
  ).hidden = !state.span;
  panel.ariaBusy = String(state.span !== null && state.span !== span);
}

/** @param {Named} named */
function listed({ rows, more }) {
  const lines = rows.map((row) =>
    line(row.category, row.name, `${count(row.count)}×`, duration(row.total_ns)),
  );
  return make(
    "div",
    { className: "lines" },
    ...lines,
    more > 0 && muted(`and ${count(more)} more`),
  );
}
