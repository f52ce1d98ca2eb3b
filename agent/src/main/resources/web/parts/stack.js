// <load-stack .load=${{times, step, series, cores}}> draws areas on top of each other with uPlot. Dragging across it
// sends a "span" event with the two moments, and a click on an area sends "pick" with that area's place in the list.
import {PlotElement, timeAxis} from "./plot.js";

const HEIGHT = 280;
const LEAST_DRAG_PIXELS = 6;
const TICKS = new Intl.NumberFormat("en", {maximumSignificantDigits: 3});

// The moments, the top of each area from the highest down, and the line of the cores. Each area is drawn down to the
// axis, and the lower ones cover it.
function columns({times, step, sampled, series, cores}) {
  let tops = sampled.map(known => (known ? 0 : null));
  const stacked = series.map(({values}) => (tops = tops.map((top, i) => (top === null ? null : top + values[i]))));
  const closed = values => [...values, values.at(-1) ?? null];
  const moments = [...times, times.at(-1) + step];
  return [moments, ...stacked.reverse().map(closed), moments.map(() => cores ?? null)];
}

class LoadStack extends PlotElement {
  #load;

  set load(load) {
    this.#load = load;
    this.drawSoon();
  }

  look() {
    return {areas: this.#load.series.map(({colour}) => colour).reverse()};
  }

  columns() {
    return columns(this.#load);
  }

  options({width, areas, colours: [, text, soft, line]}) {
    const axis = {stroke: soft, grid: {stroke: line, width: 1}, ticks: {show: false}};
    const paths = uPlot.paths.stepped({align: 1, alignGaps: 1});
    const plain = {points: {show: false}};
    return {
      width,
      height: HEIGHT,
      series: [
        {},
        ...areas.map(colour => ({...plain, paths, width: 0, fill: colour})),
        {...plain, stroke: text, dash: [6, 5]},
      ],
      legend: {show: false},
      cursor: {y: false, points: {show: false}, drag: {setScale: false, dist: LEAST_DRAG_PIXELS}},
      scales: {y: {range: (_, min, max) => [0, max * 1.08 || 1]}},
      axes: [timeAxis(axis), {...axis, size: 46, values: (_, ticks) => ticks.map(tick => TICKS.format(tick))}],
      hooks: {
        setSelect: [plot => this.#dragged(plot)],
        ready: [plot => plot.over.addEventListener("click", event => this.#clicked(plot, event))],
      },
    };
  }

  #dragged(plot) {
    const {left, width} = plot.select;
    if (width < LEAST_DRAG_PIXELS) return;
    const detail = [left, left + width].map(position => 1000 * plot.posToVal(position, "x"));
    this.dispatchEvent(new CustomEvent("span", {detail}));
  }

  #clicked(plot, {clientX, clientY}) {
    const {left, top} = plot.over.getBoundingClientRect();
    const {times, step, series} = this.#load;
    const slot = Math.floor((plot.posToVal(clientX - left, "x") - times[0]) / step);
    let rest = plot.posToVal(clientY - top, "y");
    const detail = series.findIndex(({values}) => (rest -= values[slot] ?? 0) < 0);
    if (detail >= 0) this.dispatchEvent(new CustomEvent("pick", {detail}));
  }
}

customElements.define("load-stack", LoadStack);
