// A finding's picture: a series over time, bars, or the phases of a job.
import {html} from "../html.js";
import {format, time, zone} from "../units.js";
import {name} from "./blocks.js";
import "./plot.js";

function series({points, unit, limit, slope}, forecasts) {
  if (points.length === 0) return html`<figcaption>No measurements were kept.</figcaption>`;
  const [last, size] = points.at(-1);
  const crossing = forecasts && slope > 0 && limit > size ? last + (limit - size) / slope : undefined;
  const caption = crossing
    ? `Dashed: at this pace it reaches ${format(limit, unit)} at about ${time(crossing * 1000)}.`
    : `From ${time(points[0][0] * 1000)}. Times are in ${zone(last * 1000)}.`;
  const plotted = {points, unit, limit, crossing};
  return html`
    <series-plot .series=${plotted}></series-plot>
    <figcaption>${caption}</figcaption>
  `;
}

function bar(share, markedShare) {
  const fill = `width: ${(share * 100).toFixed(1)}%`;
  const mark = markedShare >= 0 && `left: ${Math.min(99.6, markedShare * 100).toFixed(1)}%`;
  return html`<div class="bar"><i .style=${fill}></i>${mark && html`<b .style=${mark}></b>`}</div>`;
}

function bars({values, labels = {}, unit, reference, reference_text: referenceText}) {
  const top = unit === "ratio" ? 1 : Math.max(reference ?? 0, ...Object.values(values));
  const labelled = ([key, value]) => html`
    <div>${Object.hasOwn(labels, key) ? labels[key] : name(key)}: ${format(value, unit)}</div>
    ${bar(value / top, reference / top)}
  `;
  const caption = referenceText && html`<figcaption>Dashed: ${referenceText}.</figcaption>`;
  return [Object.entries(values).map(labelled), caption];
}

const phases = ({phases: names, current, progress}) => html`
  <ol class="phases">
    ${names.map(phase => html`<li aria-current=${phase === current && "step"}>${phase}</li>`)}
  </ol>
  ${bar(progress ?? 0)}
  <figcaption>${format(progress, "ratio")} copied.</figcaption>
`;

const TYPES = {series, bars, phases};

// Ask for a forecast only of what is open and current.
export const chart = (picture, forecasts) => html`
  <section id="chart">
    <h2>${picture.title}</h2>
    <figure>${TYPES[picture.type](picture, forecasts)}</figure>
  </section>
`;
