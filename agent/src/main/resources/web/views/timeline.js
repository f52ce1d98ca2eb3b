// Episodes and cluster events over hours to weeks, with each cause beside its effects.
import {agent, now, recall} from "../agent.js";
import {endOf, incidents, startOf} from "../episodes.js";
import {runs} from "../events.js";
import {each, html} from "../html.js";
import {footnote, notice} from "../parts/blocks.js";
import {card} from "../parts/cards.js";
import {copyButton} from "../parts/copy.js";
import {runLines} from "../parts/eventlines.js";
import {outdated, waiting} from "../parts/figures.js";
import {atTheWatcher} from "../parts/headline.js";
import {lanes} from "../parts/lanes.js";
import {timelineMarkdown} from "../postmortem.js";
import {day, format, period, time} from "../units.js";

const HOUR = 3_600_000;
const SPANS = {
  "1h": {label: "1 hour", millis: HOUR},
  "6h": {label: "6 hours", millis: 6 * HOUR},
  "24h": {label: "1 day", millis: 24 * HOUR},
  "7d": {label: "1 week", millis: 168 * HOUR},
  "35d": {label: "5 weeks", millis: 840 * HOUR},
};

// The most that one answer holds.
const MAX_EPISODES = 300;
const MAX_EVENTS = 2000;

const iso = millis => new Date(millis).toISOString().replace(/\.\d+/, "");
const hashFor = (span, until) => (until < now() ? `#timeline/${span}/${iso(until)}` : `#timeline/${span}`);

// The shortest span that holds an episode with some time on either side.
export function timelineAround(episode) {
  const length = endOf(episode) - startOf(episode);
  const span = Object.keys(SPANS).find(key => SPANS[key].millis >= 2 * length) ?? "35d";
  return hashFor(span, episode.resolved_at && endOf(episode) + SPANS[span].millis / 4);
}

function chooser(span, {from, to, isPresent}) {
  const until = isPresent ? undefined : to;
  const chip = key =>
    html`<a href=${hashFor(key, until)} aria-current=${key === span && "true"}>${SPANS[key].label}</a>`;
  return html`
    <nav class="chips" aria-label="Span">
      ${Object.keys(SPANS).map(chip)}
      <a id="earlier" href=${hashFor(span, from)}>← Earlier</a>
      ${!isPresent && html`<a id="later" href=${hashFor(span, to + (to - from))}>Later →</a>`}
    </nav>
  `;
}

// An answer that is too long loses its oldest entries, and migrations before other events. This gives the moment
// after which nothing is missing.
function wholeSince({episodes, events}, to) {
  const oldest = events.findLast(event => event.kind === "migration") ?? events.at(-1);
  const cuts = [
    episodes.length >= MAX_EPISODES && startOf(episodes.at(-1)),
    events.length >= MAX_EVENTS && Date.parse(oldest.at),
  ].filter(Boolean);
  return cuts.length > 0 ? Math.max(...cuts) : to;
}

// A doubt says why an empty stretch may not have been a quiet one. Its text takes the function that words a moment,
// since the page and the Markdown use different zones.
function beforeTheHistory({watched_since: watchedSince}, {from, to}) {
  const known = watchedSince ? Date.parse(watchedSince) : to;
  if (known <= from) return undefined;
  const text = at =>
    watchedSince
      ? `This agent has no record of the time before ${at(known)}.`
      : "This agent has not watched the cluster yet.";
  return {stretch: [from, known], text};
}

function stillLookingBack({look_back: lookBack}, {from, to}) {
  if (!lookBack) return undefined;
  const [since, until] = [lookBack.since, lookBack.until].map(Date.parse);
  if (until <= from || since >= to) return undefined;
  const text = at =>
    `It is looking back over the writes from ${at(since)} to ${at(until)}, and has ` +
    `read ${format(lookBack.share ?? 0, "ratio")} of that time. What it finds appears when it is done.`;
  return {stretch: [since, until], text};
}

function cutShort(history, {from, to}) {
  if (history.complete) return undefined;
  const whole = wholeSince(history, to);
  const text = at =>
    whole < to
      ? `Too much happened for one view, so some of what came before ${at(whole)} is left out. ` +
        "Choose a shorter span, and go back with Earlier."
      : "The history cannot be read, so this is not everything.";
  return {stretch: [from, whole], text};
}

// A look back reads only writes, so its time was not watched either.
const unseenStretches = events =>
  events
    .filter(event => event.until && ["gap", "outage", "look_back"].includes(event.kind))
    .map(event => [Date.parse(event.at), Date.parse(event.until)]);

// The incidents and the runs of events, newest first, under a heading for each day.
function diary(grouped, eventRuns) {
  const incidentEntry = members => ({
    id: members[0].episode.episode_id,
    at: startOf(members[0].episode),
    content: members.map(({episode, causes}) => card(episode, causes.length)),
  });
  const runEntry = run => ({id: run.id, at: run.from, content: runLines(run, false)});
  const entries = [...grouped.map(incidentEntry), ...eventRuns.map(runEntry)].sort((a, b) => b.at - a.at);
  const beginsDay = i => i === 0 || day(entries[i].at) !== day(entries[i - 1].at);
  const headed = (entry, i) => [beginsDay(i) && html`<h2>${day(entry.at)}</h2>`, entry.content];
  return each(entries, entry => entry.id, headed);
}

function draw(askedSpan, askedUntil) {
  const span = Object.hasOwn(SPANS, askedSpan) ? askedSpan : "24h";
  const isPresent = !(Date.parse(askedUntil) < now());
  const to = isPresent ? now() : Date.parse(askedUntil);
  const shown = {from: to - SPANS[span].millis, to, isPresent};
  const query = isPresent ? `since=${span}` : `since=${iso(shown.from)}&until=${iso(to)}`;
  const answer = recall(`api/v1/episodes?${query}`);
  if (!answer.value) return [chooser(span, shown), waiting(answer, "The timeline")];

  const {episodes, events} = answer.value;
  const grouped = incidents(episodes);
  const eventRuns = runs(events);
  const doubts = [beforeTheHistory, stillLookingBack, cutShort].map(find => find(answer.value, shown)).filter(Boolean);
  const unwatched = [...doubts.map(doubt => doubt.stretch), ...unseenStretches(events)];
  const markdown = () => timelineMarkdown(agent.status.cluster, shown, grouped, events, doubts);
  const sections = [
    chooser(span, shown),
    outdated(answer),
    agent.status.role === "standby" && notice("unknown", atTheWatcher("the timeline")),
    doubts.length > 0 && notice("unknown", doubts.map(doubt => doubt.text(time)).join(" ")),
    lanes(grouped, eventRuns, unwatched, shown),
    footnote(`${period(shown.from, to)}. `, copyButton("copy-timeline", "Copy as Markdown", markdown)),
    episodes.length + events.length === 0 && notice("past", "This agent has recorded nothing in that time."),
    diary(grouped, eventRuns),
  ];
  return html`<div id="timeline">${sections}</div>`;
}

export default {address: /^#timeline(?:\/(\w+)(?:\/(.+))?)?$/, tab: "Timeline", home: "#timeline", draw};
