// The browser's end of a panel: relays events to Python, one message at a time, and draws what comes back.
/** @import { EventValues, Message, Page, PanelEvent, Point, Pointer, Reply, Spec, Zoom } from "./messages.js" */
/** @import { Component } from "./components.js" */
import { earlierSession, keepSession, showAddress } from "./address.js";
import { Cards, Details, Link } from "./cards.js";
import { Box, BrowserWindow, Buttons, Choice, Entry, make, Progress, Slider, Text } from "./components.js";
import "./drop.js";
import { Plot } from "./plot.js";

/** @type {Record<string, new (panel: Panel, name: string) => Component<any>>} */
const KINDS = { box: Box, buttons: Buttons, cards: Cards, choice: Choice, details: Details, entry: Entry, link: Link, plot: Plot, progress: Progress, slider: Slider, text: Text, window: BrowserWindow };
const LOST_REPLY_MS = 10000;
const RETRY_MS = 700;
const LOST_REFRESH_MS = 3000;
const FAILURES_UNTIL_TOLD = 3;
const REFUSED_MESSAGE = [1007, 1009]; // the codes with which the server closes the socket for one
// Relative to this script, since a proxy may put any prefix before the app's paths.
const SOCKET = new URL("../panel", import.meta.url);
const NO_SOCKET = `The chart cannot connect to the server. A proxy or a firewall may be blocking WebSockets to ${SOCKET.pathname}. This page keeps trying.`;

export class Panel {
  client = Math.random().toString(36).slice(2);
  /** @type {Map<string, Component<any>>} */
  components = new Map();
  /** @type {Record<string, Spec>} */
  specs = {};
  /** @type {Record<string, Zoom | null>} */
  zooms = {};
  /** @type {PanelEvent[]} */
  events = [];
  /** @type {Pointer | null} */
  pointer = null;
  lastEvent = 0;
  epoch = 0; // of the last reply
  /** @type {number | null} */
  drawnEpoch = 0;
  held = false;
  failures = 0;
  refreshed = -Infinity;
  root = "";

  /**
   * @param {HTMLElement} parent
   * @param {Page} page
   * @param {() => void} runPage
   */
  constructor(parent, page, runPage) {
    this.element = make("div", "panel", parent);
    this.page = page;
    this.runPage = runPage;
    this.connect();
  }

  get dark() {
    const [red, green, blue] = (getComputedStyle(this.element).color.match(/[\d.]+/g) ?? []).map(Number);
    return red + green + blue > 384;
  }

  /**
   * @template {keyof EventValues} Kind
   * @param {string} component
   * @param {Kind} kind
   * @param {EventValues[Kind]} value
   */
  emit(component, kind, value) {
    // Text that is still being typed was meant for what this event may be about to change.
    if (kind !== "enter") for (const entry of this.components.values()) if (entry instanceof Entry) entry.commit();
    // Only the newest position of a slider or a brush matters.
    if (kind === "slide" || kind === "brush") this.events = this.events.filter((e) => e.component !== component || e.kind !== kind);
    this.events.push({ id: ++this.lastEvent, component, kind, value, epoch: this.drawnEpoch });
    this.ask();
  }

  /**
   * While a control is held, Python sends the quickest picture and puts other work off.
   * @param {boolean} held
   */
  hold(held) {
    if (this.held === held) return;
    this.held = held;
    if (!held) this.ask();
  }

  /** @param {string} component */
  awaits(component) {
    return this.events.some((event) => event.component === component);
  }

  ask() {
    this.wanted = true;
    // A microtask, so that the events of one gesture leave together.
    queueMicrotask(() => this.wanted && !this.inFlight && this.send());
  }

  /**
   * Called whenever Streamlit has run the page, or the theme has changed.
   * @param {Page} page
   * @param {() => void} runPage
   */
  update(page, runPage) {
    const old = this.page;
    Object.assign(this, { page, runPage });
    this.element.style.height = page.height;
    if (page.run !== old.run) this.refreshed = -Infinity;
    if (page.session !== old.session) this.carryOver(this.events);
    if (page.token !== old.token) this.connect();
    else this.ask();
  }

  /**
   * After a lost connection, a new session goes on from what was on screen, and counts its own epochs.
   * @param {PanelEvent[]} events those that were made meanwhile
   */
  carryOver(events) {
    this.drawnEpoch = null;
    this.events = events.map((event) => ({ ...event, id: ++this.lastEvent, epoch: null }));
  }

  connect() {
    this.hangUp();
    this.whole = true;
    this.socket = new WebSocket(SOCKET.href.replace("http", "ws"));
    this.socket.onopen = () => this.send();
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    this.socket.onclose = ({ code }) => {
      if (REFUSED_MESSAGE.includes(code)) this.events = [];
      this.fail();
    };
    // A proxy may leave a socket waiting for ever.
    this.schedule(LOST_REPLY_MS, () => this.fail(FAILURES_UNTIL_TOLD));
  }

  fail(weight = 1) {
    this.hangUp();
    this.failures += weight;
    if (this.failures >= FAILURES_UNTIL_TOLD) this.tell();
    // A new session gives out its token only with a run of the page.
    this.refreshPage();
    this.schedule(RETRY_MS, () => this.connect());
  }

  /** Every page has the window's panel, so that one speaks for all. Its first picture replaces the alert. */
  tell() {
    if (this.root) this.element.classList.add("panel-offline");
    else if (this.element.closest(".st-key-window") && !this.element.hasChildNodes()) {
      Object.assign(make("div", "panel-alert", this.element), { role: "alert", textContent: NO_SOCKET });
    }
  }

  hangUp() {
    clearTimeout(this.timer);
    this.inFlight = true;
    if (this.socket) Object.assign(this.socket, { onopen: null, onmessage: null, onclose: null }).close();
  }

  send() {
    this.wanted = false;
    this.inFlight = true;
    this.schedule(LOST_REPLY_MS, () => this.connect());
    /** @type {Record<string, Point>} */
    const sizes = {};
    for (const [name, plot] of this.components) if (plot instanceof Plot && plot.size) sizes[name] = plot.size;
    const { client, events, held, dark, zooms, pointer, page } = this;
    const request = { held, dark, zooms, pointer, sizes, pixel_ratio: devicePixelRatio, on_screen: Object.keys(sizes).length > 0 };
    /** @type {Message} */
    const message = { token: page.token, client, request, events, earlier: earlierSession(page.session) };
    this.socket?.send(JSON.stringify(message));
  }

  /**
   * @param {number | null} delay
   * @param {() => void} action
   */
  schedule(delay, action) {
    clearTimeout(this.timer);
    if (delay !== null) this.timer = setTimeout(action, delay);
  }

  /** @param {Reply} reply */
  receive(reply) {
    this.inFlight = false;
    this.failures = 0;
    keepSession(this.page.session);
    this.element.classList.remove("panel-offline");
    this.events = this.events.filter((event) => event.id > reply.event);
    this.schedule(reply.poll ?? (reply.refresh ? RETRY_MS : null), () => this.ask());
    if (reply.refresh) this.refreshPage();
    // The next request leaves first, so that Python works while the browser draws.
    if (this.wanted) this.send();
    // After a socket's first reply, a component holds only what changed, and is null if nothing did.
    const old = this.whole ? {} : this.specs;
    const changes = Object.entries(reply.components);
    this.specs = Object.fromEntries(changes.map(([name, change]) => [name, change ? { ...old[name], ...change } : old[name]]));
    this.whole = false;
    this.root = reply.root;
    this.epoch = reply.epoch;
    showAddress(reply.address);
    this.redraw();
  }

  refreshPage() {
    if (performance.now() - this.refreshed < LOST_REFRESH_MS) return;
    this.refreshed = performance.now();
    this.runPage();
  }

  async redraw() {
    this.stale = true;
    if (this.drawing) return;
    this.drawing = true;
    try {
      while (this.stale) {
        this.stale = false;
        await this.draw(this.specs, this.root, this.epoch);
      }
    } finally {
      this.drawing = false;
    }
  }

  /**
   * @param {Record<string, Spec>} specs
   * @param {string} root
   * @param {number} epoch
   */
  async draw(specs, root, epoch) {
    const named = Object.entries(specs);
    for (const [name, { kind }] of named) {
      if (!this.components.has(name)) this.components.set(name, new KINDS[kind](this, name));
    }
    // Wait for images first, then draw in one go: words and picture always change together.
    await Promise.all(named.map(([name, spec]) => this.components.get(name)?.prepare(spec)));
    for (const [name, component] of this.components) {
      if (name in specs) continue;
      component.remove();
      this.components.delete(name);
    }
    const top = this.components.get(root)?.element;
    if (top && top.parentNode !== this.element) this.element.replaceChildren(top);
    for (const [name, spec] of named) this.components.get(name)?.show(spec);
    this.drawnEpoch = epoch;
  }

  close() {
    this.hangUp();
    for (const component of this.components.values()) component.remove();
    this.element.remove();
  }
}

/** @type {WeakMap<HTMLElement, Panel>} */
const panels = new WeakMap();
/** @type {Map<string, Panel>} By key, those that closed with events unsent, as when a new session starts. */
const closed = new Map();

/** @param {{data: Page, parentElement: HTMLElement, setTriggerValue: (name: string, value: boolean) => void}} given */
export default function mount({ data, parentElement, setTriggerValue }) {
  const runPage = () => setTriggerValue("refresh", true);
  const panel = panels.get(parentElement) ?? new Panel(parentElement, data, runPage);
  panels.set(parentElement, panel);
  panel.update(data, runPage);
  const earlier = closed.get(data.key);
  if (earlier && closed.delete(data.key) && earlier.page.session !== data.session) panel.carryOver(earlier.events);
  return () => {
    if (panel.events.length) closed.set(data.key, panel);
    panel.close();
    panels.delete(parentElement);
  };
}
