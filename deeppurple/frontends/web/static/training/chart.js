// One line chart, whose legend reads out the values under the pointer.

import { html, svg } from "../dom.js";

const [WIDTH, HEIGHT] = [300, 190];
const [LEFT, RIGHT, TOP, BOTTOM] = [40, WIDTH - 14, 8, HEIGHT - 22];

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

/** Each of `series` has a `label`, and `points` of [positions, seconds, value]. */
export function chart({ title, format, tick }, series) {
  const points = series.flatMap((one) => one.points);
  const values = points.map(([, , value]) => value);
  const most = Math.max(1, ...points.map(([positions]) => positions));
  const levels = ticks(Math.min(...values), Math.max(...values));
  const x = (positions) => LEFT + ((RIGHT - LEFT) * positions) / most;
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * (value - levels[0])) / (levels.at(-1) - levels[0]);

  const axes = [
    ...levels.map((level) => svg("path", { class: "rule", d: `M${LEFT} ${y(level)}H${RIGHT}` })),
    ...levels.map((level) => svg("text", { class: "level", x: LEFT - 6, y: y(level) }, tick(level))),
    ...ticks(0, most)
      .filter((mark) => mark <= most)
      .map((mark) => svg("text", { class: "mark", x: x(mark), y: HEIGHT - 5 }, compact(mark))),
  ];
  const curves = series.map((one, index) => {
    const path = one.points.map(([positions, , value]) => [x(positions), y(value)]).join(" ");
    return svg("polyline", { class: `series-${index}`, points: path });
  });
  const dots = series.map((_, index) => svg("circle", { class: `series-${index}`, r: 3 }));
  const legend = series.map((_, index) => html("span", { class: `series-${index}` }));

  function readOut(wanted) {
    series.forEach(({ label, points }, index) => {
      const gap = ([positions]) => Math.abs(positions - wanted);
      const [positions, , value] = points.reduce((best, point) => (gap(point) <= gap(best) ? point : best));
      dots[index].setAttribute("transform", `translate(${x(positions)} ${y(value)})`);
      legend[index].replaceChildren(`${label} `, html("b", {}, format(value)));
    });
  }

  function onpointermove({ clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    readOut((most * (((clientX - left) * WIDTH) / width - LEFT)) / (RIGHT - LEFT));
  }

  const spans = series.map(({ label, points }) => `${label} from ${format(points[0][2])} to ${format(points.at(-1)[2])}`);
  const attributes = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}: ${spans.join(", ")}` };
  const plot = svg("svg", { ...attributes, onpointermove, onpointerleave: () => readOut(most) }, ...axes, ...curves, ...dots);
  readOut(most);
  return html("figure", {}, html("figcaption", {}, html("h4", {}, title), ...legend), plot);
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
