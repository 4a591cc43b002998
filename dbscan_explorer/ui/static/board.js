// The browser's end of a board: relays events to Python, one request at a time, and draws the cells that come back.
import { showAddress } from "./address.js";
import { Box, Buttons, Choice, Entry, Progress, Slider, Text } from "./cells.js";
import { Plot } from "./plot.js";

const KINDS = { box: Box, buttons: Buttons, choice: Choice, entry: Entry, plot: Plot, progress: Progress, slider: Slider, text: Text };
const LOST_REPLY_MS = 3000;
// Only the newest event of these kinds matters.
const REPLACEABLE = new Set(["slide", "hover"]);

class Board {
  client = Math.random().toString(36).slice(2);
  cells = new Map();
  specs = {};
  zooms = {};
  events = [];
  lastEvent = 0;
  lastRequest = 0;
  lastFrame = 0;
  held = false;

  constructor(parent) {
    this.element = parent.appendChild(document.createElement("div"));
    this.element.className = "board";
  }

  get dark() {
    const [red, green, blue] = getComputedStyle(this.element).color.match(/[\d.]+/g).map(Number);
    return red + green + blue > 384;
  }

  emit(cell, kind, value = null) {
    if (REPLACEABLE.has(kind)) this.events = this.events.filter((e) => e.cell !== cell || e.kind !== kind);
    this.events.push({ id: ++this.lastEvent, cell, kind, value });
    this.ask();
  }

  // While a control is held, Python sends the quickest picture and puts other work off.
  hold(held) {
    if (this.held === held) return;
    this.held = held;
    if (!held) this.ask();
  }

  awaits(cell) {
    return this.events.some((event) => event.cell === cell);
  }

  ask() {
    this.wanted = true;
    // A microtask, so that the events of one gesture leave together.
    queueMicrotask(() => this.wanted && !this.inFlight && this.send());
  }

  send() {
    if (!this.element.isConnected) return;
    this.wanted = false;
    this.inFlight = true;
    this.toldDark = this.dark;
    this.schedule(LOST_REPLY_MS, () => this.send());
    this.relay("request", {
      client: this.client,
      number: ++this.lastRequest,
      frame: this.lastFrame,
      events: this.events,
      held: this.held,
      dark: this.toldDark,
      pixelRatio: devicePixelRatio,
      zooms: this.zooms,
      sizes: Object.fromEntries([...this.cells].filter(([, cell]) => cell.size).map(([name, cell]) => [name, cell.size])),
    });
  }

  schedule(delay, action) {
    clearTimeout(this.timer);
    if (delay !== null) this.timer = setTimeout(action, delay);
  }

  receive(frame, relay) {
    this.relay = relay;
    if (frame.number !== this.lastFrame) {
      if (frame.client === this.client) {
        this.events = this.events.filter((event) => event.id > frame.event);
        if (frame.request === this.lastRequest) this.inFlight = false;
      }
      // A frame holds only what changed since its base; without that base, ask for a whole one.
      if (frame.base === null || frame.base === this.lastFrame) this.merge(frame);
      else this.wanted = true;
      if (!this.inFlight) this.schedule(frame.poll, () => this.ask());
    }
    if (this.wanted || this.toldDark !== this.dark) this.ask();
  }

  merge(frame) {
    this.lastFrame = frame.number;
    this.element.style.height = frame.height;
    const merged = ([name, change]) => [name, change ? { ...(frame.base && this.specs[name]), ...change } : this.specs[name]];
    this.specs = Object.fromEntries(Object.entries(frame.cells).map(merged));
    this.root = frame.root;
    showAddress(frame.address);
    this.redraw();
  }

  async redraw() {
    this.stale = true;
    if (this.drawing) return;
    this.drawing = true;
    try {
      while (this.stale) {
        this.stale = false;
        await this.draw(this.specs, this.root);
      }
    } finally {
      this.drawing = false;
    }
  }

  async draw(specs, root) {
    const named = Object.entries(specs);
    for (const [name, { kind }] of named) {
      if (!this.cells.has(name)) this.cells.set(name, new KINDS[kind](this, name));
    }
    // Wait for images first, then draw in one go: words and picture always change together.
    await Promise.all(named.map(([name, spec]) => this.cells.get(name).prepare?.(spec)));
    for (const [name, cell] of this.cells) {
      if (name in specs) continue;
      cell.remove();
      this.cells.delete(name);
    }
    const top = this.cells.get(root).element;
    if (top.parentNode !== this.element) this.element.replaceChildren(top);
    for (const [name, spec] of named) this.cells.get(name).show(spec);
  }

  close() {
    this.schedule(null);
    for (const cell of this.cells.values()) cell.remove();
    this.element.remove();
  }
}

const boards = new WeakMap();

export default function mount({ data, parentElement, setStateValue }) {
  if (!boards.has(parentElement)) boards.set(parentElement, new Board(parentElement));
  const board = boards.get(parentElement);
  board.receive(data, setStateValue);
  return () => {
    board.close();
    boards.delete(parentElement);
  };
}
