// Draws a finding's picture. A view holds at most one.
import {name, tags} from "./dom.js";
import {clock, date, exactClock, format, time, zone} from "./units.js";

const {b, div, figcaption, figure, h2, i, li, ol, section} = tags;

const DAY_SECONDS = 86_400;
const POWERS_OF_TWO = Array.from({length: 45}, (_, power) => 2 ** power);
let wanted;
let drawn = {};

// A forecast is drawn only for what is open and current.
export const chart = (picture, forecasts) =>
  section({id: "chart"},
    h2(picture.title),
    figure({series, bars, phases}[picture.type](picture, forecasts)));

function series({points, unit, limit, slope}, forecasts) {
  if (points.length === 0) return figcaption("No measurements were kept.");
  const [last, size] = points.at(-1);
  const crossing = forecasts && slope > 0 && limit > size ? last + (limit - size) / slope : undefined;
  wanted = {points, unit, limit, crossing};
  return [
    div({id: "plot", "data-drawn": ""}),
    figcaption(crossing
      ? `Dashed: at this pace it reaches ${format(limit, unit)} at about ${time(crossing * 1000)}.`
      : `From ${time(points[0][0] * 1000)}. Times are in ${zone(last * 1000)}.`),
  ];
}

function tickLabels(_, ticks) {
  const step = ticks.length > 1 ? ticks[1] - ticks[0] : 60;
  const moments = ticks.map(tick => tick * 1000);
  if (step >= DAY_SECONDS) return moments.map(date);
  return moments.map((at, index) => {
    const beginsDay = index === 0 || date(at) !== date(moments[index - 1]);
    return (step < 60 ? exactClock(at) : clock(at)) + (beginsDay ? `\n${date(at)}` : "");
  });
}

// Call it after the view is in the document, since the plot needs its width and colours.
export function drawPlot() {
  const box = document.getElementById("plot");
  const colour = property => getComputedStyle(box).getPropertyValue(property);
  const signature = box && JSON.stringify([wanted, box.clientWidth, colour("--tone"), colour("--text")]);
  if (signature === drawn.signature && box === drawn.box) return;
  drawn.plot?.destroy();
  drawn = {signature, box};
  if (!box) return;
  const {points, unit, limit, crossing} = wanted;
  const data = [points.map(point => point[0]), points.map(point => point[1])];
  const lines = [{}, {stroke: colour("--tone"), width: 3, points: {show: points.length === 1}}];
  if (crossing) {
    data.push([...points.slice(1).map(() => null), data[1].at(-1), limit]);
    data[0].push(Math.max(crossing, data[0].at(-1) + 1));
    data[1].push(null);
    data.push(data[0].map(() => limit));
    lines.push({stroke: colour("--tone"), width: 2, dash: [6, 5], points: {show: false}});
    lines.push({stroke: colour("--text"), points: {show: false}});
  }
  const axis = {stroke: colour("--soft"), grid: {stroke: colour("--line"), width: 1}, ticks: {show: false}};
  const steps = unit === "bytes" && {incrs: POWERS_OF_TWO};
  drawn.plot = new uPlot({
    width: box.clientWidth,
    height: 230,
    series: lines,
    legend: {show: false},
    cursor: {show: false},
    scales: {y: {range: (_, min, max) => [0, max * 1.08 || 1]}},
    axes: [
      {...axis, space: 52, values: tickLabels},
      {...axis, ...steps, size: 66, values: (_, ticks) => ticks.map(tick => format(tick, unit))},
    ],
  }, data, box);
}

const bar = (share, mark) =>
  div({class: "bar"},
    i({style: `width: ${(share * 100).toFixed(1)}%;`}),
    mark >= 0 && b({style: `left: ${Math.min(99.6, mark * 100).toFixed(1)}%;`}));

function bars({values, labels = {}, unit, reference, reference_text: referenceText}) {
  const top = unit === "ratio" ? 1 : Math.max(reference ?? 0, ...Object.values(values));
  return [
    Object.entries(values).map(([key, value]) => [
      div(Object.hasOwn(labels, key) ? labels[key] : name(key), `: ${format(value, unit)}`),
      bar(value / top, reference / top),
    ]),
    referenceText && figcaption(`Dashed: ${referenceText}.`),
  ];
}

const phases = ({phases: names, current, progress}) => [
  ol({class: "phases"}, names.map(phase => li({"aria-current": phase === current && "step"}, phase))),
  bar(progress ?? 0),
  figcaption(`${format(progress, "ratio")} copied.`),
];
