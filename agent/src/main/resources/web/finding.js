// One finding as a page: in the present while it is open, and as a past episode afterwards.
import {agent, recall} from "./agent.js";
import {badge, cardSection, lookedBack, tone, when} from "./cards.js";
import {chart} from "./charts.js";
import {copyable, copyButton} from "./copy.js";
import {between, collectionLink, link, name, section, sentence, table, tags} from "./dom.js";
import {causeOf, mayBeUnmended, peakOf, titleOf} from "./episodes.js";
import {eventList} from "./events.js";
import {ageTag, findingStaleSeconds, waiting} from "./figures.js";
import {atTheWatcher} from "./headline.js";
import {episodeMarkdown} from "./postmortem.js";
import {runbook} from "./runbook.js";
import {timelineAround} from "./timeline.js";
import {time} from "./units.js";

const {a, article, blockquote, details, div, h1, p, summary} = tags;

const LEAD_UP_MILLIS = 15 * 60_000;
const NAMES = /^(app_name|user|fields?|zone|member)$/;
// A forecast means nothing once the episode is over.
const FORECASTS = /seconds_(to_limit|remaining)$/;

function whoIsTold(finding) {
  if (finding.resolved_at) {
    return finding.alerted_at ? `It alerted at ${time(finding.alerted_at)}.` : "It never alerted.";
  }
  return [
    `${finding.alerting ? "Alerting" : "Not alerting"}: ${finding.alerting_reason}`,
    finding.expected && ` (${finding.expected})`,
    ".",
    finding.alerts_at && ` If it goes on, it alerts at ${time(finding.alerts_at)}.`,
    finding.alert_held && " Its earlier alert stays open, and quiet, until the fault ends.",
  ];
}

const atItsWorst = finding => finding.peak_at && [
  ` At its worst, at ${time(finding.peak_at)}, it was ${finding.peak_severity}`,
  finding.peak_text && ` and measured ${peakOf(finding)}`,
  ".",
];

// The link leads to the run of the cause that went with this episode, and never to a later one.
function causeLine(finding, related) {
  const cause = finding.caused_by;
  const run = cause.episode_id ?? causeOf(finding, related)?.episode_id;
  const href = finding.resolved_at ? run && `#episode-${run}` : `#finding-${cause.id}`;
  return p(
    `Cause (${cause.confidence}): `,
    href ? a({href, id: "cause"}, titleOf(cause.kind)) : titleOf(cause.kind),
    `. The evidence: ${cause.basis}.`);
}

function head(finding, related, stale) {
  const ended = finding.resolved_at;
  const report = sentence(finding.summary, finding.namespace);
  return div({id: "head"},
    h1(badge(finding), finding.title ?? titleOf(finding.kind), lookedBack(finding)),
    stale > 0 && p({class: "card warning", id: "stale"},
      "The agent cannot judge this now. The figures below are ", ageTag(stale), "."),
    p({class: "lead"}, ended ? [finding.outcome_text, atItsWorst(finding)] : report),
    ended && blockquote("It reported: ", report),
    p({class: "soft"}, between(" · ", [
      collectionLink(finding.namespace),
      name(finding.shard),
      when(finding),
      finding.paused && "not under way at the moment",
    ])),
    !ended && finding.mute_outgrown && p({class: "card warning", id: "outgrown"}, finding.mute_outgrown),
    p({id: "told"}, whoIsTold(finding)),
    finding.caused_by && causeLine(finding, related));
}

function evidence(finding) {
  const rows = finding.evidence_words
    .filter(row => !(finding.resolved_at && FORECASTS.test(row.name)))
    .map(row => [row.label, NAMES.test(row.name) ? name(row.text) : row.text]);
  return section(finding.resolved_at ? "Evidence at the time" : "Evidence", table([], rows));
}

const confirm = finding =>
  section("Confirm it in mongosh",
    p({class: "soft"}, "This command only reads."),
    copyable("confirm", finding.confirm));

const quieten = ({settings: {mute, expect}, mute_outgrown: outgrown}) =>
  details({id: "quieten"},
    summary("Stop it from alerting"),
    p("Add one of these to the agent's settings file, under the same key if you have it already, and send the agent ",
      "SIGHUP. To be left alone for a few hours, use a silence in Alertmanager."),
    p(outgrown
      ? "To accept it as it is now, put this in place of its earlier mute:"
      : "To hide it until it gets worse:"),
    copyable("mute", mute),
    expect && [
      p("If it is a planned job, which should alert only when it is far larger than usual:"),
      copyable("expect", expect),
    ]);

// What else happened from a little before its onset to its end.
function surroundings(finding) {
  const since = new Date(Date.parse(finding.started_at) - LEAD_UP_MILLIS).toISOString();
  const until = finding.resolved_at ? `&until=${finding.resolved_at}` : "";
  const {episodes = [], events = []} = recall(`api/v1/episodes?since=${since}${until}`, 10).value ?? {};
  const cause = causeOf(finding, episodes);
  const effects = episodes.filter(other => causeOf(other, episodes)?.episode_id === finding.episode_id);
  const isNear = event => !event.namespace || !finding.namespace || event.namespace === finding.namespace;
  return {
    related: [...new Set([cause, ...effects])].filter(Boolean),
    events: events.filter(event => event.kind !== "look_back" && isNear(event)),
  };
}

function unknown(history) {
  if (agent.status.role === "standby") return p({class: "lead"}, atTheWatcher("this finding"));
  if (!history.value) return waiting(history, "This finding");
  return p({class: "lead"},
    "This agent does not know this finding: it is older than its history, or another agent reported it.");
}

// The status has its present state, and the history has its peak.
function lookUp(id, episodeId, episodes) {
  const wanted = each => each.id === id && (!episodeId || each.episode_id === episodeId);
  const listed = [...agent.findings, ...agent.status.muted, ...agent.status.resolved].find(wanted);
  if (listed) {
    const recorded = episodes.find(each => each.episode_id === listed.episode_id) ?? {};
    const peak = Object.entries(recorded).filter(([key]) => /^(peak|detected)_/.test(key));
    return {...Object.fromEntries(peak), ...listed};
  }
  // A standby's own record of a finding ended when it stopped watching.
  if (!episodeId && agent.status.role === "standby") return undefined;
  return episodes.find(each => wanted(each) && each.resolved_at);
}

export function findingPage(id, episodeId) {
  const history = recall(`api/v1/episodes?id=${id}`);
  const episodes = history.value?.episodes ?? [];
  const finding = lookUp(id, episodeId, episodes);
  const back = link("#", "← All findings");
  if (!finding) return [p(back), unknown(history)];

  const open = !finding.resolved_at;
  const needsWork = open || mayBeUnmended(finding);
  const stale = findingStaleSeconds(finding);
  const {related, events} = surroundings(finding);
  const markdown = () => episodeMarkdown(finding, related, events);
  return article({id: "detail", class: `${tone(finding)}${stale > 0 ? " stale" : ""}`},
    p(back, " · ", a({id: "around", href: timelineAround(finding)}, "See it on the timeline")),
    head(finding, related, stale),
    needsWork && section("What to do", p(finding.remedy)),
    div({class: "columns", id: "facts"},
      finding.chart && chart(finding.chart, open && stale === 0),
      evidence(finding)),
    needsWork && finding.confirm && confirm(finding),
    open && finding.settings && quieten(finding),
    cardSection("Causes and effects", related),
    events.length > 0 && section("Around that time", eventList(events)),
    cardSection("Other episodes", episodes.filter(each => each.episode_id !== finding.episode_id)),
    p({id: "export"}, copyButton("copy-markdown", "Copy as Markdown", markdown)),
    needsWork && runbook(finding));
}
