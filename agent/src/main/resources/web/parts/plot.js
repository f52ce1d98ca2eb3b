// <series-plot .series=${{points, unit, limit, crossing}}> draws a line over time with uPlot. With a crossing, which is
// the moment at which the line will reach the limit, it also draws that forecast.
import {clock, date, exactClock, format} from "../units.js";

const DAY_SECONDS = 86_400;
const HEIGHT = 230;
const POWERS_OF_TWO = Array.from({length: 45}, (_, power) => 2 ** power);
const DARK = matchMedia("(prefers-color-scheme: dark)");

function tickLabels(_, ticks) {
  const step = ticks.length > 1 ? ticks[1] - ticks[0] : 60;
  const moments = ticks.map(tick => tick * 1000);
  if (step >= DAY_SECONDS) return moments.map(date);
  return moments.map((at, index) => {
    const beginsDay = index === 0 || date(at) !== date(moments[index - 1]);
    return (step < 60 ? exactClock(at) : clock(at)) + (beginsDay ? `\n${date(at)}` : "");
  });
}

export const timeAxis = style => ({...style, space: 68, values: tickLabels});

// The moments, and then the values of each line: what was measured, the forecast and the limit.
function columns({points, limit, crossing}) {
  const moments = points.map(([at]) => at);
  const values = points.map(([, value]) => value);
  if (!crossing) return [moments, values];
  const withCrossing = [...moments, Math.max(crossing, moments.at(-1) + 1)];
  const forecast = [...points.slice(1).map(() => null), values.at(-1), limit];
  return [withCrossing, [...values, null], forecast, withCrossing.map(() => limit)];
}

function options({width, unit, isOnePoint, forecasts, colours: [tone, text, soft, line]}) {
  const measured = {stroke: tone, width: 3, points: {show: isOnePoint}};
  const forecast = {stroke: tone, width: 2, dash: [6, 5], points: {show: false}};
  const limit = {stroke: text, points: {show: false}};
  const axis = {stroke: soft, grid: {stroke: line, width: 1}, ticks: {show: false}};
  const steps = unit === "bytes" && {incrs: POWERS_OF_TWO};
  return {
    width,
    height: HEIGHT,
    series: forecasts ? [{}, measured, forecast, limit] : [{}, measured],
    legend: {show: false},
    cursor: {show: false},
    scales: {y: {range: (_, min, max) => [0, max * 1.08 || 1]}},
    axes: [timeAxis(axis), {...axis, ...steps, size: 66, values: (_, ticks) => ticks.map(tick => format(tick, unit))}],
  };
}

// An element that holds a plot. A subclass gives its look(), the options(look) that follow from that, and columns().
export class PlotElement extends HTMLElement {
  #plot;
  #look;
  #resizes = new ResizeObserver(() => this.#draw());
  #recolour = () => this.#draw();

  // The plot takes its width and colours from the view, which is not yet all in the document.
  drawSoon() {
    queueMicrotask(() => this.#draw());
  }

  connectedCallback() {
    this.#resizes.observe(this);
    DARK.addEventListener("change", this.#recolour);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    DARK.removeEventListener("change", this.#recolour);
    this.#plot?.destroy();
    this.#plot = this.#look = undefined;
  }

  // New points go into the plot that is there. Only a new look needs a new plot.
  #draw() {
    if (!this.isConnected) return;
    const style = getComputedStyle(this);
    const look = {
      width: this.clientWidth,
      colours: ["--tone", "--text", "--soft", "--line"].map(property => style.getPropertyValue(property)),
      ...this.look(),
    };
    if (JSON.stringify(look) === JSON.stringify(this.#look)) {
      this.#plot.setData(this.columns());
    } else {
      this.#plot?.destroy();
      this.#plot = new uPlot(this.options(look), this.columns(), this);
      this.#look = look;
    }
  }
}

class SeriesPlot extends PlotElement {
  #series;

  set series(series) {
    this.#series = series;
    this.drawSoon();
  }

  look() {
    const {unit, points, crossing} = this.#series;
    return {unit, isOnePoint: points.length === 1, forecasts: Boolean(crossing)};
  }

  options(look) {
    return options(look);
  }

  columns() {
    return columns(this.#series);
  }
}

customElements.define("series-plot", SeriesPlot);
