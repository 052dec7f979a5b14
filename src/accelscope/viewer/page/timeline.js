// The canvas: keeps a frame of what is on screen, and paints it.

import { ask, coalesced } from "./api.js";
import { byId, canvasById, freshContext } from "./dom.js";
import { paintPath, paintSelection, paintSpan, paintUnrecorded } from "./overlays.js";
import { colour, font, onSchemeChange } from "./palette.js";
import { LANE, scrollTo, totalHeight, visibleBands, visibleRows } from "./rows.js";
import { paintRuler, ticks } from "./ruler.js";
import { state, update, watch } from "./state.js";
import { paintStrip } from "./strips.js";
import { xOf } from "./view.js";

const canvas = canvasById("tracks");
const scroller = byId("scroller");
let isPaintDue = false;
// The request that the frame answers.
let answered = "";

export function startTimeline() {
  const measure = () => {
    const width = scroller.clientWidth - byId("labels").offsetWidth;
    update({ size: [Math.max(width, 1), scroller.clientHeight] });
  };
  watch(["nodes", "toggled"], () => {
    scroller.style.setProperty("--content", `${totalHeight()}px`);
    measure();
  });
  // Folding may leave less to scroll through.
  watch(["toggled"], () => state.frame && scrollTo(state.top));
  new ResizeObserver(measure).observe(scroller);
  watch(["top", "nodes"], () => (scroller.scrollTop = state.top));
  scroller.addEventListener("scroll", () => scrollTo(scroller.scrollTop));

  /** @type {(keyof State)[]} */
  const framing = ["view", "top", "size", "nodes", "toggled", "search", "lit"];
  watch(framing, () => (canvas.ariaBusy = "true"));
  watch(framing, coalesced(fetchFrame));
  watch([...framing, "frame", "spot", "arrows", "span"], paintSoon);
  onSchemeChange(paintSoon);
}

function request() {
  const rows = visibleRows(2 * LANE).map((row) => row.key);
  const [begin, finish] = state.view;
  const { search, lit } = state;
  return { begin, finish, width: state.size[0], rows: rows.join(), search, path: lit };
}

async function fetchFrame() {
  const wanted = request();
  if (JSON.stringify(wanted) === answered) return;
  const answer = await ask("frame", wanted);
  answered = JSON.stringify(wanted);
  update({ frame: { ...answer, view: [wanted.begin, wanted.finish], width: wanted.width } });
}

function paintSoon() {
  if (!isPaintDue) requestAnimationFrame(paint);
  isPaintDue = true;
}

function paint() {
  isPaintDue = false;
  const [width, height] = state.size;
  const context = freshContext(canvas, width, height);
  const bands = visibleBands();
  const isHeading = (/** @type {Band} */ band) => band.node.shape === "group" && !band.folded;
  context.fillStyle = colour("band");
  for (const time of ticks().times) context.fillRect(Math.round(xOf(time)), 0, 1, height);
  for (const band of bands) {
    const y = band.top - state.top;
    context.fillStyle = colour("band");
    if (isHeading(band)) context.fillRect(0, y, width, band.height);
    else paintUnrecorded(context, band);
    context.fillStyle = colour("line");
    context.fillRect(0, y + band.height - 1, width, 1);
  }
  context.font = font();
  const { frame } = state;
  if (frame) {
    for (const row of visibleRows()) paintStrip(context, row, frame);
    for (const band of state.lit ? bands : [])
      if (!isHeading(band)) paintPath(context, band, frame);
  }
  paintSpan(context, height);
  paintSelection(context);
  paintRuler();
  canvas.ariaBusy = String(JSON.stringify(request()) !== answered);
}
