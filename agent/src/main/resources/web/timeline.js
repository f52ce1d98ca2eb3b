// Episodes and cluster events over hours to weeks, with each cause beside its effects.
import {agent, now, recall} from "./agent.js";
import {card, hashOf} from "./cards.js";
import {copyButton} from "./copy.js";
import {element, name, soft} from "./dom.js";
import {outdated, waiting} from "./figures.js";
import {timelineMarkdown} from "./postmortem.js";
import {clock, date, day, time, words, zone} from "./units.js";

const HOUR = 3_600_000;
const SPANS = {"1h": ["1 hour", HOUR], "6h": ["6 hours", 6 * HOUR], "24h": ["1 day", 24 * HOUR], "7d": ["1 week", 168 * HOUR], "35d": ["5 weeks", 840 * HOUR]};
const RUN_MILLIS = HOUR / 2;
const MAX_LANES = 25;
const MAX_EVENTS = 20;

const start = episode => Date.parse(episode.started_at);
const end = episode => episode.resolved_at ? Date.parse(episode.ended_at ?? episode.resolved_at) : now();
const listedUntil = episode => episode.resolved_at ? Date.parse(episode.resolved_at) : Infinity;

export const isEffectOf = (effect, cause) => effect.caused_by?.id === cause.id && start(effect) <= listedUntil(cause) && start(cause) <= listedUntil(effect);

// Each episode that has no cause among these, with all that follows from it.
function incidents(episodes) {
  const placed = new Set();
  const withEffects = cause => placed.has(cause) ? [] : (placed.add(cause), [cause, ...episodes.filter(each => isEffectOf(each, cause)).flatMap(withEffects)]);
  const roots = episodes.filter(each => !episodes.some(cause => isEffectOf(each, cause)));
  return [...roots, ...episodes].map(withEffects).filter(incident => incident.length > 0);
}

// A balancer round or a deploy makes hundreds of events, which read better as one line.
function runs(events) {
  const all = [];
  const latest = new Map();
  for (const event of events) {
    const kind = `${event.kind} ${event.kind.startsWith("collection_") ? "" : event.namespace}`;
    const run = latest.get(kind);
    if (run && event.kind !== "election" && Date.parse(run.at) - Date.parse(event.at) < RUN_MILLIS) Object.assign(run, {at: event.at, more: run.more + 1});
    else latest.set(kind, all[all.push({...event, more: 0}) - 1]);
  }
  return all;
}

const eventLine = (run, when) => element("p", {class: "event"}, element("time", {}, when(run.at)), element("span", {}, (run.namespace ?? run.shard) && [name(run.namespace ?? run.shard), ": "], run.summary, run.more > 0 && soft(` And ${run.more} more like it.`)));
export const eventList = events => runs(events).slice(0, MAX_EVENTS).map(run => eventLine(run, time));

function lanes(grouped, events, from, to) {
  const share = millis => 100 * Math.min(1, Math.max(0, (millis - from) / (to - from)));
  const place = (first, last) => `right: ${(100 - share(last)).toFixed(2)}%; width: ${(share(last) - share(first)).toFixed(2)}%;`;
  const rows = new Map();
  const add = (key, label, mark) => rows.set(key, {label: rows.get(key)?.label ?? label, marks: [...rows.get(key)?.marks ?? [], mark]});
  grouped.forEach(incident => incident.forEach((episode, i) => add(`${episode.kind} ${episode.namespace ?? episode.shard}`,
    [i > 0 && "↳ ", words(episode.kind), " ", soft(name(episode.namespace ?? episode.shard))],
    element("a", {class: episode.peak_severity, href: hashOf(episode), style: place(start(episode), end(episode)), "aria-label": `${episode.title}, from ${time(episode.started_at)}`}))));
  const episodeRows = [...rows.values()];
  rows.clear();
  runs(events).forEach(event => add(event.kind, soft(event.kind === "gap" ? "not watched" : words(event.kind)),
    element("i", {class: "past", title: event.summary, style: place(Date.parse(event.at), Date.parse(event.until ?? event.at))})));
  const tick = part => (to - from > 48 * HOUR ? date : clock)(from + part * (to - from));
  return element("figure", {id: "lanes"},
    [...episodeRows.slice(0, MAX_LANES), ...rows.values()].map(row => element("div", {class: "lane"}, element("div", {}, row.label), element("div", {class: "track"}, row.marks))),
    element("div", {class: "lane"}, element("div", {class: "soft small"}, episodeRows.length > MAX_LANES && `${episodeRows.length - MAX_LANES} more are listed below`),
      element("div", {class: "ticks soft small"}, [0, 0.25, 0.5, 0.75].map(part => element("span", {}, tick(part))), element("span", {}, "now"))));
}

function diary(grouped, events) {
  const entries = [
    ...grouped.map(incident => ({at: start(incident[0]), content: incident.map((episode, i) => card(episode, {effect: i > 0}))})),
    ...runs(events).map(run => ({at: Date.parse(run.at), content: eventLine(run, clock)})),
  ].sort((a, b) => b.at - a.at);
  return entries.map((entry, i) => [(i === 0 || day(entry.at) !== day(entries[i - 1].at)) && element("h2", {}, day(entry.at)), entry.content]);
}

export function timeline(asked) {
  const span = Object.hasOwn(SPANS, asked) ? asked : "24h";
  const answer = recall(`api/v1/episodes?since=${span}`);
  const chooser = element("nav", {class: "chips", "aria-label": "Span"}, Object.entries(SPANS).map(([key, [label]]) => element("a", {href: `#timeline/${key}`, "aria-current": key === span && "true"}, label)));
  if (!answer.value) return [chooser, waiting(answer, "The timeline")];
  const {episodes, events, complete} = answer.value;
  const grouped = incidents(episodes);
  return element("div", {id: "timeline"}, chooser, outdated(answer),
    !complete && element("p", {class: "card warning"}, "This is not everything: only the newest fit, or the history cannot be read."),
    episodes.length + events.length === 0 ? element("p", {class: "card unknown"}, "This agent has recorded nothing in that time. It knows only what it watched or looked back on.") : [
      lanes(grouped, events, now() - SPANS[span][1], now()),
      element("p", {class: "soft small"}, `Times are in ${zone(now())}. `, copyButton("copy-timeline", "Copy as Markdown", () => timelineMarkdown(agent.status.cluster, episodes, events))),
      diary(grouped, events)]);
}
