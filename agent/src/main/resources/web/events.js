// What the views and the Markdown need to know of cluster events: their words, and which of them form a run.
import {words} from "./units.js";

const RUN_MILLIS = 30 * 60_000;

// How many events a run needs to be folded. A balancer round or a deploy makes hundreds that nobody reads, but
// every outage and election matters.
const FOLDED_FROM = {migration: 5, collection_created: 5, index_created: 5, outage: Infinity, election: Infinity};
const USUALLY_FOLDED_FROM = 20;

const LABELS = {
  collection_created: "collections created",
  collection_dropped: "collections dropped",
  gap: "times not watched",
  index_created: "indexes created",
  index_dropped: "indexes dropped",
  index_effect: "effects of indexes",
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
  return all
    .flatMap(run => (isLong(run) ? [run] : run.map(event => [event])))
    .map(run => {
      const from = Date.parse(run.at(-1).at);
      const to = Math.max(...run.map(event => Date.parse(event.until ?? event.at)));
      const id = `event-${run[0].kind}-${from}`;
      ids.set(id, (ids.get(id) ?? 0) + 1);
      return {id: `${id}-${ids.get(id)}`, kind: run[0].kind, events: run, from, to};
    })
    .sort((a, b) => b.from - a.from);
}
