// A finding or an episode as an item in a list.
import {between, element, sentence, soft} from "./dom.js";
import {ageTag, findingStaleSeconds} from "./figures.js";
import {time, words} from "./units.js";

export const state = finding => finding.resolved_at ? "ended" : finding.muted ? "muted" : finding.severity;
export const badge = finding => element("span", {class: "badge"}, state(finding));
export const tone = finding => finding.resolved_at || finding.muted ? "past" : finding.severity;
export const hashOf = finding => finding.resolved_at ? `#episode-${finding.episode_id}` : `#finding-${finding.id}`;

function standing(finding) {
  if (finding.resolved_at) return `was ${finding.peak_severity ?? finding.severity}`;
  return finding.muted ? finding.alerting_reason : finding.alerting ? "alerting" : "not alerting";
}

export function card(finding, {effect = Boolean(finding.caused_by)} = {}) {
  const stale = findingStaleSeconds(finding);
  const cause = finding.caused_by;
  const text = sentence(finding.summary, finding.namespace);
  return element("a", {class: `card ${tone(finding)}${effect ? " effect" : ""}${stale > 0 ? " stale" : ""}`, href: hashOf(finding), id: `card-${finding.resolved_at ? finding.episode_id : finding.id}`},
    element("div", {}, badge(finding), element("strong", {}, finding.title), " ", ageTag(stale)),
    finding.resolved_at ? element("p", {}, finding.outcome_text, " ", soft("Last report: “", text, "”")) : element("p", {}, text),
    element("div", {class: "soft small"}, between(" · ", [`${finding.resolved_at ? "began" : "since"} ${time(finding.started_at)}`, standing(finding),
      finding.evidence.app_name && `application ${finding.evidence.app_name}`, cause && `${cause.confidence} effect of ${words(cause.kind)}`])));
}
