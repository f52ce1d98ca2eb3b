// Cluster events as lines. Every event has a line of its own, though a long run of them is folded.
import {folded, name, shortened, tags} from "./dom.js";
import {clock, clockAfter, date, words} from "./units.js";

const {div, p, span, strong, time} = tags;

const RUN_MILLIS = 30 * 60_000;
const SHOWN_RUNS = 20;

// From how many on a run is folded. A balancer round or a deploy makes hundreds of events that nobody reads,
// and an outage or an election is never one of those.
const FOLDED_FROM = {migration: 5, collection_created: 5, index_created: 5, outage: Infinity, election: Infinity};
const USUALLY_FOLDED_FROM = 20;

const LABELS = {
  collection_created: "collections created",
  collection_dropped: "collections dropped",
  gap: "times not watched",
  index_created: "indexes created",
  index_dropped: "indexes dropped",
  look_back: "looks back",
};

export const labelOf = kind => LABELS[kind] ?? `${words(kind)}s`;
export const placeOf = event => event.namespace ?? event.shard;

// Takes events newest first, and gives {id, kind, events, from, to}. What is not to be folded is a run of one.
export function runs(events) {
  const all = [];
  const latest = new Map();
  for (const event of events) {
    const key = event.kind === "migration" ? `migration ${event.namespace}` : event.kind;
    const run = latest.get(key);
    if (run && Date.parse(run.at(-1).at) - Date.parse(event.at) < RUN_MILLIS) {
      run.push(event);
    } else {
      all.push([event]);
      latest.set(key, all.at(-1));
    }
  }
  const isLong = run => run.length >= (FOLDED_FROM[run[0].kind] ?? USUALLY_FOLDED_FROM);
  const ids = new Map();
  return all.flatMap(run => isLong(run) ? [run] : run.map(event => [event])).map(run => {
    const from = Date.parse(run.at(-1).at);
    const to = Math.max(...run.map(event => Date.parse(event.until ?? event.at)));
    const id = `event-${run[0].kind}-${from}`;
    ids.set(id, (ids.get(id) ?? 0) + 1);
    return {id: `${id}-${ids.get(id)}`, kind: run[0].kind, events: run, from, to};
  }).sort((a, b) => b.from - a.from);
}

function during(from, to, dated) {
  const start = dated ? `${date(from)}, ${clock(from)}` : clock(from);
  return time(start, clockAfter(from, to) !== clock(from) && ` to ${clockAfter(from, to)}`);
}

const line = (event, dated) =>
  p({class: event.kind === "outage" ? "event card critical" : "event"},
    during(event.at, event.until ?? event.at, dated),
    span(
      event.kind === "outage" && strong("Outage. "),
      placeOf(event) && [name(placeOf(event)), ": "],
      event.summary));

export function runLines({id, kind, events, from, to}, dated) {
  const lines = events.map(event => line(event, dated));
  if (events.length === 1) return div({id, class: "run", tabindex: -1}, lines);
  const place = events.every(event => placeOf(event) === placeOf(events[0])) && placeOf(events[0]);
  const label = [during(from, to, dated), " ", place && [name(place), ": "], `${events.length} ${labelOf(kind)}`];
  return div({id, class: "run", tabindex: -1}, folded(`${id}-all`, label, lines));
}

export const eventList = events => shortened("more-events", runs(events).map(run => runLines(run, true)), SHOWN_RUNS);
