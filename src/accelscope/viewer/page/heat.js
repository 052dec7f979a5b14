// The heat map of ranks by steps.

import { askInTurn } from "./api.js";
import { byId, canvasById, choices, fill, freshContext, make } from "./dom.js";
import { clamp, duration, heading } from "./format.js";
import { blend, colour, font, onSchemeChange } from "./palette.js";
import { revealRank } from "./rows.js";
import { state, update, watch } from "./state.js";
import { fit } from "./view.js";

const [LEFT, TOP] = [96, 20];
/** @type {Record<string, Span | undefined>} */
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const canvas = canvasById("cells");

/** @type {Heat} */
let heat = { measures: [], measure: "", rows: [], columns: [], cells: [] };
let [cellWidth, cellHeight] = [1, 1];
let cursor = [-1, -1];

export function startHeat() {
  watch(["measure"], async () => {
    const { measure } = state;
    heat = (await askInTurn("heat", { measure }, () => state.measure === measure)) ?? heat;
    byId("heat").hidden = heat.cells.length < 2;
    /** @type {[string, string][]} */
    const options = heat.measures.map((name) => [name, heading(name)]);
    choices(byId("measures"), options, heat.measure, (name) => update({ measure: name }));
    paint();
    point(cursor[0], cursor[1]);
  });
  watch(["size"], paint);
  onSchemeChange(paint);
  const pointAt = (/** @type {MouseEvent} */ { offsetX, offsetY }) =>
    point(Math.floor((offsetY - TOP) / cellHeight), Math.floor((offsetX - LEFT) / cellWidth));
  canvas.onpointermove = pointAt;
  canvas.onclick = (click) => showStep(pointAt(click));
  canvas.onkeydown = (press) => {
    if (press.key === "Enter") showStep(point(cursor[0], cursor[1]));
    const move = MOVES[press.key];
    if (!move) return;
    press.preventDefault();
    const row = clamp(cursor[0] + move[0], 0, heat.rows.length - 1);
    point(row, clamp(cursor[1] + move[1], 0, heat.columns.length - 1));
  };
}

/**
 * Moves the cursor, and says what is under it.
 * @param {number} row
 * @param {number} column
 */
function point(row, column) {
  cursor = [row, column];
  const cell = heat.cells.find((each) => each[0] === row && each[1] === column);
  const value = cell && `${heading(heat.measure)} ${duration(cell[3])}`;
  const words = cell && `${heat.rows[row].title}, step ${cell[2]}: ${value}`;
  fill(byId("cell"), words ?? "Click a cell to see that step on the timeline.");
  const mark = byId("cursor");
  mark.hidden = !cell;
  mark.style.translate = `${LEFT + column * cellWidth}px ${TOP + row * cellHeight}px`;
  Object.assign(mark.style, { width: `${cellWidth}px`, height: `${cellHeight}px` });
  if (document.activeElement === canvas) mark.scrollIntoView({ block: "nearest" });
  return cell;
}

/** @param {Cell | undefined} cell */
function showStep(cell) {
  if (!cell) return;
  const [row, , step, , begin, length] = cell;
  fit([begin, begin + length]);
  revealRank(heat.rows[row].rank);
  update({ event: null, span: [begin, begin + length], path: state.path && `${step}` });
  byId("timeline").scrollIntoView({ block: "nearest" });
  byId("tracks").focus({ preventScroll: true });
}

/**
 * One long first step must not wash out the rest, nor must noise look like a difference.
 * @param {Float64Array} ordered
 */
function extent(ordered) {
  const usual = ordered[Math.ceil(0.9 * (ordered.length - 1))];
  const high = Math.min(ordered[ordered.length - 1], 3 * usual || Infinity);
  return [Math.min(ordered[0], 0.8 * high), high];
}

function paint() {
  const { rows, columns, cells } = heat;
  if (byId("heat").hidden) return;
  const width = /** @type {HTMLElement} */ (canvas.parentElement).clientWidth;
  cellWidth = Math.min((width - LEFT) / columns.length, 110);
  cellHeight = clamp(Math.floor(420 / rows.length), 1, 24);
  const context = freshContext(canvas, width, TOP + rows.length * cellHeight);
  const [low, high] = extent(Float64Array.from(cells, (cell) => cell[3]).sort());
  const shades = Array.from({ length: 65 }, (_, index) => blend("low", "high", index / 64));
  const gap = Math.min(cellWidth, cellHeight) > 6 ? 1 : 0;
  context.font = font();
  for (const [row, column, , value] of cells) {
    const shade = clamp(Math.round((64 * (value - low)) / (high - low || 1)), 0, 64);
    const [x, right] = [column, column + 1].map((each) => Math.round(LEFT + each * cellWidth));
    const y = TOP + row * cellHeight;
    context.fillStyle = shades[shade];
    context.fillRect(x, y, right - x - gap, cellHeight - gap);
    context.fillStyle = colour(shade > 34 ? "panel" : "text");
    if (cellWidth > 60 && cellHeight > 15)
      context.fillText(duration(value), x + 6, y + cellHeight / 2);
  }
  context.fillStyle = colour("muted");
  for (let row = 0; row < rows.length; row += Math.ceil(15 / cellHeight)) {
    context.fillText(rows[row].title, 0, TOP + (row + 0.5) * cellHeight, LEFT - 6);
  }
  for (let column = 0; column < columns.length; column += Math.ceil(76 / cellWidth)) {
    context.fillText(`step ${columns[column]}`, LEFT + column * cellWidth, TOP / 2);
  }
  const most = `${duration(high)}${cells.some((cell) => cell[3] > high) ? " or more" : ""}`;
  fill(byId("heat-scale"), duration(low), make("i", { className: "scale" }), most);
}
