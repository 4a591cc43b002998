// A Plotly figure on a panel. It reports its size, its zoom and gestures, in the axes' coordinates.
/** @import { Device } from "./gestures.js" */
/** @import { PlotSpec, Point, Zoom } from "./messages.js" */
/** @import { Panel } from "./panel.js" */
import { announce } from "./announcer.js";
import { Component, make } from "./components.js";
import { followPointer, SLACK_PX } from "./gestures.js";
import { KeyboardCursor } from "./keyboard.js";
import { Tiles } from "./tiles.js";
import { magnified, zoomByWheelAndPinch } from "./zoom.js";

const DOUBLE_CLICK_MS = 300; // as in Plotly
const HOVER_PAUSE_MS = 60;
const STREETS_FAILED = "The streets could not be loaded. Natural Earth · GeoNames (CC BY 4.0)";

// Streamlit's own charts set window.Plotly too, so keep the one that this script defines.
const library = new Promise((resolve, reject) => {
  const script = make("script", "", document.head);
  script.onload = () => resolve(Reflect.get(window, "Plotly"));
  script.onerror = reject;
  script.src = new URL("../plotly/plotly.min.js", import.meta.url).href;
});

/** @extends {Component<PlotSpec>} */
export class Plot extends Component {
  /** @type {Point | undefined} */
  size;
  /** @type {Point | null} */
  pointer = null;
  /** @type {{pixel: Point, timer: number} | null} */
  firstClick = null;
  panning = false; // Plotly is handling a drag
  /** @type {any} */
  plotly;
  /** @type {object | undefined} */
  config;
  tiles = new Tiles(() => this.plot());

  /** @param {Panel} panel @param {string} name */
  constructor(panel, name) {
    super(panel, name, "panel-plot");
    /** @type {any} Plotly adds its own fields. */
    this.graph = make("div", "panel-graph", this.element);
    this.cover = make("div", "panel-cover", this.element);
    this.cursor = make("div", "panel-cursor", this.cover);
    this.tip = make("div", "panel-tip", this.element);
    /** @type {(tag: string, parent: Element) => Element} */
    const svg = (tag, parent) => parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
    this.trail = svg("polygon", svg("svg", this.cover));
    this.keys = new KeyboardCursor(this);
    followPointer(this);
    zoomByWheelAndPinch(this);
    this.resizes = new ResizeObserver(() => this.resize());
    this.resizes.observe(this.element);
  }

  /** @param {PlotSpec} spec */
  async prepare({ image, base_map: map }) {
    this.plotly ??= await library;
    const fresh = [image !== this.spec.image && image, map !== this.spec.base_map && map?.land];
    this.decoded = fresh.flatMap((picture) => (picture ? Object.assign(new Image(), { src: picture.source }) : []));
    await Promise.allSettled(this.decoded.map((picture) => picture.decode()));
  }

  resize() {
    /** @type {Point} */
    const size = [this.element.clientWidth, this.element.clientHeight];
    if (!size[0] || !size[1] || String(size) === String(this.size)) return;
    this.size = size;
    this.plot();
    this.panel.ask();
  }

  /** @type {(spec: PlotSpec, old: PlotSpec) => void} */
  draw(spec, old) {
    const { l, r, t, b } = spec.figure.layout.margin;
    this.cover.style.inset = `${t}px ${r}px ${b}px ${l}px`;
    this.cover.hidden = !spec.follows && (!spec.gesture || spec.gesture === "brush");
    this.element.dataset.gesture = spec.gesture ?? "";
    this.cursor.hidden = !spec.follows;
    this.element.ariaLabel = spec.label;
    this.element.ariaDescription = spec.description;
    this.element.role = "figure";
    // A finger scrolls the page, except where it draws.
    this.graph.style.touchAction = this.isSolid() ? "" : "pan-y";
    this.cover.style.touchAction = spec.follows ? "pan-y" : "none";
    this.keys.draw(spec);
    if (old.zoom_key && spec.zoom_key !== old.zoom_key) delete this.panel.zooms[old.zoom_key];
    if (spec.focus && spec.zoom_key && spec.zoom_key !== old.zoom_key) this.panel.zooms[spec.zoom_key] = spec.focus;
    if (spec.tip !== old.tip) this.showTip(spec.tip);
    if (spec.base_map !== old.base_map) this.tiles.want(spec.base_map?.tiles ?? []);
    const sameGround = spec.base_map === old.base_map && spec.zoom_key === old.zoom_key;
    if (spec.figure !== old.figure || !sameGround || !spec.image !== !old.image) this.plot();
    else if (spec.image !== old.image) this.swapImage();
  }

  plot() {
    // A redraw would undo a pan in progress, so it waits for the release.
    this.owed = this.panning;
    if (!this.size || !this.spec.figure || this.panning) return;
    const { figure, image, base_map: map, zoom_key: zooms } = this.spec;
    const layout = structuredClone(figure.layout);
    [layout.width, layout.height] = this.size;
    const streets = this.tiles.shown;
    layout.images = [map?.land, ...streets, image].flatMap((picture) => (picture ? { ...picture } : []));
    if (map) layout.annotations.push({ ...map.credit, ...(this.tiles.failed && { text: STREETS_FAILED }) });
    this.element.classList.toggle("panel-dark", streets.length > 0 && this.panel.dark);
    // Streets come with names of their own.
    const data = streets.length && figure.data[0].name === "towns" ? figure.data.slice(1) : figure.data;
    const zoom = zooms && this.panel.zooms[zooms];
    if (zoom) [layout.xaxis.range, layout.yaxis.range] = [zoom.slice(0, 2), zoom.slice(2)];
    const current = this.graph._fullLayout;
    // The tool that the user has chosen stays, until a map takes the place of a scatter or the reverse.
    if (current && zooms && this.wasMap === this.isMap()) layout.dragmode = current.dragmode;
    this.wasMap = this.isMap();
    this.plotly.react(this.graph, data, layout, (this.config ??= this.configure()));
    // The description stands for the ticks and labels, which mean little when read out one by one.
    for (const drawing of this.graph.querySelectorAll(".main-svg")) drawing.ariaHidden = "true";
    if (current || !zooms) return;
    this.graph.on("plotly_relayout", (/** @type {object} */ change) => {
      if (!Object.keys(change).some((key) => key.includes("range"))) return;
      const { xaxis, yaxis } = this.graph._fullLayout;
      this.zoom([xaxis.range[0], xaxis.range[1], yaxis.range[0], yaxis.range[1]]);
    });
    this.graph.on("plotly_doubleclick", () => this.zoom(null));
    this.graph.on("plotly_hover", (/** @type {{points: any[]}} */ { points }) => (this.hovered = points[0]));
    this.graph.on("plotly_unhover", () => (this.hovered = null));
  }

  swapImage() {
    if (this.panning || !this.graph._fullLayout) return this.plot();
    const last = this.graph.layout.images.length - 1;
    const fields = Object.entries(this.spec.image ?? {}).map(([field, value]) => [`images[${last}].${field}`, value]);
    this.plotly.relayout(this.graph, Object.fromEntries(fields));
  }

  configure() {
    const home = { name: "home", title: "Show everything", icon: this.plotly.Icons.home, click: () => this.zoom(null) };
    const solid = this.isSolid();
    const tools = solid ? ["resetCameraDefault3d"] : [...(this.isTimeline() ? [] : ["zoom2d", "pan2d"]), "zoomIn2d", "zoomOut2d", home];
    return {
      displaylogo: false,
      showSendToCloud: false,
      showTips: false,
      doubleClick: false,
      showAxisRangeEntryBoxes: false,
      displayModeBar: this.spec.zoom_key || solid ? "hover" : false,
      modeBarButtons: [[...tools, "toImage"]],
      toImageButtonOptions: { filename: "clusters", scale: 2 },
    };
  }

  // Plots with the same key zoom together.
  /** @param {Zoom | null} window */
  zoom(window) {
    if (this.spec.zoom_key) this.panel.zooms[this.spec.zoom_key] = window;
    for (const component of this.panel.components.values()) {
      if (component instanceof Plot && component.spec.zoom_key === this.spec.zoom_key && (component !== this || !window)) component.plot();
    }
    this.panel.ask();
  }

  isMap() {
    return Boolean(this.spec.base_map);
  }

  isTimeline() {
    return this.spec.gesture === "brush";
  }

  canZoom() {
    return Boolean(this.spec.zoom_key) && !this.spec.figure.layout.xaxis?.fixedrange;
  }

  isSolid() {
    return Boolean(this.spec.figure?.layout.scene);
  }

  // Steps of a wheel or a pinch add up, and are drawn once a frame.
  /** @type {(factor: number, from: Point, to: Point) => void} */
  magnify(factor, from, to) {
    if (this.isSolid()) return this.moveCamera(factor);
    const { xaxis, yaxis, _size: area } = this.graph._fullLayout;
    const share = (/** @type {Point} */ [x, y]) => /** @type {Point} */ ([x / area.w, y / area.h]);
    const window = this.magnified ?? /** @type {Zoom} */ ([...xaxis.range, ...yaxis.range]);
    if (!this.magnified) {
      requestAnimationFrame(() => {
        this.zoom(this.magnified ?? null);
        this.magnified = null;
        if (this.element.isConnected) this.plot();
      });
    }
    /** @type {Zoom | null | undefined} */
    this.magnified = magnified(window, factor, share(from), share(to), this.isMap());
    if (yaxis.fixedrange) this.magnified.splice(2, 2, ...window.slice(2));
  }

  /** @param {number} factor */
  moveCamera(factor) {
    const camera = this.graph._fullLayout.scene._scene.getCamera();
    for (const axis of "xyz") camera.eye[axis] = camera.center[axis] + (camera.eye[axis] - camera.center[axis]) / factor;
    this.plotly.relayout(this.graph, { "scene.camera": camera });
  }

  // Pixels from the corner of the plotting area; null outside it, unless `anywhere`.
  /** @type {(event: {clientX: number, clientY: number}, anywhere?: boolean) => Point | null} */
  pixel({ clientX, clientY }, anywhere) {
    const area = this.graph._fullLayout?._size;
    if (!area || !this.graph._fullLayout.xaxis) return null;
    const { left, top } = this.element.getBoundingClientRect();
    const [x, y] = [clientX - left - area.l, clientY - top - area.t];
    return anywhere || (x >= 0 && y >= 0 && x <= area.w && y <= area.h) ? [x, y] : null;
  }

  /** @type {(pixel: Point) => Point} */
  coordinates([x, y]) {
    const { xaxis, yaxis } = this.graph._fullLayout;
    return [xaxis.p2l(x), yaxis.p2l(y)];
  }

  /** @type {(point: Point) => Point} */
  pixelAt([x, y]) {
    const { xaxis, yaxis } = this.graph._fullLayout;
    return [xaxis.l2p(x), yaxis.l2p(y)];
  }

  // Among overlapping markers, a click means the one that the hover label describes.
  /** @type {(pixel: Point) => Point} */
  aim(pixel) {
    const { x, y, xaxis, yaxis } = this.hovered ?? {};
    const near = xaxis && Math.hypot(xaxis.l2p(x) - pixel[0], yaxis.l2p(y) - pixel[1]) <= 2 * SLACK_PX.mouse;
    return near ? [x, y] : this.coordinates(pixel);
  }

  // A double click zooms out, and picks nothing. So a click waits to see whether a second one follows.
  /** @type {(pixel: Point, aim: Point, device: Device) => void} */
  click(pixel, aim, device) {
    const first = this.firstClick;
    const send = () => {
      this.firstClick = null;
      if (this.spec.clicks) this.panel.emit(this.name, "click", aim);
      // Python names the tapped row too, since Plotly's label may be of another. See explore.css.
      if (this.spec.clicks && device === "touch") this.hover(pixel);
    };
    if (!this.canZoom() || device === "keyboard") return send();
    if (first && Math.hypot(pixel[0] - first.pixel[0], pixel[1] - first.pixel[1]) <= 2 * SLACK_PX[device]) {
      clearTimeout(first.timer);
      this.firstClick = null;
      this.zoom(null);
    } else this.firstClick = { pixel, timer: setTimeout(send, DOUBLE_CLICK_MS) };
  }

  endPanning() {
    this.panning = false;
    if (this.owed) this.plot();
  }

  // Python hears where the pointer has come to rest, and when it has left.
  /** @param {Point | null} pixel */
  hover(pixel) {
    clearTimeout(this.pause);
    this.tip.hidden = true;
    this.pointer = pixel;
    const tell = () => {
      /** @type {Point | null | undefined} */
      this.told = pixel;
      this.panel.pointer = pixel && { component: this.name, at: this.coordinates(pixel), id: ++this.panel.lastEvent };
      this.panel.ask();
    };
    if (pixel) this.pause = setTimeout(tell, HOVER_PAUSE_MS);
    else if (this.panel.pointer?.component === this.name) tell();
  }

  /** @param {PlotSpec["tip"]} tip */
  showTip(tip) {
    // An answer about an earlier position would be shown at the wrong one.
    this.tip.hidden = !tip?.text || !this.pointer || this.pointer !== this.told;
    if (!tip || !this.pointer || this.tip.hidden) return;
    if (this.keys.hasFocus) announce("tip", tip.text, this.panel);
    const area = this.graph._fullLayout._size;
    const [x, y] = this.pointer;
    this.tip.textContent = tip.text;
    const { offsetWidth: width, offsetHeight: height } = this.tip;
    const left = area.l + x + (x < area.w / 2 ? 12 : -12 - width);
    this.tip.style.left = `${Math.max(0, Math.min(left, this.element.clientWidth - width))}px`;
    this.tip.style.top = `${area.t + y + (y < area.h / 2 ? 12 : -12 - height)}px`;
  }

  remove() {
    this.resizes.disconnect();
    this.tiles.stop();
    this.keys.release(false);
    this.hover(null);
    clearTimeout(this.firstClick?.timer);
    this.plotly?.purge(this.graph);
    super.remove();
  }
}
