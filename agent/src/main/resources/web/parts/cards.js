// A finding or an episode as an item in a list.
import {agent} from "../agent.js";
import {hashOf, isOver, peakOf, titleOf} from "../episodes.js";
import {classes, each, html} from "../html.js";
import {clockAfter, period, time} from "../units.js";
import {aside, between, section, sentence, shortened, tag} from "./blocks.js";
import {ageTag, findingStaleSeconds} from "./figures.js";

const SHOWN_CARDS = 10;

const state = finding => (finding.resolved_at ? "ended" : finding.muted ? "muted" : finding.severity);
export const badge = finding => html`<span class="badge">${state(finding)}</span>`;
export const tone = finding => (finding.resolved_at || finding.muted ? "past" : finding.severity);
export const title = finding => finding.title ?? titleOf(finding.kind);
export const lookedBack = finding => finding.looked_back && [" ", tag("found by looking back")];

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

function report(finding) {
  const summary = sentence(finding.summary, finding.namespace);
  if (finding.resolved_at) {
    return html`<p>${finding.outcome_text} <span class="soft">It reported: “${summary}”</span></p>`;
  }
  const outgrown = finding.mute_outgrown && html`<p><strong>${finding.mute_outgrown}</strong></p>`;
  return [html`<p>${summary}</p>`, outgrown];
}

function particulars(finding) {
  const {caused_by: cause, evidence} = finding;
  return between(" · ", [
    when(finding),
    finding.peak_text && `peak ${peakOf(finding)}`,
    standing(finding),
    evidence.app_name && `application ${evidence.app_name}`,
    cause && `${cause.confidence} effect of “${titleOf(cause.kind)}”`,
  ]);
}

export const cardId = finding => `card-${finding.resolved_at ? finding.episode_id : finding.id}`;

// The depth is the number of causes above it in the list.
export function card(finding, depth = 0) {
  const stale = findingStaleSeconds(finding);
  const look = classes("card", tone(finding), depth > 0 && "effect", stale > 0 && "stale");
  return html`
    <a id=${cardId(finding)} class=${look} .style=${`--depth: ${depth}`} href=${agent.page + hashOf(finding)}>
      <div>${badge(finding)}<strong>${title(finding)}</strong>${lookedBack(finding)} ${ageTag(stale)}</div>
      ${report(finding)} ${aside(particulars(finding))}
    </a>
  `;
}

const cards = findings => each(findings, cardId, finding => card(finding));

// Left out if there are no findings.
export const cardSection = (heading, findings) =>
  findings.length > 0 &&
  section(heading, shortened(`more-${heading.replaceAll(" ", "-")}`, findings, SHOWN_CARDS, cards));
