// Episodes as Markdown: the first draft of a post-mortem. Its times are in UTC.
import {incidents, isOver, peakOf, startOf, titleOf} from "./episodes.js";
import {labelOf, placeOf, runs} from "./events.js";
import {visible} from "./text.js";
import {count} from "./units.js";

// An underscore inside a word is never emphasis.
const SPECIAL = /[\\`*[\]<>|#~&$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;

// These would begin a list or underline a heading.
const LEADING = /^[-+=]|(?<=^\d{1,9})[.)](?= )/;

const plain = text => visible(text).replaceAll("\n", " ").replace(SPECIAL, "\\$&").replace(LEADING, "\\$&");
const utc = instant => new Date(instant).toISOString().slice(0, 19).replace("T", " ");
const moment = instant => `${utc(instant)} UTC`;
const blocks = (...parts) => parts.flat(Infinity).filter(Boolean).join("\n\n");
const bullets = items =>
  items
    .filter(Boolean)
    .map(item => `- ${plain(item)}`)
    .join("\n");

const heading = episode =>
  [
    episode.title ?? titleOf(episode.kind),
    episode.namespace && ` in ${episode.namespace}`,
    episode.shard && !episode.namespace && ` on ${episode.shard}`,
  ]
    .filter(Boolean)
    .join("");

function ending(episode) {
  const {ended_after: after, ended_at: at} = episode;
  if (!at) return undefined;
  if (after) return `Ended: between ${utc(after)} and ${moment(at)}`;
  return `${isOver(episode) ? "Ended" : "No longer seen"}: ${moment(at)}`;
}

function alerting(episode) {
  if (episode.looked_back) return "Alerted: no; it was found afterwards, by looking back over the writes";
  return `Alerted: ${episode.alerted_at ? moment(episode.alerted_at) : "no"}`;
}

function account(episode, ownCause) {
  const {caused_by: cause, evidence} = episode;
  const peakAt = episode.peak_at && `at ${moment(episode.peak_at)}`;
  const worst = [episode.peak_severity ?? episode.severity, peakOf(episode), peakAt].filter(Boolean).join(", ");
  return [
    `> ${plain(episode.summary)}`,
    bullets([
      cause &&
        `Cause (${cause.confidence}): ${ownCause ? heading(ownCause) : titleOf(cause.kind)}. ` +
          `The evidence: ${cause.basis}.`,
      evidence.app_name && `Application: ${evidence.app_name}`,
      `Began: ${moment(episode.started_at)}`,
      alerting(episode),
      `At its worst${episode.resolved_at ? "" : " so far"}: ${worst}`,
      ending(episode),
      `Outcome: ${episode.outcome_text ?? "It is still going on."}`,
    ]),
    `<${episode.url.replace(/#.*/, `#episode-${episode.episode_id}`)}>`,
  ];
}

const story = members =>
  members.map(({episode, causes}) => [
    causes.length > 0 ? `#### Effect: ${plain(heading(episode))}` : `### ${plain(heading(episode))}`,
    account(episode, causes.at(-1)),
  ]);

function episodeRows({episode, causes}) {
  const what = heading(episode);
  const cause = causes.at(-1);
  const why = cause ? `, as a ${episode.caused_by.confidence} effect of “${heading(cause)}”` : "";
  const wasDetectedLater = !episode.looked_back && episode.detected_at !== episode.started_at;
  const over = isOver(episode) && !episode.ended_after ? "ended" : "was no longer seen";
  return [
    {at: episode.started_at, text: `${what} began${why}.`},
    {at: wasDetectedLater && episode.detected_at, text: `${what} was detected.`},
    {at: episode.alerted_at, text: `${what} alerted.`},
    {at: episode.ended_at && episode.peak_text && episode.peak_at, text: `${what} peaked at ${peakOf(episode)}.`},
    {at: episode.ended_at, text: `${what} ${over}. ${episode.outcome_text}`},
  ].filter(row => row.at);
}

const placed = (event, text) => [placeOf(event), text].filter(Boolean).join(": ");

// Only a balancer round is summed up, since its moves all read alike.
function eventRows({kind, events, from, to}) {
  if (kind === "migration" && events.length > 1) {
    const failed = events.filter(event => event.summary.endsWith("failed.")).length;
    const sum = `${events.length} ${labelOf(kind)}${failed > 0 ? `, of which ${failed} failed` : ""}.`;
    return [{at: from, until: to, text: placed(events[0], sum)}];
  }
  return events.map(event => ({at: event.at, until: event.until, text: placed(event, event.summary)}));
}

// Within one second the rows keep their order, which has each cause ahead of its effects.
function timetable(members, events) {
  const rows = [...runs(events).flatMap(eventRows), ...members.flatMap(episodeRows)]
    .sort((first, second) => utc(first.at).localeCompare(utc(second.at)))
    .map(({at, until, text}) => `| ${utc(at)}${until ? ` to ${utc(until)}` : ""} | ${plain(text)} |`);
  return rows.length > 0 && ["| UTC | What happened |", "|---|---|", ...rows].join("\n");
}

export function episodeMarkdown(episode, related, events) {
  const members = incidents([episode, ...related]).flat();
  const own = members.find(member => member.episode === episode);
  return (
    blocks(
      `## ${plain(heading(episode))}, ${plain(episode.cluster)}`,
      own.causes.map(cause => [`### The cause: ${plain(heading(cause))}`, account(cause)]),
      own.causes.length > 0 && `### What it led to: ${plain(heading(episode))}`,
      account(episode, own.causes.at(-1)),
      story(members.filter(member => member.causes.includes(episode))),
      "### Evidence",
      bullets(episode.evidence_words.map(({label, text}) => `${label}: ${text}`)),
      "### Sequence",
      timetable(members, events),
      "### Remedy",
      plain(episode.remedy),
    ) + "\n"
  );
}

function totals(episodes, outages) {
  const critical = episodes.filter(episode => episode.peak_severity === "critical").length;
  const alerted = episodes.filter(episode => episode.alerted_at).length;
  const open = episodes.filter(episode => !episode.resolved_at).length;
  return (
    `The agent recorded ${count(episodes.length, "episode")} and ${count(outages.length, "outage")} ` +
    "of the database." +
    (episodes.length > 0
      ? ` Of the episodes, ${critical} became critical, ${alerted} alerted and ${open} had not ` +
        "ended when this was copied."
      : "")
  );
}

// The incidents and the events come newest first, and a post-mortem tells them oldest first.
export function timelineMarkdown(cluster, {from, to}, grouped, events, doubts) {
  const told = [...grouped].sort(([first], [second]) => startOf(first.episode) - startOf(second.episode));
  const episodes = told.flat().map(member => member.episode);
  const ofKinds = (...kinds) => events.filter(event => kinds.includes(event.kind)).reverse();
  const dated = event => `${moment(event.at)}: ${placed(event, event.summary)}`;
  const outages = ofKinds("outage");
  const unseen = [...doubts.map(doubt => doubt.text(moment)), ...ofKinds("gap", "look_back").map(dated)];
  const sequence = timetable(told.flat(), events);
  return (
    blocks(
      `# Timeline of ${plain(cluster)}, ${utc(from)} to ${moment(to)}`,
      totals(episodes, outages),
      outages.length > 0 && ["## Outages", bullets(outages.map(dated))],
      told.length > 0 && ["## Incidents", told.map(story)],
      sequence && ["## Sequence", sequence],
      unseen.length > 0 && ["## What was not watched", bullets(unseen)],
    ) + "\n"
  );
}
