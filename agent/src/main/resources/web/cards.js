// A finding or an episode as an item in a list.
import {between, section, sentence, shortened, soft, tags} from "./dom.js";
import {hashOf, isOver, peakOf, titleOf} from "./episodes.js";
import {ageTag, findingStaleSeconds} from "./figures.js";
import {clockAfter, period, time} from "./units.js";

const {a, div, p, span, strong} = tags;

const SHOWN_CARDS = 10;

const state = finding => finding.resolved_at ? "ended" : finding.muted ? "muted" : finding.severity;
export const badge = finding => span({class: "badge"}, state(finding));
export const tone = finding => finding.resolved_at || finding.muted ? "past" : finding.severity;
export const lookedBack = finding => finding.looked_back && [" ", span({class: "tag"}, "found by looking back")];

export function when(finding) {
  const {started_at: start, ended_after: after} = finding;
  const end = finding.ended_at ?? finding.resolved_at;
  if (!end) return `since ${time(start)}`;
  if (after) return `began ${time(start)}, ended between ${clockAfter(start, after)} and ${clockAfter(start, end)}`;
  return isOver(finding) ? period(start, end) : `seen ${period(start, end)}`;
}

function standing(finding) {
  if (finding.resolved_at) {
    return `was ${finding.peak_severity ?? finding.severity}, and ${finding.alerted_at ? "alerted" : "did not alert"}`;
  }
  if (finding.muted) return finding.alerting_reason;
  return finding.alerting ? "alerting" : "not alerting";
}

// The depth is the number of causes above it in the list.
export function card(finding, depth = 0) {
  const {caused_by: cause, evidence, resolved_at: ended} = finding;
  const stale = findingStaleSeconds(finding);
  const report = sentence(finding.summary, finding.namespace);
  const attributes = {
    id: `card-${ended ? finding.episode_id : finding.id}`,
    class: `card ${tone(finding)}${depth > 0 ? " effect" : ""}${stale > 0 ? " stale" : ""}`,
    style: depth > 1 && `--depth: ${depth};`,
    href: hashOf(finding),
  };
  return a(attributes,
    div(badge(finding), strong(finding.title ?? titleOf(finding.kind)), lookedBack(finding), " ", ageTag(stale)),
    ended ? p(finding.outcome_text, " ", soft("It reported: “", report, "”")) : p(report),
    !ended && finding.mute_outgrown && p(strong(finding.mute_outgrown)),
    div({class: "soft small"}, between(" · ", [
      when(finding),
      finding.peak_text && `peak ${peakOf(finding)}`,
      standing(finding),
      evidence.app_name && `application ${evidence.app_name}`,
      cause && `${cause.confidence} effect of “${titleOf(cause.kind)}”`,
    ])));
}

export const cardSection = (title, findings) => findings.length > 0 &&
  section(title, shortened(`more-${title.replaceAll(" ", "-")}`, findings.map(each => card(each)), SHOWN_CARDS));
