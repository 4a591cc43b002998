// What a press and a drag do on a plot, whether a mouse, a finger or the keyboard's cursor makes them.
/** @import { Point } from "./messages.js" */
/** @import { Plot } from "./plot.js" */
import { Slider } from "./components.js";

// How far a press may move and still be a click.
export const SLACK_PX = { mouse: 4, touch: 10, keyboard: 0 };

/** @typedef {keyof typeof SLACK_PX} Device */
/** @typedef {{move: (pixel: Point) => unknown, end?: (finished: boolean) => unknown}} Drag */
/** @typedef {{move: (pixel: Point) => void, end: (finished: boolean) => void}} Press Unfinished, it is called off. */

/** @type {Record<"slide" | "stroke" | "lasso" | "span" | "brush" | "pan", (plot: Plot, start: Point) => Drag | null>} */
const DRAGS = {
  slide({ panel, spec, cover }, start) {
    const slider = panel.components.get(spec.follows ?? "");
    if (!(slider instanceof Slider) || slider.spec.disabled) return null;
    const { first, last } = slider.spec;
    const move = (/** @type {Point} */ [x]) => slider.slide(Math.round(first + ((last - first) * x) / cover.clientWidth));
    slider.hold(true);
    move(start);
    return { move, end: () => slider.hold(false) };
  },
  stroke(plot, start) {
    plot.panel.hold(true);
    plot.panel.emit(plot.name, "touch", plot.coordinates(start));
    return { move: (pixel) => plot.panel.emit(plot.name, "stroke", plot.coordinates(pixel)), end: () => plot.panel.hold(false) };
  },
  lasso(plot, start) {
    const path = [start];
    return {
      move: (pixel) => path.push(pixel) && plot.trail.setAttribute("points", path.join(" ")),
      end(finished) {
        plot.trail.removeAttribute("points");
        if (finished) plot.panel.emit(plot.name, "lasso", path.map((pixel) => plot.coordinates(pixel)));
      },
    };
  },
  // A lasso round all that lies between two places on the x axis.
  span(plot, start) {
    let end = start;
    const corners = () => [start, end].flatMap(([x], side) => [side, 1 - side].map((y) => [x, y * plot.cover.clientHeight]));
    return {
      move: (pixel) => (end = pixel) && plot.trail.setAttribute("points", corners().join(" ")),
      end(finished) {
        plot.trail.removeAttribute("points");
        if (finished) plot.panel.emit(plot.name, "lasso", [plot.coordinates(start), plot.coordinates(end)]);
      },
    };
  },
  brush(plot, start) {
    plot.panel.hold(true);
    return {
      move: (pixel) => plot.panel.emit(plot.name, "brush", [plot.coordinates(start)[0], plot.coordinates(pixel)[0]]),
      end: () => plot.panel.hold(false),
    };
  },
  pan(plot, last) {
    return plot.canZoom() ? { move: (pixel) => plot.magnify(1, last, (last = pixel)) } : null;
  },
};

/**
 * A press is a click until it has moved. Where a click means nothing of its own, it is a very short drag.
 * @type {(plot: Plot, start: Point, device: Device) => Press}
 */
export function press(plot, start, device) {
  const kind = plot.spec.follows ? "slide" : (plot.spec.gesture ?? "pan");
  const onlyDrags = kind !== "pan" && !plot.spec.clicks;
  const byPlotly = kind === "pan" && device === "mouse";
  const aim = device === "mouse" ? plot.aim(start) : plot.coordinates(start);
  // A finger that goes up or down scrolls the page.
  const onlySideways = kind === "slide" || kind === "brush" || (kind === "pan" && device === "touch");
  // A first finger may be the start of a scroll or a pinch, so it waits.
  let drag = onlyDrags && device !== "touch" ? DRAGS[kind](plot, start) : null;
  let moved = false;
  if (byPlotly) plot.panning = true;
  return {
    move(pixel) {
      const [across, down] = [Math.abs(pixel[0] - start[0]), Math.abs(pixel[1] - start[1])];
      moved ||= Math.hypot(across, down) > SLACK_PX[device];
      if (moved && !byPlotly && (across > down || !onlySideways)) drag ??= DRAGS[kind](plot, start);
      drag?.move(pixel);
    },
    end(finished) {
      if (finished && !moved && onlyDrags) drag ??= DRAGS[kind](plot, start);
      if (drag) drag.end?.(finished);
      else if (finished && !moved) plot.click(start, aim, device);
      // After Plotly has finished its own handling of the release.
      if (byPlotly) setTimeout(() => plot.endPanning());
    },
  };
}

/** @param {Plot} plot */
export function followPointer(plot) {
  /** @type {((finished: boolean) => void) | null} */
  let release = null;
  const down = (/** @type {PointerEvent} */ event) => {
    // A second finger makes a pinch of what the first has begun.
    release?.(false);
    const start = event.isPrimary && !event.button && plot.pixel(event);
    if (!start || /** @type {Element} */ (event.target).closest(".modebar")) return;
    const { move, end } = press(plot, start, event.pointerType === "touch" ? "touch" : "mouse");
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true };
    release = (finished) => {
      release = null;
      listening.abort();
      end(finished);
    };
    addEventListener("pointermove", (next) => next.pointerId === event.pointerId && move(plot.pixel(next, true) ?? start), options);
    addEventListener("pointerup", (last) => last.pointerId === event.pointerId && release?.(true), options);
    addEventListener("pointercancel", () => release?.(false), options);
  };
  plot.element.addEventListener("pointerdown", down, true);
  // An image has no markers to hover over, so Python says what is under the pointer.
  plot.element.onpointermove = (event) => plot.hover(!event.buttons && plot.spec.image ? plot.pixel(event) : null);
  plot.element.onpointerenter = ({ pointerType }) => (plot.element.dataset.pointer = pointerType);
  plot.element.onpointerleave = () => plot.hover(null);
}
