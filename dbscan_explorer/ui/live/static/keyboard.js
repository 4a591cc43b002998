// The keyboard's cursor on a plot. It hovers, clicks and drags as the pointer does.
/** @import { Press } from "./gestures.js" */
/** @import { PlotSpec, Point } from "./messages.js" */
/** @import { Plot } from "./plot.js" */
import { announceChanges } from "./announcer.js";
import { make } from "./components.js";
import { press } from "./gestures.js";

const STEP_PX = 8; // less than the reach of a click, so that no point is stepped over
const STEPS_WITH_SHIFT = 5;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, number>} */
const ZOOMS = { "+": 2, "=": 2, "-": 0.5 };
const DRAG_NAMES = { stroke: "stroke", lasso: "lasso", span: "period", brush: "period" };

/** @type {(spec: PlotSpec, zooms: boolean) => string} */
function hintFor({ clicks, gesture, follows, stops }, zooms) {
  const sentences = [
    "Arrow keys move the cursor, faster with Shift.",
    (clicks || gesture === "stroke") && "Enter clicks.",
    (gesture || follows || zooms) && `Space starts and ends a ${gesture ? DRAG_NAMES[gesture] : "drag"}.`,
    stops.length && "Page Down and Page Up step through the clusters.",
    zooms && "+ and − zoom, and 0 shows everything.",
  ];
  return sentences.filter(Boolean).join(" ");
}

export class KeyboardCursor {
  /** @type {Point} As shares of the plotting area, from its top left. */
  position = [0.5, 0.5];
  /** @type {Press | null} */
  pressed = null;
  /** @type {number | null} An index into the plot's stops. */
  stop = null;

  /** @param {Plot} plot */
  constructor(plot) {
    this.plot = plot;
    // Screen readers leave the arrow keys to an application. No click focuses it, so keys still scroll after one.
    this.element = Object.assign(make("div", "panel-keys", plot.element), { tabIndex: 0, role: "application", ariaLabel: "Chart cursor" });
    this.mark = make("div", "panel-keys-mark", this.element);
    this.hint = make("div", "panel-keys-hint", this.element);
    this.element.onfocus = () => this.isReady() && this.moveTo(this.pixel);
    this.element.onblur = () => {
      this.release(false);
      plot.hover(null);
    };
    this.element.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.isReady() || !this.handle(event)) return;
      event.preventDefault();
      event.stopPropagation();
    };
  }

  /** @param {PlotSpec} spec */
  draw(spec) {
    this.element.hidden = !(spec.clicks || spec.gesture || spec.follows || this.plot.canZoom());
    this.element.style.inset = this.plot.cover.style.inset;
    const hint = hintFor(spec, this.plot.canZoom());
    // Set in CSS, so that the words are no part of the chart's own text.
    if (hint !== this.hint.dataset.text) this.element.ariaDescription = this.hint.dataset.text = hint;
  }

  isReady() {
    return Boolean(this.plot.graph._fullLayout?.xaxis);
  }

  get hasFocus() {
    return this.element.matches(":focus");
  }

  /** @returns {Point} */
  get pixel() {
    return [this.position[0] * this.element.clientWidth, this.position[1] * this.element.clientHeight];
  }

  /** @param {Point} pixel */
  moveTo([x, y]) {
    const share = (/** @type {number} */ value) => Math.min(Math.max(value, 0), 1);
    this.position = [share(x / this.element.clientWidth), share(y / this.element.clientHeight)];
    [this.mark.style.left, this.mark.style.top] = this.position.map((value) => `${100 * value}%`);
    this.hint.classList.toggle("above", this.position[1] > 0.7);
    this.pressed?.move(this.pixel);
    this.plot.hover(this.pressed ? null : this.pixel);
  }

  hold() {
    this.plot.hover(null);
    this.pressed = press(this.plot, this.pixel, "keyboard");
    this.mark.classList.add("held");
  }

  /** @param {boolean} finished */
  release(finished) {
    if (this.pressed && finished) announceChanges();
    this.pressed?.end(finished);
    this.pressed = null;
    this.mark.classList.remove("held");
  }

  /**
   * Whether the key means something here.
   * @param {KeyboardEvent} event
   */
  handle({ key, shiftKey, repeat }) {
    const { plot, pixel } = this;
    const { stops } = plot.spec;
    if (key in ARROWS) {
      const step = STEP_PX * (shiftKey ? STEPS_WITH_SHIFT : 1);
      this.moveTo([pixel[0] + step * ARROWS[key][0], pixel[1] + step * ARROWS[key][1]]);
    } else if (key === "Enter" || key === " ") {
      if (repeat) return true;
      const ends = key === "Enter" || this.pressed;
      if (!this.pressed) this.hold();
      if (ends) this.release(true);
    } else if (key === "Escape" && this.pressed) {
      this.release(false);
    } else if ((key === "PageDown" || key === "PageUp") && stops.length) {
      this.stop = (key === "PageDown" ? (this.stop ?? -1) + 1 : (this.stop || stops.length) - 1) % stops.length;
      this.moveTo(plot.pixelAt(stops[this.stop]));
    } else if (plot.canZoom() && (key in ZOOMS || key === "0")) {
      plot.hover(null);
      if (key === "0") plot.zoom(null);
      else plot.magnify(ZOOMS[key], pixel, pixel);
    } else return false;
    return true;
  }
}
