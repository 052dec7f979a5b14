// What to change. Each finding leads to its evidence.

import { byId, fill, make } from "./dom.js";
import { definitions, splitBar } from "./parts.js";
import { reveal } from "./rows.js";
import { select } from "./selection.js";
import { update } from "./state.js";
import { fit } from "./view.js";

/** @param {Summary} summary */
export function showFindings({ findings, notChecked, split }) {
  const none = split ? "No rule found anything to change." : "The rules need timed device work.";
  const title = `Not checked: ${notChecked.length} ${notChecked.length === 1 ? "rule" : "rules"}`;
  const unchecked = make("details", {}, make("summary", {}, title), definitions(notChecked));
  byId("light").hidden = !split;
  fill(byId("split"), split && splitBar(split));
  fill(
    byId("findings"),
    findings.length ? make("ol", {}, ...findings.map(item)) : make("p", {}, none),
    split && notChecked.length > 0 && unchecked,
  ).ariaBusy = "false";
}

/** @param {Finding} finding */
function item(finding) {
  const { summary, evidence, advice, where } = finding;
  const heading = make("button", { title: "Show it on the timeline" }, summary);
  // Someone who has just marked the advice means to copy it.
  const onclick = () => getSelection()?.isCollapsed !== false && showEvidence(finding);
  return make(
    "li",
    { onclick },
    heading,
    make("p", {}, evidence),
    where && make("p", {}, "At ", make("code", {}, where)),
    make("p", { className: "muted" }, advice),
  );
}

/** @param {Finding} finding */
function showEvidence({ span, spot }) {
  select(spot);
  if (spot) reveal(spot);
  update({ span });
  fit(span, spot ? 1.5 : 0.05);
  byId("timeline").scrollIntoView({ block: "nearest" });
}
