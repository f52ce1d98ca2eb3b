// Episodes as Markdown, for a post-mortem. Its times are in UTC.
import {visible} from "./dom.js";
import {words} from "./units.js";

const plain = text => visible(text).replaceAll("\n", " ").replace(/[\\`*[\]<>|#~&$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&");
const utc = instant => `${new Date(instant).toISOString().slice(0, 19).replace("T", " ")}`;
const place = episode => [episode.namespace && ` in ${episode.namespace}`, episode.shard && ` on ${episode.shard}`].filter(Boolean).join("");

function moments(episode) {
  const title = episode.title + place(episode);
  return [[episode.started_at, `${title} began.`], [episode.detected_at, `${title} was detected.`], [episode.alerted_at, `${title} alerted.`],
    [episode.peak_text && episode.peak_at, `${title} peaked at ${episode.peak_text} (${episode.peak_severity}).`], [episode.ended_at, `${title} ended. ${episode.outcome_text}`]];
}

function timetable(episodes, events) {
  const rows = [...episodes.flatMap(moments), ...events.map(event => [event.at, [event.namespace ?? event.shard, event.summary].filter(Boolean).join(": ")])].filter(([at]) => at).sort(([a], [b]) => Date.parse(a) - Date.parse(b));
  return ["| UTC | What happened |", "|---|---|", ...rows.map(([at, text]) => `| ${utc(at)} | ${plain(text)} |`)].join("\n");
}

export function episodeMarkdown(episode, related, events) {
  const cause = episode.caused_by;
  return [
    `## ${plain(episode.title + place(episode))}, ${plain(episode.cluster)}`,
    `${episode.outcome_text ?? "It is still going on."} At its worst it was ${episode.peak_severity ?? episode.severity}.${episode.alerted_at ? "" : " It did not alert."}`,
    `> ${plain(episode.summary)}`,
    cause && `Cause (${cause.confidence}): ${words(cause.kind)}. The evidence is ${plain(cause.basis)}.`,
    timetable([episode, ...related], events),
    Object.entries(episode.evidence_text).map(([label, text]) => `- ${words(label)}: ${plain(text)}`).join("\n"),
    `Remedy: ${plain(episode.remedy)}`,
    `<${episode.url.replace(/#.*/, `#episode-${episode.episode_id}`)}>`,
  ].filter(Boolean).join("\n\n") + "\n";
}

export const timelineMarkdown = (cluster, episodes, events) => `## Timeline of ${plain(cluster)}\n\n${timetable(episodes, events)}\n`;
