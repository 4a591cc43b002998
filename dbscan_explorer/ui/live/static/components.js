// The plain components of a panel. Text from Python only ever goes into text nodes and attributes.

/** @import { BoxSpec, ButtonsSpec, ChoiceSpec, EntrySpec, ProgressSpec, SliderSpec, Spec, TextSpec, WindowSpec } from "./messages.js" */
/** @import { Panel } from "./panel.js" */
/** @import { Plot } from "./plot.js" */
import { announce, announcesChanges, retract } from "./announcer.js";

const MEASURE_AFTER_MS = 200; // measuring makes the browser lay the page out, so it waits for a pause
const PHONE = matchMedia("(max-width: 767px)"); // where Streamlit lays its sidebar over the page
const CLOSE_MENU = '[data-testid="stSidebar"][data-collapsed="false"] [data-testid="stSidebarCollapseButton"] button';

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Element} [parent]
 */
export function make(tag, className, parent) {
  const element = document.createElement(tag);
  element.className = className;
  parent?.append(element);
  return element;
}

/**
 * Keeps the text's node. A new node would make the browser test every `:has` rule, and restyle much of the page.
 * @type {(element: Element, text: string) => void}
 */
export function write(element, text) {
  if (!element.firstChild || !text) element.textContent = text;
  else if (element.firstChild.nodeValue !== text) element.firstChild.nodeValue = text;
}

/** @template {Spec} S */
export class Component {
  spec = /** @type {S} */ ({});

  /**
   * @param {Panel} panel
   * @param {string} name
   */
  constructor(panel, name, className = "") {
    this.panel = panel;
    this.name = name;
    this.element = make("div", className);
    this.element.dataset.component = name;
  }

  /** @param {S} spec */
  async prepare(spec) {}

  /** @param {S} spec */
  show(spec) {
    const old = this.spec;
    this.spec = spec;
    if (spec.style !== old.style) this.element.style.cssText = spec.style;
    if (spec !== old) this.draw(spec, old);
  }

  /**
   * @param {S} spec
   * @param {S} old It is empty at first.
   */
  draw(spec, old) {}

  remove() {
    this.element.remove();
  }
}

function closeMenu() {
  if (PHONE.matches) /** @type {HTMLElement | null} */ (document.querySelector(CLOSE_MENU))?.click();
}

addEventListener("click", ({ target }) => target instanceof Element && target.closest('[data-testid="stSidebarNavLink"]') && closeMenu());

let warns = false;
addEventListener("beforeunload", (event) => warns && event.preventDefault());

/** @extends {Component<WindowSpec>} */
export class BrowserWindow extends Component {
  /** @type {(spec: WindowSpec, old: WindowSpec) => void} */
  draw({ warn, scroll: [key, count] }, old) {
    warns = warn;
    document.body.dataset.unexportedNames = String(warn);
    if (!(count > old.scroll?.[1])) return;
    document.querySelector(`.st-key-${key}`)?.scrollIntoView({ behavior: "smooth" });
    closeMenu();
  }
}

/** @extends {Component<BoxSpec>} */
export class Box extends Component {
  /** @type {(spec: BoxSpec, old: BoxSpec) => void} */
  draw({ direction, children }) {
    this.element.className = `panel-${direction}`;
    /** @type {Element[]} */
    const wanted = children.flatMap((name) => this.panel.components.get(name)?.element ?? []);
    for (const child of [...this.element.children]) if (!wanted.includes(child)) child.remove();
    // Elements already in position stay put: moving one would end a drag on it.
    wanted.forEach((child, index) => {
      const present = this.element.children[index] ?? null;
      if (present !== child) this.element.insertBefore(child, present);
    });
  }
}

let measuring = 0;
addEventListener("resize", letKeysScroll);

// Whatever has a scroll bar can take the focus.
function letKeysScroll() {
  clearTimeout(measuring);
  measuring = setTimeout(() => {
    for (const part of document.querySelectorAll(".panel-text, .panel-column")) {
      if (part.scrollHeight > part.clientHeight && getComputedStyle(part).overflowY === "auto") part.setAttribute("tabindex", "0");
      else part.removeAttribute("tabindex");
    }
  }, MEASURE_AFTER_MS);
}

/** @extends {Component<TextSpec>} */
export class Text extends Component {
  /** @type {(spec: TextSpec, old: TextSpec) => void} */
  draw({ text, look, role, title }, old) {
    const { element } = this;
    element.className = `panel-text ${look}`;
    if (role) element.role = role;
    if (role === "status") element.ariaLive = "off";
    if (role === "heading") element.ariaLevel = "2";
    element.title = title;
    if (text === old.text) return;
    write(element, text);
    if (role === "heading" && old.text) element.scrollIntoView({ block: "end" }); // a new lesson starts at its top
    const isResult = !role && !look.includes("faint") && announcesChanges();
    if (isResult || (role === "status" && old.text !== undefined)) announce(this.name, text, this.panel);
    letKeysScroll();
  }

  remove() {
    if (this.spec.role === "status") retract(this.name);
    super.remove();
  }
}

/** @extends {Component<ProgressSpec>} */
export class Progress extends Component {
  label = make("span", "", this.element);
  bar = make("progress", "", this.element);

  /** @type {(spec: ProgressSpec, old: ProgressSpec) => void} */
  draw({ text, fraction }) {
    this.element.className = "panel-progress";
    this.label.textContent = this.bar.ariaLabel = text;
    if (fraction) this.bar.value = fraction;
    else this.bar.removeAttribute("value");
  }
}

/** @extends {Component<ButtonsSpec>} */
export class Buttons extends Component {
  /** @type {(spec: ButtonsSpec, old: ButtonsSpec) => void} */
  draw({ buttons }) {
    this.element.className = "panel-buttons";
    while (this.element.children.length > buttons.length) this.element.lastChild?.remove();
    buttons.forEach(({ label, value, title, pressed, disabled }, index) => {
      const button = this.element.children[index] ?? make("button", "", this.element);
      write(button, label);
      const ariaLabel = /[\p{L}\p{N}]/u.test(label) || !title ? null : `${label} ${title}`; // a sign is no name
      Object.assign(button, { title, disabled, ariaLabel, ariaPressed: pressed, onclick: () => this.panel.emit(this.name, "press", value) });
    });
  }
}

/** @extends {Component<ChoiceSpec>} */
export class Choice extends Component {
  label = make("span", "", this.element);
  select = make("select", "", this.element);

  /** @type {(spec: ChoiceSpec, old: ChoiceSpec) => void} */
  draw({ label, options, chosen }, old) {
    this.element.className = "panel-choice";
    this.label.textContent = this.select.ariaLabel = label;
    if (options !== old.options) this.select.replaceChildren(...options.map((option) => new Option(option)));
    this.select.selectedIndex = chosen;
    this.select.onchange = () => this.panel.emit(this.name, "choose", this.select.selectedIndex);
  }
}

/** @extends {Component<EntrySpec>} */
export class Entry extends Component {
  form = make("form", "panel-buttons", this.element);
  box = make("input", "panel-box", this.form);
  button = make("button", "", this.form);
  list = make("datalist", "", this.form);
  /** @type {string | null} The label under which text has been typed and not yet sent. */
  typedUnder = null;

  commit() {
    const label = this.typedUnder;
    this.typedUnder = null;
    if (label !== null) this.panel.emit(this.name, "enter", [label, this.box.value]);
  }

  remove() {
    this.commit();
    super.remove();
  }

  /** @type {(spec: EntrySpec, old: EntrySpec) => void} */
  draw({ label, text, action, known, eager }, old) {
    this.element.className = "panel-entry";
    this.box.setAttribute("list", (this.list.id = `${this.panel.client}-${this.name}`));
    this.box.placeholder = this.box.ariaLabel = label;
    this.button.textContent = action;
    if (known !== old.known) this.list.replaceChildren(...known.map((text) => new Option(text)));
    if (label !== old.label || text !== old.text) {
      this.commit();
      this.box.value = text;
      if (eager) this.box.select();
      if (eager) this.box.focus({ preventScroll: true });
    }
    this.box.oninput = () => (this.typedUnder = label);
    // Leaving for another window is no reason to send half a word.
    this.box.onblur = () => void (document.hasFocus() && this.commit());
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.typedUnder = label;
      this.commit();
    };
  }
}

/** @type {Record<string, number>} */
const ARROW_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

/** @extends {Component<SliderSpec>} */
export class Slider extends Component {
  /** @type {{from: number, by: number} | null} That of an arrow key, until it is answered. */
  step = null;

  /**
   * @param {Panel} panel
   * @param {string} name
   */
  constructor(panel, name) {
    super(panel, name, "panel-slider");
    this.label = make("span", "panel-label", this.element);
    this.hint = make("span", "panel-hint", this.element);
    this.box = make("input", "panel-box", this.element);
    this.range = make("input", "", this.element);
    this.range.type = "range";
    this.range.oninput = () => this.slide(this.range.valueAsNumber);
    this.range.onpointerdown = () => this.grab();
    this.range.onkeydown = ({ key, repeat }) => {
      this.hold(repeat);
      this.step = key in ARROW_STEPS && !repeat ? { from: this.range.valueAsNumber, by: ARROW_STEPS[key] } : null;
    };
    this.range.onkeyup = this.range.onblur = () => this.hold(false);
    this.box.oninput = () => (this.typing = true);
    // Not the change event, which misses a typed value that equals the suggested one.
    const commit = () => {
      if (this.typing) this.panel.emit(this.name, "type", this.box.value);
      this.typing = false;
    };
    this.box.onblur = commit;
    this.box.onkeydown = (event) => void (event.key === "Enter" && commit());
  }

  grab() {
    this.step = null;
    this.hold(true);
    const gesture = new AbortController();
    const release = () => {
      gesture.abort();
      this.hold(false);
    };
    // Not pointercancel: a touch that the native slider takes over goes on after it.
    for (const end of ["pointerup", "touchend", "touchcancel"]) addEventListener(end, release, { signal: gesture.signal });
  }

  /** @param {boolean} held */
  hold(held) {
    this.held = held;
    this.panel.hold(held);
  }

  /** @param {number} position */
  slide(position) {
    this.moveTo(position);
    this.panel.emit(this.name, "slide", this.range.valueAsNumber);
  }

  // The filled track and the cursors of the plots that follow this slider all read one CSS variable.
  // It is set on them alone: on a whole plot, each move would restyle every tick and label.
  /** @param {number} position */
  moveTo(position) {
    this.range.valueAsNumber = position;
    const share = (this.range.valueAsNumber - this.spec.first) / (this.spec.last - this.spec.first || 1);
    const plots = /** @type {Plot[]} */ ([...this.panel.components.values()].filter(({ spec }) => spec.follows === this.name));
    for (const element of [this.range, ...plots.map((plot) => plot.cursor)]) element.style.setProperty("--share", String(share));
  }

  // Neighbouring positions can have one value, such as a small size. An arrow key goes on until the value changes.
  finishStep() {
    const { step, spec } = this;
    if (!step || this.range.valueAsNumber === step.from) return;
    const to = step.from + step.by;
    if (spec.position === step.from && spec.first < to && to < spec.last) this.slide(step.from + (step.by *= 2));
    else this.step = null;
  }

  /** @param {SliderSpec} spec */
  show(spec) {
    super.show(spec);
    if (!this.held && !this.panel.awaits(this.name) && spec === this.panel.specs[this.name]) this.finishStep();
    if (!this.held && !this.panel.awaits(this.name)) this.moveTo(spec.position);
    // Also when nothing changed, so that a refused entry gives way to the value in force.
    if (!this.typing && (this.held || !this.panel.awaits(this.name))) this.box.value = spec.text;
  }

  /** @type {(spec: SliderSpec, old: SliderSpec) => void} */
  draw({ label, hint, first, last, text, disabled }) {
    write(this.label, label);
    write(this.hint, hint);
    const ariaLabel = label.toLowerCase().includes(this.name) ? label : `${label} (${this.name})`;
    Object.assign(this.range, { min: first, max: last, disabled, ariaLabel, ariaDescription: hint, ariaValueText: text || hint });
    Object.assign(this.box, { disabled, ariaLabel: `${this.name} value` });
  }
}
