// The tracks' names. Only those near the screen are in the page.

import { byId, make, muted, refill, styled } from "./dom.js";
import { amount, size } from "./format.js";
import { canFold, toggle, visibleBands } from "./rows.js";
import { watch } from "./state.js";

// Enough beyond the edges for Tab to reach the next one, which then scrolls into sight.
const MARGIN = 100;

export function startLabels() {
  watch(["top", "size", "nodes", "toggled"], () => {
    refill(byId("labels"), ...visibleBands(MARGIN).map(label));
  });
}

/**
 * @param {TrackNode} node
 * @param {number} value
 */
export const reading = (node, value) => (node.unit === "bytes" ? size(value) : amount(value));

/** @param {Band} band */
function label({ node, folded, top, height }) {
  const title = make("span", { className: "name", title: node.title }, node.title);
  const heading = canFold(node)
    ? make(
        "button",
        { value: `${node.id}`, ariaExpanded: `${!folded}`, onclick: () => toggle(node.id) },
        title,
      )
    : make("div", {}, title, node.extent && muted(`up to ${reading(node, node.extent[1])}`));
  return styled(make("div", { className: `label ${node.shape}` }, heading), {
    top: `${top}px`,
    height: `${height}px`,
    paddingLeft: `calc(4px + ${node.depth} * var(--indent))`,
  });
}
