// One line chart. Its legend reads out the values at a cursor, which a mouse, a finger or the keys move.

import { html, setText, svg } from "../dom.js";

const [WIDTH, HEIGHT] = [320, 216];
const [LEFT, RIGHT, TOP, BOTTOM] = [58, WIDTH - 12, 16, HEIGHT - 38];
const PAGE = 10;
const MOST_DOTS = 12; // A shorter line also shows its points, so that a single one can be seen.

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export class Chart {
  #legend = html("div", { class: "legend" });
  #place = html("span", { class: "place" });
  #drawing = svg("g");
  #cursor = svg("g", { class: "cursor" });
  #plot = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": true }, this.#drawing, this.#cursor);
  #stops = []; // Every [positions, seconds] at which some series has a point.
  #chosen = Infinity; // In positions. Infinity follows the newest point.

  constructor(kind) {
    this.kind = kind;
    this.slider = html(
      "div",
      {
        class: "plot",
        role: "slider",
        tabindex: 0,
        "aria-label": kind.title,
        "aria-valuemin": 0,
        onpointerdown: (event) => this.#point(event),
        onpointermove: (event) => this.#point(event),
        onpointerleave: ({ pointerType }) => pointerType === "mouse" && this.#read(Infinity),
        onkeydown: (event) => this.#key(event),
      },
      this.#plot,
    );
    const caption = html("figcaption", {}, html("h4", {}, kind.title), this.#place, this.#legend);
    this.element = html("figure", { class: "chart" }, caption, this.slider, html("p", {}, kind.meaning));
  }

  /**
   * Each of `series` has a `label`, a `style`, `gaps`, and `lines`: lists of [positions, seconds, value].
   * Each of `stages` has a `number`, a `start` and an `end`, and may be `missing`.
   */
  show(series, stages) {
    const points = series.flatMap(({ lines }) => lines.flat());
    const values = points.length ? points.map(([, , value]) => value) : [0];
    const levels = ticks(Math.min(...values), Math.max(...values));
    const [first, last] = [stages[0].start, Math.max(stages.at(-1).end, stages[0].start + 1)];
    const x = (positions) => LEFT + ((RIGHT - LEFT) * (positions - first)) / (last - first);
    const y = (value) => BOTTOM - ((BOTTOM - TOP) * (value - levels[0])) / (levels.at(-1) - levels[0]);
    Object.assign(this, { series, stages, x, y });
    this.#stops = [...new Map(points)].sort(([earlier], [later]) => earlier - later);
    const marks = ticks(first, last).filter((mark) => mark >= first && mark <= last);
    this.#drawing.replaceChildren(
      ...(stages.length > 1 || first ? stages.flatMap((stage) => this.#band(stage)) : []),
      ...levels.map((level) => svg("path", { class: "rule", d: `M${LEFT} ${y(level)}H${RIGHT}` })),
      ...levels.map((level) => svg("text", { class: "level", x: LEFT - 5, y: y(level) }, this.kind.tick(level))),
      ...marks.map((mark) => svg("text", { x: x(mark), y: BOTTOM + 16 }, compact(mark))),
      svg("text", { class: "axis", x: (LEFT + RIGHT) / 2, y: HEIGHT - 4 }, "Positions learnt from"),
      svg("text", { class: "axis", transform: `translate(10 ${(TOP + BOTTOM) / 2}) rotate(-90)` }, this.kind.axis),
      ...series.flatMap((curve) => this.#curve(curve)),
    );
    this.slider.ariaValueMax = last;
    this.#read(this.#chosen);
  }

  #band({ number, start, end, missing }) {
    const [x, width] = [this.x(start), this.x(end) - this.x(start)];
    const look = `stage ${missing ? "missing" : number % 2 ? "" : "even"}`;
    const label = missing && width > 56 ? `${number}: no log` : width > 50 ? `stage ${number}` : String(number);
    return [svg("rect", { class: look, x, width, y: TOP, height: BOTTOM - TOP }), svg("text", { class: "number", x: x + width / 2, y: TOP - 5 }, label)];
  }

  #curve({ style, lines, gaps }) {
    const places = lines.map((line) => line.map(([positions, , value]) => [this.x(positions), this.y(value)]));
    const dots = places.filter(({ length }) => length <= MOST_DOTS).flat();
    return [
      ...places.map((line) => svg("polyline", { class: `series-${style}`, points: line.join(" ") })),
      ...dots.map(([cx, cy]) => svg("circle", { class: `series-${style}`, cx, cy, r: 1.8 })),
      ...gaps.map((positions) => svg("path", { class: "gap", d: `M${this.x(positions) - 3} ${BOTTOM - 3}l6 6m0-6l-6 6` })),
    ];
  }

  /** The index of the stop that is nearest. */
  #stopAt(wanted) {
    const away = ([positions]) => Math.abs(positions - Math.min(wanted, this.#stops.at(-1)[0]));
    return this.#stops.reduce((best, stop, index) => (away(stop) < away(this.#stops[best]) ? index : best), 0);
  }

  #read(wanted) {
    this.#chosen = wanted;
    if (!this.#stops.length) return;
    const [positions, seconds] = this.#stops[this.#stopAt(wanted)];
    const readings = this.series.map((curve) => ({ ...curve, value: curve.lines.flat().find(([at]) => at === positions)?.[2] }));
    const shown = (value) => (value === undefined ? "–" : this.kind.format(value));
    const place = `at ${compact(positions)}, ${duration(seconds)}`;
    setText(this.#place, place);
    this.#legend.replaceChildren(
      ...readings.map(({ label, style, value }) => html("span", { class: `series-${style}` }, `${label} `, html("b", {}, shown(value)))),
    );
    const dot = ({ style, value }) => svg("circle", { class: `series-${style}`, cx: this.x(positions), cy: this.y(value), r: 3.2 });
    const known = readings.filter(({ value }) => value !== undefined);
    this.#cursor.replaceChildren(svg("path", { d: `M${this.x(positions)} ${TOP}V${BOTTOM}` }), ...known.map(dot));
    this.slider.ariaValueNow = positions;
    this.slider.ariaValueText = `${known.map(({ label, value }) => `${label} ${shown(value)}`).join(", ")} ${place}`;
  }

  #point({ clientX }) {
    const { left, width } = this.#plot.getBoundingClientRect();
    const share = (((clientX - left) * WIDTH) / width - LEFT) / (RIGHT - LEFT);
    const [first, last] = [this.stages[0].start, this.stages.at(-1).end];
    this.#read(first + share * (last - first));
  }

  #key(event) {
    const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -PAGE, PageUp: PAGE, Home: -Infinity, End: Infinity }[event.key];
    if (!step || !this.#stops.length || event.altKey || event.metaKey) return;
    event.preventDefault();
    const index = Math.max(0, this.#stopAt(this.#chosen) + step);
    this.#read(index < this.#stops.length - 1 ? this.#stops[index][0] : Infinity);
  }
}

/** A few round numbers that enclose `low` to `high`. */
function ticks(low, high) {
  const rough = (high - low || Math.abs(high) || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const count = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length: count }, (_, index) => Number(((first + index) * step).toPrecision(10)));
}
