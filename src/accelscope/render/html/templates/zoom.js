// Zooms each timeline and draws its ruler. The page reads well without this.

const DEEPEST = 512;
const PIXELS_PER_TICK = 80;
const UNITS = ["ns", "us", "ms", "s"];
/** @type {Record<string, number>} */
const FACTORS = { w: 2, "+": 2, "=": 2, s: 0.5, "-": 0.5, 0: 0 };
/** @type {Record<string, number>} */
const MOVES = { a: -0.2, d: 0.2 };

/** @param {HTMLElement} timeline */
function enliven(timeline) {
  const find = (/** @type {string} */ name) => /** @type {HTMLElement} */ (timeline.querySelector(name));
  const [frame, ruler, buttons] = [".window", ".ruler", ".zoom"].map(find);
  const length = Number(timeline.dataset.ns);
  const shownWidth = () => frame.clientWidth - find(".title").offsetWidth;
  let zoom = 1;

  function drawRuler() {
    const perPixel = length / Math.max(ruler.offsetWidth, 1);
    const least = Math.max(perPixel * PIXELS_PER_TICK, 1);
    const power = Math.floor(Math.log10(least));
    const step = 10 ** power * ([1, 2, 5].find((times) => times * 10 ** power >= least) ?? 10);
    const unit = Math.min(Math.floor(Math.log10(length) / 3), UNITS.length - 1);
    const last = Math.min((frame.scrollLeft + shownWidth()) * perPixel, length - least / 2);
    ruler.replaceChildren();
    for (let ns = Math.floor((frame.scrollLeft * perPixel) / step) * step; ns < last; ns += step) {
      const tick = ruler.appendChild(document.createElement("span"));
      tick.style.left = `${(100 * ns) / length}%`;
      tick.textContent = `${ns / 1000 ** unit} ${UNITS[unit]}`;
    }
  }

  /** Keeps the time at `x` pixels into the lanes where it is. */
  function zoomBy(/** @type {number} */ factor, x = Math.min(shownWidth(), ruler.offsetWidth) / 2) {
    const share = (frame.scrollLeft + x) / ruler.offsetWidth;
    zoom = Math.min(Math.max(zoom * factor, 1), DEEPEST);
    timeline.style.setProperty("--zoom", String(zoom));
    frame.scrollLeft = share * ruler.offsetWidth - x;
    drawRuler();
  }

  timeline.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in FACTORS) zoomBy(FACTORS[key]);
    if (key in MOVES) frame.scrollLeft += MOVES[key] * shownWidth();
  });
  frame.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const x = event.clientX - find(".title").getBoundingClientRect().right;
    zoomBy(2 ** (-event.deltaY / 150), Math.max(x, 0));
  });
  for (const button of buttons.querySelectorAll("button")) {
    button.addEventListener("click", () => zoomBy(FACTORS[button.value]));
  }
  frame.addEventListener("scroll", drawRuler);
  new ResizeObserver(drawRuler).observe(frame);
  buttons.hidden = false;
}

for (const timeline of document.querySelectorAll(".timeline")) {
  enliven(/** @type {HTMLElement} */ (timeline));
}
