// Cluster events as lines. Every event has a line of its own, though a long run of them is folded.
import {labelOf, placeOf, runs} from "../events.js";
import {classes, each, html} from "../html.js";
import {clock, clockAfter, date} from "../units.js";
import {folded, name, shortened} from "./blocks.js";

const SHOWN_RUNS = 20;

function during(from, to, dated) {
  const start = dated ? `${date(from)}, ${clock(from)}` : clock(from);
  const end = clockAfter(from, to) !== clock(from) && ` to ${clockAfter(from, to)}`;
  return html`<time>${start}${end}</time>`;
}

const prefix = place => place && [name(place), ": "];

function line(event, dated) {
  const isOutage = event.kind === "outage";
  return html`
    <p class=${classes("event", isOutage && "card critical")}>
      ${during(event.at, event.until ?? event.at, dated)}
      <span>${isOutage && html`<strong>Outage.</strong>`} ${prefix(placeOf(event))}${event.summary}</span>
    </p>
  `;
}

function runLabel({kind, events, from, to}, dated) {
  const sharedPlace = events.every(event => placeOf(event) === placeOf(events[0])) && placeOf(events[0]);
  return html`${during(from, to, dated)} ${prefix(sharedPlace)}${events.length} ${labelOf(kind)}`;
}

export function runLines(run, dated) {
  const lines = run.events.map(event => line(event, dated));
  const content = lines.length === 1 ? lines : folded(`${run.id}-all`, runLabel(run, dated), lines);
  return html`<div id=${run.id} class="run" tabindex="-1">${content}</div>`;
}

const idOf = run => run.id;
const datedRuns = list => each(list, idOf, run => runLines(run, true));

export const eventList = events => shortened("more-events", runs(events), SHOWN_RUNS, datedRuns);
