// One finding as a page: in the present while it is open, and as a past episode afterwards.
import {agent, recall} from "./agent.js";
import {badge, card, tone} from "./cards.js";
import {chart} from "./charts.js";
import {copyable, copyButton} from "./copy.js";
import {between, collectionLink, element, link, name, section, sentence, table} from "./dom.js";
import {ageTag, findingStaleSeconds, waiting} from "./figures.js";
import {watcherLink} from "./headline.js";
import {episodeMarkdown} from "./postmortem.js";
import {runbook} from "./runbook.js";
import {eventList, isEffectOf} from "./timeline.js";
import {time, words} from "./units.js";

const LEAD_UP_MILLIS = 15 * 60_000;
const MAX_EARLIER = 10;
const NAMES = /^(app_name|user|fields?|zone|member)$/;
// A forecast means nothing once the episode is over.
const FORECASTS = /^seconds_(to_limit|remaining)/;

// The value carries its own unit.
const label = key => words(key.replace(/^seconds_/, "time_").replace(/_(bytes_per_second|bytes|seconds|ratio)$/, "").replace(/^app_name$/, "application"));

function whoIsTold(finding) {
  if (finding.resolved_at) return finding.alerted_at ? `It alerted at ${time(finding.alerted_at)}.` : "It never alerted.";
  return `${finding.alerting ? "Alerting" : "Not alerting"}: ${finding.alerting_reason}${finding.expected ? ` (${finding.expected})` : ""}.`
    + (finding.alerts_at ? ` If it goes on, it alerts at ${time(finding.alerts_at)}.` : "");
}

function head(finding, stale) {
  const cause = finding.caused_by;
  const text = sentence(finding.summary, finding.namespace);
  const peak = finding.peak_at && ` At its worst, at ${time(finding.peak_at)}, it was ${finding.peak_severity}${finding.peak_text ? ` and measured ${finding.peak_text}` : ""}.`;
  return element("div", {id: "head"},
    element("h1", {}, badge(finding), finding.title),
    stale > 0 && element("p", {class: "card warning", id: "stale"}, "The agent cannot judge this now. The figures below are ", ageTag(stale), "."),
    finding.resolved_at ? [element("p", {class: "lead"}, finding.outcome_text, peak), element("blockquote", {}, "Its last report: ", text)] : element("p", {class: "lead"}, text),
    element("p", {class: "soft"}, between(" · ", [collectionLink(finding.namespace), name(finding.shard),
      finding.resolved_at ? `${time(finding.started_at)} to ${time(finding.ended_at ?? finding.resolved_at)}` : `since ${time(finding.started_at)}`, finding.paused && "not under way at the moment"])),
    element("p", {id: "told"}, whoIsTold(finding)),
    cause && element("p", {}, `Cause (${cause.confidence}): `, element("a", {href: `#finding-${cause.id}`, id: "cause"}, words(cause.kind)), `. The evidence is ${cause.basis}.`));
}

function evidence(finding) {
  const rows = Object.entries(finding.evidence_text).filter(([key]) => !(finding.resolved_at && FORECASTS.test(key)));
  return section(finding.resolved_at ? "Last evidence" : "Evidence", table([], rows.map(([key, text]) => [label(key), NAMES.test(key) ? name(text) : text])));
}

function quieten({mute, expect}) {
  return element("details", {id: "quieten"}, element("summary", {}, "Stop it from alerting"),
    element("p", {}, "Add one of these to the agent's settings file, under the same key if you have it already, and send the agent SIGHUP. An alert that is firing then ends, and its resolution says why. To be left alone for a few hours, use a silence in Alertmanager."),
    element("p", {}, "To hide it until it gets worse:"), copyable("mute", mute),
    expect && [element("p", {}, "If it is a planned job, which should alert only when it is far larger than usual:"), copyable("expect", expect)]);
}

// What else happened from a little before its onset to its end.
function surroundings(finding) {
  const since = new Date(Date.parse(finding.started_at) - LEAD_UP_MILLIS).toISOString();
  const {episodes = [], events = []} = recall(`api/v1/episodes?since=${since}${finding.resolved_at ? `&until=${finding.resolved_at}` : ""}`, 10).value ?? {};
  return {related: episodes.filter(other => isEffectOf(other, finding) || isEffectOf(finding, other)),
    events: events.filter(event => event.kind !== "look_back" && (!event.namespace || !finding.namespace || event.namespace === finding.namespace))};
}

function unknown(history) {
  if (agent.status.role === "standby") return element("p", {class: "lead"}, "This agent is a standby. ", watcherLink(`Open this finding at the watcher, ${agent.status.watcher}`), ".");
  return history.value ? element("p", {class: "lead"}, "This agent does not know this finding: it is older than its history, or another agent reported it.") : waiting(history, "This finding");
}

export function findingPage(id, episodeId) {
  const history = recall(`api/v1/episodes?id=${id}`);
  const episodes = history.value?.episodes ?? [];
  const wanted = each => each.id === id && (!episodeId || each.episode_id === episodeId);
  const listed = [...agent.findings, ...agent.status.muted, ...agent.status.resolved].find(wanted);
  // A standby's own record of a finding ended when it stopped watching.
  const recorded = listed ? episodes.find(each => each.episode_id === listed.episode_id) : (episodeId || agent.status.role !== "standby") && episodes.find(each => wanted(each) && each.resolved_at);
  const back = element("p", {}, link("#", "← All findings"));
  if (!listed && !recorded) return [back, unknown(history)];
  const finding = {...recorded, ...listed};
  const open = !finding.resolved_at;
  const stale = findingStaleSeconds(finding);
  const {related, events} = surroundings(finding);
  const others = episodes.filter(each => each.episode_id !== finding.episode_id);
  return element("article", {id: "detail", class: `${tone(finding)}${stale > 0 ? " stale" : ""}`}, back, head(finding, stale),
    open && section("What to do", element("p", {}, finding.remedy)),
    element("div", {class: "columns", id: "facts"}, finding.chart && chart(finding.chart, open && stale === 0), evidence(finding)),
    open && section("Confirm it in mongosh", element("p", {class: "soft"}, "This command only reads."), copyable("confirm", finding.confirm)),
    open && !finding.muted && quieten(finding.settings),
    related.length > 0 && section("Causes and effects", related.map(each => card(each, {effect: false}))),
    events.length > 0 && section("Around that time", eventList(events)),
    others.length > 0 && section("Other episodes", others.slice(0, MAX_EARLIER).map(each => card(each, {effect: false}))),
    element("p", {id: "export"}, copyButton("copy-markdown", "Copy as Markdown", () => episodeMarkdown(finding, related, events))),
    open && runbook(finding));
}
