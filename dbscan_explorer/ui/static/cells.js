// The plain cells of a board. Text from Python only ever goes into textContent and attributes.

export function make(tag, className, parent) {
  const element = document.createElement(tag);
  element.className = className;
  parent?.append(element);
  return element;
}

export class Cell {
  spec = {};

  constructor(board, name, className) {
    this.board = board;
    this.name = name;
    this.element = make("div", className);
    this.element.dataset.cell = name;
  }

  show(spec) {
    const old = this.spec;
    this.spec = spec;
    if (spec.style !== old.style) this.element.style.cssText = spec.style;
    if (spec !== old) this.draw(spec, old);
  }

  emit(kind, value) {
    this.board.emit(this.name, kind, value);
  }

  remove() {
    this.element.remove();
  }
}

export class Box extends Cell {
  draw({ direction, children }) {
    this.element.className = `board-${direction}`;
    const wanted = children.map((name) => this.board.cells.get(name).element);
    for (const child of [...this.element.children]) if (!wanted.includes(child)) child.remove();
    // Elements already in place stay put: moving one would end a drag on it.
    wanted.forEach((child, place) => {
      const present = this.element.children[place] ?? null;
      if (present !== child) this.element.insertBefore(child, present);
    });
  }
}

export class Text extends Cell {
  draw({ text, look, role, title }) {
    this.element.className = `board-text ${look}`;
    if (role) this.element.role = role;
    this.element.title = title;
    if (this.element.textContent !== text) this.element.textContent = text;
  }
}

export class Progress extends Cell {
  label = make("span", "", this.element);
  bar = make("progress", "", this.element);

  draw({ text, fraction }) {
    this.element.className = "board-progress";
    this.label.textContent = this.bar.ariaLabel = text;
    if (fraction) this.bar.value = fraction;
    else this.bar.removeAttribute("value");
  }
}

export class Buttons extends Cell {
  draw({ buttons }) {
    this.element.className = "board-buttons";
    while (this.element.children.length > buttons.length) this.element.lastChild.remove();
    buttons.forEach(({ label, value, title, pressed, disabled }, place) => {
      const button = this.element.children[place] ?? make("button", "", this.element);
      if (button.textContent !== label) button.textContent = label;
      Object.assign(button, { title, disabled, ariaPressed: pressed, onclick: () => this.emit("press", value) });
    });
  }
}

export class Choice extends Cell {
  label = make("span", "", this.element);
  select = make("select", "", this.element);

  draw({ label, options, chosen }, old) {
    this.element.className = "board-choice";
    this.label.textContent = this.select.ariaLabel = label;
    if (options !== old.options) this.select.replaceChildren(...options.map((option) => new Option(option)));
    this.select.selectedIndex = chosen;
    this.select.onchange = () => this.emit("choose", this.select.selectedIndex);
  }
}

export class Entry extends Cell {
  form = make("form", "board-buttons", this.element);
  box = make("input", "board-box", this.form);
  button = make("button", "", this.form);
  list = make("datalist", "", this.form);

  draw({ label, text, action, known, eager }, old) {
    this.element.className = "board-entry";
    this.box.setAttribute("list", (this.list.id = `${this.board.client}-${this.name}`));
    this.box.placeholder = this.box.ariaLabel = label;
    this.button.textContent = action;
    if (known !== old.known) this.list.replaceChildren(...known.map((text) => new Option(text)));
    if (label !== old.label || text !== old.text) {
      this.box.value = text;
      if (eager) this.box.select();
      if (eager) this.box.focus({ preventScroll: true });
    }
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.emit("type", this.box.value);
    };
  }
}

export class Slider extends Cell {
  constructor(board, name) {
    super(board, name, "board-slider");
    this.label = make("span", "board-label", this.element);
    this.hint = make("span", "board-hint", this.element);
    this.box = make("input", "board-box", this.element);
    this.range = make("input", "", this.element);
    this.range.type = "range";
    this.range.oninput = () => this.slide(this.range.valueAsNumber);
    this.range.onpointerdown = () => this.grab();
    this.range.onkeydown = (event) => this.hold(event.repeat);
    this.range.onkeyup = this.range.onblur = () => this.hold(false);
    this.box.addEventListener("input", () => (this.typing = true));
    this.box.addEventListener("blur", () => (this.typing = false));
    this.box.onchange = () => {
      this.typing = false;
      this.emit("type", this.box.value);
    };
  }

  grab() {
    this.hold(true);
    const gesture = new AbortController();
    const release = () => {
      gesture.abort();
      this.hold(false);
    };
    // Not pointercancel: a touch that the native slider takes over goes on after it.
    for (const end of ["pointerup", "touchend", "touchcancel"]) addEventListener(end, release, { signal: gesture.signal });
  }

  hold(held) {
    this.held = held;
    this.board.hold(held);
  }

  slide(position) {
    this.place(position);
    this.emit("slide", this.range.valueAsNumber);
  }

  // The filled track and the cursors of the plots that follow this slider all read one CSS variable.
  place(position) {
    this.range.value = position;
    const share = (this.range.valueAsNumber - this.spec.first) / (this.spec.last - this.spec.first || 1);
    for (const cell of this.board.cells.values()) {
      if (cell === this || cell.spec.follows === this.name) cell.element.style.setProperty("--share", share);
    }
  }

  show(spec) {
    super.show(spec);
    if (!this.held && !this.board.awaits(this.name)) this.place(spec.position);
    // Also when nothing changed, so that a refused entry gives way to the value in force.
    if (!this.typing && (this.held || !this.board.awaits(this.name))) this.box.value = spec.text;
  }

  draw({ label, hint, first, last, text, disabled }) {
    this.label.textContent = label;
    this.hint.textContent = this.hint.title = hint;
    Object.assign(this.range, { min: first, max: last, disabled, ariaLabel: this.name, ariaValueText: text });
    Object.assign(this.box, { disabled, ariaLabel: `${this.name} value` });
  }
}
