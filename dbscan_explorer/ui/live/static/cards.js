// Buttons that show more than a label, a mark that opens its details, and a link to a part of the page that is out of view.

/** @import { CardsSpec, DetailsSpec, LinkSpec } from "./messages.js" */
import { Component, make } from "./components.js";

/** A line would break at a date's hyphens. @param {string} words */
function withWholeDates(words) {
  const date = (/** @type {string} */ textContent) => Object.assign(document.createElement("time"), { textContent });
  return words.split(/(\d{4}-\d\d-\d\d)/).map((piece, index) => (index % 2 ? date(piece) : piece));
}

/** @extends {Component<CardsSpec>} */
export class Cards extends Component {
  /** @type {(spec: CardsSpec, old: CardsSpec) => void} */
  draw({ buttons, pictures, stale }, old) {
    this.element.className = stale ? "panel-cards stale" : "panel-cards";
    if (buttons === old.buttons && pictures === old.pictures) return;
    while (this.element.children.length > buttons.length) this.element.lastChild?.remove();
    buttons.forEach(({ label, detail = "", text = "", colour = "", value, title, pressed }, index) => {
      const card = /** @type {HTMLElement} */ (this.element.children[index] ?? this.add());
      [label, detail, text].forEach((words, part) => card.children[part + 1].replaceChildren(...withWholeDates(words)));
      card.style.setProperty("--colour", colour);
      card.style.setProperty("--picture", pictures[index] ? `url("${pictures[index]}")` : "none");
      Object.assign(card, { title, ariaPressed: pressed, onclick: () => this.panel.emit(this.name, "press", value) });
    });
  }

  add() {
    const card = make("button", "", this.element);
    make("i", "", card);
    for (const part of ["label", "detail", "text"]) make("span", `card-${part}`, card);
    return card;
  }
}

/** @extends {Component<DetailsSpec>} */
export class Details extends Component {
  details = make("details", "", this.element);
  summary = make("summary", "", this.details);
  words = make("p", "", this.details);

  /** @type {(spec: DetailsSpec, old: DetailsSpec) => void} */
  draw({ label, text, look }) {
    this.element.className = `panel-details ${look}`;
    this.summary.textContent = label;
    this.summary.onblur = () => (this.details.open = false);
    this.words.textContent = text;
  }
}

/** @extends {Component<LinkSpec>} */
export class Link extends Component {
  anchor = make("a", "", this.element);

  /** @type {(spec: LinkSpec, old: LinkSpec) => void} */
  draw({ label, target }) {
    this.element.className = "panel-link";
    Object.assign(this.anchor, { textContent: label, href: `#${target}` });
    this.anchor.onclick = (event) => {
      event.preventDefault(); // the address holds the settings, and stays as it is
      this.panel.components.get(target)?.element.scrollIntoView({ behavior: "smooth" });
    };
  }
}
