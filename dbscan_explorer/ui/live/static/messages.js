// What the browser and a panel say to each other. ../messages.py and ../components.py have the same types.

/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number, number]} Zoom Left, right, bottom and top. */

/**
 * The type of an event's value, by its kind.
 * @typedef {{press: string, choose: number, type: string, enter: [string, string], slide: number, click: Point, touch: Point,
 *   stroke: Point, brush: Point, lasso: Point[]}} EventValues
 */
/** @typedef {{component: string, kind: keyof EventValues, value: unknown, id: number, epoch: number | null}} PanelEvent */
/** @typedef {{component: string, at: Point, id: number}} Pointer */
/**
 * @typedef {{held: boolean, dark: boolean, pixel_ratio: number, sizes: Record<string, Point>,
 *   zooms: Record<string, Zoom | null>, pointer: Pointer | null, on_screen: boolean}} PanelRequest
 */
/** @typedef {{session: string, query: string | null, reconnected: boolean}} Earlier */
/** @typedef {{token: string, client: string, request: PanelRequest, events: PanelEvent[], earlier: Earlier | null}} Message */
/**
 * @typedef {{epoch: number, event: number, refresh: boolean, poll: number | null, root: string,
 *   components: Record<string, Partial<Spec> | null>, address: string | null}} Reply
 */
/** @typedef {{key: string, token: string, session: string, run: number, height: string}} Page From each run of the page. */

/** @typedef {{name: string, kind: string, style: string}} Spec */
/** @typedef {Spec & {direction: string, children: string[]}} BoxSpec */
/** @typedef {Spec & {text: string, look: string, role: string, title: string}} TextSpec */
/** @typedef {Spec & {text: string, fraction: number}} ProgressSpec */
/** @typedef {{label: string, value: string, title: string, pressed: boolean | null, disabled: boolean}} Button */
/** @typedef {Spec & {buttons: Button[]}} ButtonsSpec */
/** @typedef {Spec & {buttons: (Button & {detail?: string, text?: string, colour?: string})[], pictures: string[], stale: boolean}} CardsSpec */
/** @typedef {Spec & {label: string, text: string, look: string}} DetailsSpec */
/** @typedef {Spec & {label: string, target: string}} LinkSpec */
/** @typedef {Spec & {label: string, options: string[], chosen: number}} ChoiceSpec */
/** @typedef {Spec & {label: string, text: string, action: string, known: string[], eager: boolean}} EntrySpec */
/**
 * @typedef {Spec & {label: string, hint: string, first: number, last: number, position: number, text: string,
 *   disabled: boolean}} SliderSpec
 */
/** @typedef {Spec & {warn: boolean, scroll: [string, number]}} WindowSpec */
/** @typedef {{source: string}} Picture An image of Plotly's layout. */
/** @typedef {{land: Picture, credit: {text: string}, tiles: Picture[]}} BaseMap */
/**
 * Figures and images go to Plotly as they are.
 * @typedef {Spec & {label: string, description: string, figure: {data: {name?: string}[], layout: any}, image: Picture | null, base_map: BaseMap | null,
 *   zoom_key: string | null, focus: Zoom | null, gesture: "lasso" | "span" | "stroke" | "brush" | null, follows: string | null,
 *   clicks: boolean, stops: Point[], tip: {text: string} | null}} PlotSpec
 */

export {};
