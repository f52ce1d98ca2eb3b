// The timeline's picture: a lane for each kind of fault in each place, with an effect's lane under its cause's.
import {endOf, hashOf, startOf} from "../episodes.js";
import {labelOf} from "../events.js";
import {classes, each, html} from "../html.js";
import {clock, date, time} from "../units.js";
import {name, shortened, soft} from "./blocks.js";
import {title} from "./cards.js";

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
  const downward = lane => [...lane.below.values()].flatMap(next => [next, ...downward(next)]);
  return downward(top);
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

const percent = part => `${(100 * part).toFixed(2)}%`;

// Where things lie on a track. The unwatched stretches are pairs of moments.
function scaleOf(shown, unwatched) {
  const share = millis => Math.min(1, Math.max(0, (millis - shown.from) / (shown.to - shown.from)));
  return {
    share,
    placed: (from, to) => `right: ${percent(1 - share(to))}; width: ${percent(share(to) - share(from))}`,
    ticks: tickMoments(shown),
    hatched: joined(unwatched).filter(([from, to]) => share(to) - share(from) > VISIBLE_SHARE),
  };
}

const hatching = style => html`<i class="unseen" .style=${style}></i>`;

function lane(label, bars, {placed, ticks, hatched}) {
  const rules = ticks.map(at => html`<i class="rule" .style=${placed(at, at)}></i>`);
  const unwatched = hatched.map(([from, to]) => hatching(placed(from, to)));
  return html`
    <div class="lane">
      ${label}
      <div class="track">${rules}${unwatched}${bars}</div>
    </div>
  `;
}

// A bar is as long as its episode, and the link around it is large enough for a finger.
function episodeBar(episode, {placed}) {
  const [start, end] = [startOf(episode), endOf(episode)];
  const unseen = episode.ended_after && end > start ? (end - Date.parse(episode.ended_after)) / (end - start) : 0;
  const label = `${episode.title}, from ${time(start)}`;
  const look = classes("mark", episode.peak_severity, episode.looked_back && "looked-back");
  return html`
    <a class=${look} .style=${placed(start, end)} href=${hashOf(episode)} title=${label} aria-label=${label}>
      <b>${unseen > 0 && hatching(`width: ${percent(Math.min(1, unseen))}`)}</b>
    </a>
  `;
}

function faultLane({depth, episodes}, scale) {
  const [first] = episodes;
  const label = html`
    <div .style=${`padding-left: ${Math.max(0, depth - 1)}rem`}>
      ${depth > 0 && "↳ "}${title(first)} ${soft(name(first.namespace ?? first.shard))}
    </div>
  `;
  const bars = each(
    episodes,
    episode => episode.episode_id,
    episode => episodeBar(episode, scale),
  );
  return lane(label, bars, scale);
}

function eventBar({id, kind, events, from, to}, {placed}) {
  const what = events.length === 1 ? events[0].summary : `${events.length} ${labelOf(kind)}`;
  const label = `${time(from)}: ${what}`;
  const look = classes("mark", kind === "outage" ? "critical" : "past");
  function show() {
    const lines = document.getElementById(id);
    lines.scrollIntoView({block: "center"});
    lines.focus({preventScroll: true});
  }
  return html`
    <button type="button" class=${look} .style=${placed(from, to)} title=${label} aria-label=${label} @click=${show}>
      <b></b>
    </button>
  `;
}

function eventLane(kind, eventRuns, scale) {
  const label = kind === "outage" ? "Outages of the database" : soft(labelOf(kind));
  const ofKind = eventRuns.filter(run => run.kind === kind);
  const bars = each(
    ofKind,
    run => run.id,
    run => eventBar(run, scale),
  );
  return lane(html`<div>${label}</div>`, bars, scale);
}

function axis({share, ticks}) {
  // A label at either end would stick out.
  const inner = ticks.filter(at => Math.abs(share(at) - 0.5) < 0.45);
  const text = at => (clock(at) === "00:00" ? date(at) : clock(at));
  const labels = inner.map(at => html`<span .style=${`left: ${percent(share(at))}`}>${text(at)}</span>`);
  return html`
    <div class="lane">
      <div></div>
      <div class="ticks soft small">${labels}</div>
    </div>
  `;
}

export function lanes(incidents, eventRuns, unwatched, shown) {
  const scale = scaleOf(shown, unwatched);
  const faults = episodeLanes(incidents);
  const kinds = [...new Set(eventRuns.map(run => run.kind))].sort();
  const faultLanes = some =>
    each(
      some,
      fault => laneKey(fault.episodes[0]),
      fault => faultLane(fault, scale),
    );
  const eventLanes = some => each(some, String, kind => eventLane(kind, eventRuns, scale));
  const rows = [
    eventLanes(kinds.filter(kind => kind === "outage")),
    shortened("more-lanes", faults, SHOWN_LANES, faultLanes),
    faults.length === 0 && lane(html`<div class="soft">no episodes</div>`, [], scale),
    eventLanes(kinds.filter(kind => kind !== "outage")),
  ];
  const legend = [
    scale.hatched.length > 0 && "Hatched: not watched, so it may not have been quiet. ",
    incidents.flat().some(({episode}) => episode.looked_back) && "Hollow: found by looking back.",
  ];
  return html`
    <figure id="lanes">
      ${rows} ${axis(scale)}
      <figcaption>${legend}</figcaption>
    </figure>
  `;
}
