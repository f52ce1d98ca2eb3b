// Draws a finding's picture.
import {element} from "./dom.js";
import {format} from "./units.js";

let plot;

export function draw(parent, chart) {
  plot?.destroy();
  plot = undefined;
  if (!chart) return parent.replaceChildren();
  const figure = element("figure", {});
  parent.replaceChildren(element("h2", {}, chart.title), figure);
  ({series, bars, phases})[chart.type](figure, chart);
}

function series(figure, {points, unit, limit, slope}) {
  const colour = name => getComputedStyle(figure).getPropertyValue(name);
  const data = [points.map(point => point[0]), points.map(point => point[1])];
  const lines = [{}, {stroke: colour("--tone"), width: 3, points: {show: false}}];
  if (slope > 0) {
    const [now, size] = points.at(-1);
    data[0].push(now + Math.max(1, (limit - size) / slope));
    data[1].push(null);
    data.push([...points.slice(1).map(() => null), size, limit], data[0].map(() => limit));
    lines.push({stroke: colour("--tone"), width: 2, dash: [6, 5]}, {stroke: colour("--text"), points: {show: false}});
  }
  const axis = {stroke: colour("--soft"), grid: {stroke: colour("--line"), width: 1}, ticks: {show: false}};
  const steps = unit === "bytes" && {incrs: Array.from({length: 45}, (_, power) => 2 ** power)};
  plot = new uPlot({
    width: figure.clientWidth - 24, height: 230, series: lines, legend: {show: false}, cursor: {show: false},
    scales: {y: {range: (_, min, max) => [0, max * 1.08 || 1]}},
    axes: [{...axis, space: 80}, {...axis, ...steps, size: 76, values: (_, ticks) => ticks.map(tick => format(tick, unit))}],
  }, data, figure);
  if (slope > 0) figure.append(element("figcaption", {}, `Dashed: the forecast, up to the limit of ${format(limit, unit)}.`));
}

function bar(share, mark) {
  const fill = element("i", {});
  fill.style.width = `${share * 100}%`;
  const line = mark >= 0 && element("b", {});
  if (line) line.style.left = `${Math.min(99.6, mark * 100)}%`;
  return element("div", {class: "bar"}, fill, line);
}

function bars(figure, {values, unit, reference}) {
  const top = unit === "ratio" ? 1 : Math.max(reference ?? 0, ...Object.values(values));
  Object.entries(values).forEach(([name, value]) => figure.append(element("div", {}, `${name}: ${format(value, unit)}`), bar(value / top, reference / top)));
  if (reference !== undefined) figure.append(element("figcaption", {}, `Dashed: ${format(reference, unit)}, the ${unit === "ratio" ? "fair share" : "mark to compare with"}.`));
}

function phases(figure, {phases: names, current, progress}) {
  figure.append(element("ol", {class: "phases"}, names.map(name => element("li", name === current ? {"aria-current": "step"} : {}, name))),
    bar(progress), element("figcaption", {}, `${format(progress, "ratio")} copied.`));
}
