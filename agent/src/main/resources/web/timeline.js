// Episodes and cluster events over hours to weeks, with each cause beside its effects.
import {agent, now, recall} from "./agent.js";
import {card} from "./cards.js";
import {copyButton} from "./copy.js";
import {footnote, notice, tags} from "./dom.js";
import {endOf, incidents, startOf} from "./episodes.js";
import {runLines, runs} from "./events.js";
import {outdated, waiting} from "./figures.js";
import {atTheWatcher} from "./headline.js";
import {lanes} from "./lanes.js";
import {timelineMarkdown} from "./postmortem.js";
import {day, format, period, time} from "./units.js";

const {a, div, h2, nav} = tags;

const HOUR = 3_600_000;
const SPANS = {
  "1h": ["1 hour", HOUR],
  "6h": ["6 hours", 6 * HOUR],
  "24h": ["1 day", 24 * HOUR],
  "7d": ["1 week", 168 * HOUR],
  "35d": ["5 weeks", 840 * HOUR],
};

// The most that one answer holds.
const MAX_EPISODES = 300;
const MAX_EVENTS = 2000;

const iso = millis => new Date(millis).toISOString().replace(/\.\d+/, "");
const hashFor = (span, until) => until < now() ? `#timeline/${span}/${iso(until)}` : `#timeline/${span}`;

// The shortest span that holds an episode with some time on either side.
export function timelineAround(episode) {
  const length = endOf(episode) - startOf(episode);
  const span = Object.keys(SPANS).find(key => SPANS[key][1] >= 2 * length) ?? "35d";
  return hashFor(span, episode.resolved_at && endOf(episode) + SPANS[span][1] / 4);
}

function chooser(span, {from, to, isPresent}) {
  const until = isPresent ? undefined : to;
  return nav({class: "chips", "aria-label": "Span"},
    Object.entries(SPANS).map(([key, [label]]) =>
      a({href: hashFor(key, until), "aria-current": key === span && "true"}, label)),
    a({id: "earlier", href: hashFor(span, from)}, "← Earlier"),
    !isPresent && a({id: "later", href: hashFor(span, to + (to - from))}, "Later →"));
}

// From when on an answer that could not hold everything is whole. Of events, it leaves out migrations first.
function wholeSince({episodes, events}, to) {
  const oldest = events.findLast(event => event.kind === "migration") ?? events.at(-1);
  const cuts = [
    episodes.length >= MAX_EPISODES && startOf(episodes.at(-1)),
    events.length >= MAX_EVENTS && Date.parse(oldest.at),
  ].filter(Boolean);
  return cuts.length > 0 ? Math.max(...cuts) : to;
}

// Why an empty stretch may not have been a quiet one. Each doubt has the time that it covers, and a sentence,
// whose moments are worded by the caller.
function doubts(history, {from, to}) {
  const {watched_since: watchedSince, look_back: lookBack, complete} = history;
  const known = watchedSince ? Date.parse(watchedSince) : to;
  return [
    known > from && {
      stretch: [from, known],
      text: at => watchedSince
        ? `This agent has no record of the time before ${at(known)}.`
        : "This agent has not watched the cluster yet.",
    },
    lookBack && Date.parse(lookBack.until) > from && Date.parse(lookBack.since) < to && {
      stretch: [Date.parse(lookBack.since), Date.parse(lookBack.until)],
      text: at => `It is looking back over the writes from ${at(lookBack.since)} to ${at(lookBack.until)}, and has `
        + `read ${format(lookBack.share ?? 0, "ratio")} of that time. What it finds appears when it is done.`,
    },
    !complete && {
      stretch: [from, wholeSince(history, to)],
      text: at => wholeSince(history, to) < to
        ? `Too much happened for one view, so some of what came before ${at(wholeSince(history, to))} is left out. `
          + "Choose a shorter span, and go back with Earlier."
        : "The history cannot be read, so this is not everything.",
    },
  ].filter(Boolean);
}

// A look back reads only writes, so its time was not watched either.
const unseenStretches = events => events
  .filter(event => event.until && ["gap", "outage", "look_back"].includes(event.kind))
  .map(event => [Date.parse(event.at), Date.parse(event.until)]);

function diary(grouped, eventRuns) {
  const entries = [
    ...grouped.map(members => ({
      at: startOf(members[0].episode),
      content: members.map(({episode, causes}) => card(episode, causes.length)),
    })),
    ...eventRuns.map(run => ({at: run.from, content: runLines(run, false)})),
  ].sort((first, second) => second.at - first.at);
  const beginsDay = i => i === 0 || day(entries[i].at) !== day(entries[i - 1].at);
  return entries.map((entry, i) => [beginsDay(i) && h2(day(entry.at)), entry.content]);
}

export function timeline(askedSpan, askedUntil) {
  const span = Object.hasOwn(SPANS, askedSpan) ? askedSpan : "24h";
  const isPresent = !(Date.parse(askedUntil) < now());
  const to = isPresent ? now() : Date.parse(askedUntil);
  const shown = {from: to - SPANS[span][1], to, isPresent};
  const answer = recall(`api/v1/episodes?${isPresent ? `since=${span}` : `since=${iso(shown.from)}&until=${iso(to)}`}`);
  if (!answer.value) return [chooser(span, shown), waiting(answer, "The timeline")];

  const {episodes, events} = answer.value;
  const grouped = incidents(episodes);
  const eventRuns = runs(events);
  const unsure = doubts(answer.value, shown);
  const markdown = () => timelineMarkdown(agent.status.cluster, shown, grouped, events, unsure);
  return div({id: "timeline"},
    chooser(span, shown),
    outdated(answer),
    agent.status.role === "standby" && notice("unknown", atTheWatcher("the timeline")),
    unsure.length > 0 && notice("unknown", unsure.map(doubt => doubt.text(time)).join(" ")),
    lanes(grouped, eventRuns, [...unsure.map(doubt => doubt.stretch), ...unseenStretches(events)], shown),
    footnote(`${period(shown.from, to)}. `, copyButton("copy-timeline", "Copy as Markdown", markdown)),
    episodes.length + events.length === 0 && notice("past", "This agent has recorded nothing in that time."),
    diary(grouped, eventRuns));
}
