// The timeline's picture: a lane for each kind of fault in each place, with an effect's lane under its cause's.
import {name, shortened, soft, tags} from "./dom.js";
import {endOf, hashOf, startOf, titleOf} from "./episodes.js";
import {labelOf} from "./events.js";
import {clock, date, time} from "./units.js";

const {a, b, button, div, figcaption, figure, i, span} = tags;

const SHOWN_LANES = 25;
const TICK_MINUTES = [15, 120, 360, 2 * 1440, 7 * 1440];
const MAX_TICKS = 5;

// A stretch that is thinner than this would not show, and its event has a mark of its own.
const VISIBLE_SHARE = 0.002;

const laneKey = episode => JSON.stringify([episode.kind, episode.namespace ?? episode.shard]);

// One fault can follow different causes on different days, so it has a lane under each of them.
function episodeLanes(incidents) {
  const top = {below: new Map()};
  for (const {episode, causes} of incidents.flat()) {
    const parent = causes.reduce((lane, cause) => lane.below.get(laneKey(cause)), top);
    const key = laneKey(episode);
    if (!parent.below.has(key)) parent.below.set(key, {depth: causes.length, episodes: [], below: new Map()});
    parent.below.get(key).episodes.push(episode);
  }
  const downward = lane => [...lane.below.values()].flatMap(each => [each, ...downward(each)]);
  return downward(top);
}

function episodeLabel({depth, episodes: [first]}) {
  const place = name(first.namespace ?? first.shard);
  return div({style: `padding-left: ${Math.max(0, depth - 1)}rem;`},
    depth > 0 && "↳ ", first.title ?? titleOf(first.kind), " ", soft(place));
}

// A bar is as long as its episode, and what holds it is large enough for a finger.
function episodeBar(episode, placed) {
  const [start, end] = [startOf(episode), endOf(episode)];
  const unseen = episode.ended_after && end > start ? (end - Date.parse(episode.ended_after)) / (end - start) : 0;
  const label = `${episode.title}, from ${time(start)}`;
  const attributes = {
    class: `mark ${episode.peak_severity}${episode.looked_back ? " looked-back" : ""}`,
    style: placed(start, end),
    href: hashOf(episode),
    title: label,
    "aria-label": label,
  };
  return a(attributes,
    b(unseen > 0 && i({class: "unseen", style: `width: ${Math.min(100, 100 * unseen).toFixed(1)}%;`})));
}

function eventBar({id, kind, events, from, to}, placed) {
  const label = `${time(from)}: ${events.length === 1 ? events[0].summary : `${events.length} ${labelOf(kind)}`}`;
  const attributes = {
    type: "button",
    class: `mark ${kind === "outage" ? "critical" : "past"}`,
    style: placed(from, to),
    title: label,
    "aria-label": label,
    "data-show": id,
  };
  return button(attributes, b());
}

// Round moments on this device's clock, counted from the midnight before the span.
function tickMoments({from, to}) {
  const step = TICK_MINUTES.find(minutes => (to - from) / (minutes * 60_000) <= MAX_TICKS) ?? TICK_MINUTES.at(-1);
  const moments = [];
  for (let i = 1, at = from; at < to; i++) {
    at = new Date(from).setHours(0, i * step, 0, 0);
    if (at > from && at < to) moments.push(at);
  }
  return moments;
}

// Stretches that overlap would be hatched twice.
function joined(stretches) {
  const all = [];
  for (const [from, to] of [...stretches].sort(([first], [second]) => first - second)) {
    if (all.length > 0 && from <= all.at(-1)[1]) all.at(-1)[1] = Math.max(all.at(-1)[1], to);
    else all.push([from, to]);
  }
  return all;
}

// The unknown stretches are pairs of moments.
export function lanes(incidents, eventRuns, unknown, shown) {
  const share = millis => Math.min(1, Math.max(0, (millis - shown.from) / (shown.to - shown.from)));
  const percent = part => `${(100 * part).toFixed(2)}%`;
  const placed = (from, to) => `right: ${percent(1 - share(to))}; width: ${percent(share(to) - share(from))};`;
  const hatched = joined(unknown).filter(([from, to]) => share(to) - share(from) > VISIBLE_SHARE);
  const moments = tickMoments(shown);
  const lane = (label, marks) =>
    div({class: "lane"},
      label,
      div({class: "track"},
        moments.map(at => i({class: "rule", style: placed(at, at)})),
        hatched.map(stretch => i({class: "unseen", style: placed(...stretch)})),
        marks));
  // A label at either end would stick out.
  const tick = at => Math.abs(share(at) - 0.5) < 0.45 &&
    span({style: `left: ${percent(share(at))};`}, clock(at) === "00:00" ? date(at) : clock(at));

  const faults = episodeLanes(incidents);
  const faultLane = each => lane(episodeLabel(each), each.episodes.map(one => episodeBar(one, placed)));
  const eventLane = kind => lane(
    div(kind === "outage" ? "Outages of the database" : soft(labelOf(kind))),
    eventRuns.filter(run => run.kind === kind).map(run => eventBar(run, placed)));
  const kinds = [...new Set(eventRuns.map(run => run.kind))].sort();
  return figure({id: "lanes"},
    kinds.filter(kind => kind === "outage").map(eventLane),
    shortened("more-lanes", faults.map(faultLane), SHOWN_LANES),
    faults.length === 0 && lane(div(soft("no episodes"))),
    kinds.filter(kind => kind !== "outage").map(eventLane),
    div({class: "lane"}, div(), div({class: "ticks soft small"}, moments.map(tick))),
    figcaption(
      hatched.length > 0 && "Hatched: not watched, so it may not have been quiet. ",
      incidents.flat().some(({episode}) => episode.looked_back) && "Hollow: found by looking back."));
}
