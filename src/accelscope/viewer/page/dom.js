// Making elements. Text only ever enters the page as text nodes, so no name can act as markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 */
export function make(tag, properties = {}, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

/**
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child != null && child !== false));
  return parent;
}

/**
 * @template {HTMLElement} Styled
 * @param {Styled} element
 * @param {Partial<CSSStyleDeclaration>} style
 */
export function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const canvasById = (id) => /** @type {HTMLCanvasElement} */ (byId(id));

/** @param {string} text */
export const muted = (text) => make("span", { className: "muted" }, text);

/** @param {string} category */
export function swatch(category) {
  return styled(make("i", { className: "swatch" }), { background: `var(--${category})` });
}

/**
 * Refills an element, and leaves the keyboard on the button that has the same `value` as before.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function refill(parent, ...children) {
  const buttons = () => [...parent.querySelectorAll("button")];
  const value = buttons().find((button) => button === document.activeElement)?.value;
  fill(parent, ...children);
  if (!value) return;
  const successor = buttons().find((button) => button.value === value);
  successor?.focus({ preventScroll: true });
}

/**
 * Buttons of which one is pressed.
 * @param {HTMLElement} parent
 * @param {[value: string, title: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function choices(parent, options, chosen, choose) {
  const buttons = options.map(([value, title]) => {
    const ariaPressed = String(value === chosen);
    return make("button", { value, ariaPressed, onclick: () => choose(value) }, title);
  });
  refill(parent, ...buttons);
}

/**
 * Clears a canvas, at this size in CSS pixels and the screen's own resolution.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshContext(canvas, width, height) {
  const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
    styled(canvas, { width: `${width}px`, height: `${height}px` });
  }
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.imageSmoothingEnabled = false;
  context.textBaseline = "middle";
  return context;
}
