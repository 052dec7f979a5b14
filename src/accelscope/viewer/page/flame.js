// The flame graph of device time, hanging from its roots.

import { askInTurn } from "./api.js";
import { byId, make, refill, styled } from "./dom.js";
import { counted, duration, percent } from "./format.js";
import { state, update, watch } from "./state.js";

const ROW = 20;

export function startFlame() {
  watch(["flame"], async () => {
    const focus = state.flame;
    /** @type {Flame | null} */
    const flame = await askInTurn("flame", { focus: focus ?? -1 }, () => state.flame === focus);
    if (flame) show(flame);
  });
}

/** @param {Flame} flame */
function show({ nodes, width, whole }) {
  byId("flame").hidden = !nodes.length;
  const launched = nodes.reduce((sum, node) => sum + (node.depth ? 0 : node.launched), 0);
  const root = { node: -1, depth: -1, name: "All device work", category: "other", offset: 0 };
  const boxes = [{ ...root, launched, total_ns: whole }, ...nodes].map((node) => {
    const figures = `${duration(node.total_ns)}, ${percent(node.total_ns / whole)}`;
    const work = node.depth < 0 ? "" : `, ${counted(node.launched, "piece")} of work`;
    const share = Math.min(node.total_ns / width, 1);
    const properties = {
      value: `${node.node}`,
      title: `${node.name}\n${figures}${work}`,
      // Tab would never get past the slivers. They widen with their parent.
      tabIndex: share < 0.03 ? -1 : 0,
      onclick: () => update({ flame: node.node < 0 ? null : node.node }),
    };
    return styled(make("button", properties, share > 0.015 && `${node.name} (${figures})`), {
      top: `${(node.depth + 1) * ROW}px`,
      left: percent(node.offset / width, 4),
      width: percent(share, 4),
      background: `var(--${node.category})`,
    });
  });
  const depth = Math.max(...nodes.map((node) => node.depth), 0) + 2;
  refill(styled(byId("flames"), { height: `${depth * ROW}px` }), ...boxes);
}
