// Zooming a scatter by a pinch, and a map or a timeline by the wheel too.
/** @import { Point, Zoom } from "./messages.js" */
/** @import { Plot } from "./plot.js" */

const WHEEL_PX_TO_DOUBLE = 300;
const LINE_PX = 33; // Firefox counts a wheel's turn in lines
const TRACKPAD_GAIN = 3; // a pinch on a trackpad comes as a wheel with the control key, in small steps
const MAP_WIDTHS = [1e-5, 720]; // from about a metre to two worlds, in degrees

/**
 * The window after a step of zoom. `from` and `to` are shares of its width and height, from the top left.
 * @type {(window: Zoom, factor: number, from: Point, to: Point, isMap: boolean) => Zoom}
 */
export function magnified([left, right, bottom, top], factor, from, to, isMap) {
  const [width, height] = [right - left, top - bottom];
  const [narrowest, widest] = isMap ? MAP_WIDTHS : [1e-12 * Math.abs(left), Infinity];
  const scale = Math.min(Math.max(1 / factor, Math.min(narrowest / width, 1)), Math.max(widest / width, 1));
  const [x, y] = [left + width * (from[0] - to[0] * scale), top - height * (from[1] - to[1] * scale)];
  return [x, x + width * scale, y - height * scale, y];
}

/** @param {Plot} plot */
export function zoomByWheelAndPinch(plot) {
  const wheel = (/** @type {WheelEvent} */ event) => {
    const at = (plot.isMap() || plot.isTimeline()) && plot.pixel(event);
    if (!at) return;
    event.preventDefault();
    const turn = event.deltaY * (event.deltaMode ? LINE_PX : 1) * (event.ctrlKey ? TRACKPAD_GAIN : 1);
    const sideways = plot.isTimeline() ? event.deltaX : 0;
    plot.magnify(2 ** (-turn / WHEEL_PX_TO_DOUBLE), at, [at[0] - sideways, at[1]]);
  };
  plot.element.addEventListener("wheel", wheel, { passive: false });

  /** @type {{middle: Point, spread: number} | null} */
  let last = null;
  const touch = (/** @type {TouchEvent} */ event) => {
    // Plotly would keep a finger from scrolling the page. It gets one only to turn a 3-D scatter.
    if (!plot.isSolid()) event.stopPropagation();
    const [a, b] = event.touches;
    if (!b || !(plot.canZoom() || plot.isSolid())) return void (last = null);
    if (event.cancelable) event.preventDefault();
    event.stopPropagation();
    const between = { clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 };
    const middle = plot.pixel(between, true) ?? [0, 0];
    const spread = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
    if (last && event.type === "touchmove") plot.magnify(spread / last.spread, last.middle, middle);
    last = { middle, spread };
  };
  for (const type of /** @type {const} */ (["touchstart", "touchmove", "touchend", "touchcancel"])) {
    plot.element.addEventListener(type, touch, { capture: true, passive: false });
  }
}
