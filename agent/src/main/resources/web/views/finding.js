// One finding as a page: in the present while it is open, and as a past episode afterwards.
import {agent, recall} from "../agent.js";
import {causeOf, mayBeUnmended, peakOf, titleOf} from "../episodes.js";
import {classes, each, html} from "../html.js";
import {between, collectionLink, lead, name, section, sentence} from "../parts/blocks.js";
import {badge, cardSection, lookedBack, title, tone, when} from "../parts/cards.js";
import {chart} from "../parts/charts.js";
import {copyable, copyButton} from "../parts/copy.js";
import {eventList} from "../parts/eventlines.js";
import {ageTag, findingStaleSeconds, waiting} from "../parts/figures.js";
import {atTheWatcher} from "../parts/headline.js";
import {runbook} from "../parts/runbook.js";
import {episodeMarkdown} from "../postmortem.js";
import {time} from "../units.js";
import {loadAround} from "./load.js";
import {timelineAround} from "./timeline.js";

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

const atItsWorst = finding =>
  finding.peak_at && [
    ` At its worst, at ${time(finding.peak_at)}, it was ${finding.peak_severity}`,
    finding.peak_text && ` and measured ${peakOf(finding)}`,
    ".",
  ];

// The link leads to the run of the cause that went with this episode, and never to a later one.
function causeLine(finding, related) {
  const cause = finding.caused_by;
  const run = cause.episode_id ?? causeOf(finding, related)?.episode_id;
  const href = finding.resolved_at ? run && `#episode-${run}` : `#finding-${cause.id}`;
  const named = href ? html`<a id="cause" href=${href}>${titleOf(cause.kind)}</a>` : titleOf(cause.kind);
  return html`<p>Cause (${cause.confidence}): ${named}. The evidence: ${cause.basis}.</p>`;
}

const staleNotice = seconds => html`
  <p id="stale" class="card warning">The agent cannot judge this now. The figures below are ${ageTag(seconds)}.</p>
`;

function report(finding) {
  const summary = sentence(finding.summary, finding.namespace);
  if (!finding.resolved_at) return lead(summary);
  return html`
    <p class="lead">${finding.outcome_text}${atItsWorst(finding)}</p>
    <blockquote>It reported: ${summary}</blockquote>
  `;
}

function head(finding, related, stale) {
  const whereAndWhen = [
    collectionLink(finding.namespace),
    name(finding.shard),
    when(finding),
    finding.paused && "not under way at the moment",
  ];
  const outgrown = !finding.resolved_at && finding.mute_outgrown;
  return html`
    <div id="head">
      <h1>${badge(finding)}${title(finding)}${lookedBack(finding)}</h1>
      ${stale > 0 && staleNotice(stale)} ${report(finding)}
      <p class="soft">${between(" · ", whereAndWhen)}</p>
      ${outgrown && html`<p id="outgrown" class="card warning">${outgrown}</p>`}
      <p id="told">${whoIsTold(finding)}</p>
      ${finding.caused_by && causeLine(finding, related)}
    </div>
  `;
}

const evidenceRow = row => html`
  <tr>
    <td>${row.label}</td>
    <td>${NAMES.test(row.name) ? name(row.text) : row.text}</td>
  </tr>
`;

function evidence({evidence_words: all, resolved_at: ended}) {
  const rows = all.filter(row => !(ended && FORECASTS.test(row.name)));
  const table = html`
    <table class="pairs">
      <tbody>
        ${each(rows, row => row.name, evidenceRow)}
      </tbody>
    </table>
  `;
  return section(ended ? "Evidence at the time" : "Evidence", table);
}

const facts = (finding, forecasts) => html`
  <div id="facts" class="columns">${finding.chart && chart(finding.chart, forecasts)} ${evidence(finding)}</div>
`;

const confirm = command =>
  section("Confirm it in mongosh", html`<p class="soft">This command only reads.</p>`, copyable("confirm", command));

const plannedJob = lines => html`
  <p>If it is a planned job, which should alert only when it is far larger than usual:</p>
  ${copyable("expect", lines)}
`;

function quieten({settings: {mute, expect}, mute_outgrown: outgrown}) {
  const purpose = outgrown
    ? "To accept it as it is now, put this in place of its earlier mute:"
    : "To hide it until it gets worse:";
  return html`
    <details id="quieten">
      <summary>Stop it from alerting</summary>
      <p>
        Add one of these to the agent's settings file${agent.page && ", in this cluster's entry"}, under the same key if
        you have it already, and send the agent SIGHUP. To be left alone for a few hours, use a silence in Alertmanager.
      </p>
      <p>${purpose}</p>
      ${copyable("mute", mute)} ${expect && plannedJob(expect)}
    </details>
  `;
}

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

function whyUnknown(history) {
  if (agent.status.role === "standby") return lead(atTheWatcher("this finding"));
  if (!history.value) return waiting(history, "This finding");
  return lead("This agent does not know this finding: it is older than its history, or another agent reported it.");
}

// The status has its present state, and the history has its peak.
function lookUp(id, episodeId, episodes) {
  const wanted = one => one.id === id && (!episodeId || one.episode_id === episodeId);
  const listed = [...agent.findings, ...agent.status.muted, ...agent.status.resolved].find(wanted);
  if (listed) {
    const recorded = episodes.find(one => one.episode_id === listed.episode_id) ?? {};
    const peak = Object.entries(recorded).filter(([key]) => /^(peak|detected)_/.test(key));
    return {...Object.fromEntries(peak), ...listed};
  }
  // A standby's own record of a finding ended when it stopped watching.
  if (!episodeId && agent.status.role === "standby") return undefined;
  return episodes.find(one => wanted(one) && one.resolved_at);
}

// Without an episode's id, it shows the finding's latest episode.
export function findingPage(id, episodeId) {
  const history = recall(`api/v1/episodes?id=${id}`);
  const episodes = history.value?.episodes ?? [];
  const finding = lookUp(id, episodeId, episodes);
  const back = html`<a href="#">← All findings</a>`;
  if (!finding) return [html`<p>${back}</p>`, whyUnknown(history)];

  const open = !finding.resolved_at;
  const needsWork = open || mayBeUnmended(finding);
  const stale = findingStaleSeconds(finding);
  const {related, events} = surroundings(finding);
  const otherEpisodes = episodes.filter(one => one.episode_id !== finding.episode_id);
  const markdown = () => episodeMarkdown(finding, related, events);
  const links = [
    back,
    html`<a id="around" href=${timelineAround(finding)}>See it on the timeline</a>`,
    html`<a id="its-load" href=${loadAround(finding)}>See the load</a>`,
  ];
  const sections = [
    head(finding, related, stale),
    needsWork && section("What to do", html`<p>${finding.remedy}</p>`),
    facts(finding, open && stale === 0),
    needsWork && finding.confirm && confirm(finding.confirm),
    open && finding.settings && quieten(finding),
    cardSection("Causes and effects", related),
    events.length > 0 && section("Around that time", eventList(events)),
    cardSection("Other episodes", otherEpisodes),
  ];
  return html`
    <article id="detail" class=${classes(tone(finding), stale > 0 && "stale")}>
      <p>${between(" · ", links)}</p>
      ${sections}
      <p id="export">${copyButton("copy-markdown", "Copy as Markdown", markdown)}</p>
      ${needsWork && runbook(finding)}
    </article>
  `;
}

export default {address: /^#finding-(\w+)$/, tab: "Overview", draw: findingPage};
