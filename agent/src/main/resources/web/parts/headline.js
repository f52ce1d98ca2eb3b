// The lines that stay at the top: the worst thing known, and how well the agent sees.
import {agent} from "../agent.js";
import {html} from "../html.js";
import {visibleName} from "../text.js";
import {count, duration, format, time, words} from "../units.js";
import {between, link} from "./blocks.js";
import {ageTag, findingStaleSeconds, isSampled, staleSeconds} from "./figures.js";

const STOPPED_SECONDS = 10;
export const RANK = ["critical", "blind", "warning", "unknown", "partial", "fine"];

const line = (tone, text) => ({tone, text});
const listed = names => names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
const named = checks => listed(checks.map(check => words(check.name)));

function watcherLink(text) {
  const url = agent.status.watcher_url;
  return url ? link(`${url}/${agent.page}${location.hash}`, text) : text;
}

// Where a standby sends its reader for something that only the watcher has.
export function atTheWatcher(what) {
  const {watcher} = agent.status;
  return watcher === "nobody"
    ? "This agent may not watch, and it sees no other agent that does."
    : ["This agent is a standby. ", watcherLink(`Open ${what} at the watcher, ${watcher}`), "."];
}

// A detector that fires for one subject can still be unable to judge another.
const detectorsThatAre = state =>
  agent.status.detectors.filter(
    detector => detector.state === state || detector.unjudged?.subjects.some(subject => subject.state === state),
  );

// How well the agent sees, as {tone, text}.
export function sight() {
  const {status} = agent;
  const blindSources = status.sources.filter(source => source.state === "blind");
  const limitedSources = status.sources.filter(source => source.state === "fine" && source.reason);
  const away = status.shards.filter(shard => shard.trouble && shard.name).map(shard => visibleName(shard.name));
  const [blind, warming, partial] = ["blind", "warming", "partial"].map(detectorsThatAre);
  if (status.age_seconds > STOPPED_SECONDS) {
    return line("blind", "The agent has stopped judging; nothing below is current");
  }
  if (status.login_failing) {
    return line("blind", `The agent cannot log in to the database: ${status.sources[0].reason}`);
  }
  if (!status.up) return line("blind", `Cannot reach the database: ${status.sources[0].reason}`);
  if (status.watcher === "nobody") return line("blind", "No agent is watching this cluster");
  if (status.role === "standby") {
    return line("unknown", ["This agent is a standby. The findings are at the watcher, ", watcherLink(status.watcher)]);
  }
  if (away.length > 0) return line("blind", `Cannot see ${listed(away)}`);
  if (blindSources.length > 0) return line("blind", `Partly blind: cannot read ${named(blindSources)}`);
  if (blind.length > 0) return line("blind", `Partly blind: ${named(blind)}`);
  if (warming.length > 0) return line("unknown", `Warming up: no verdict yet from ${count(warming.length, "check")}`);
  if (partial.length + limitedSources.length > 0) {
    return line("partial", `The checks are running, with no full verdict on ${named([...partial, ...limitedSources])}`);
  }
  return line("fine", `All ${status.detectors.filter(each => each.verdict !== "unknown").length} checks are running`);
}

// The list has each cause ahead of its effects, so its first finding need not be the gravest.
function worstFinding() {
  const problems = agent.findings.filter(finding => finding.severity !== "info");
  const worst = problems.find(finding => finding.severity === "critical") ?? problems[0];
  if (!worst) return undefined;
  const secondsLeft = findingStaleSeconds(worst) === 0 && worst.evidence.seconds_to_limit;
  return line(worst.severity, [
    link(
      `${agent.page}#finding-${worst.id}`,
      `${worst.severity === "critical" ? "Critical" : "Warning"}: ${worst.title}`,
    ),
    secondsLeft > 0 && ` (about ${duration(secondsLeft)} left)`,
    problems.length > 1 && `, and ${problems.length - 1} more`,
  ]);
}

function whenLost(found) {
  const logIn = html`<button type="button" id="login" @click=${() => location.reload()}>Log in</button>`;
  const first = agent.lost === "login" ? ["The agent asks for a login. ", logIn] : "Lost the agent; retrying";
  if (found) return {tone: "blind", first, second: ["Last known: ", found.text]};
  return {tone: "blind", first, second: agent.status && `What is shown dates from ${time(agent.status.updated_at)}`};
}

function whenNothingIsFound({tone, text}) {
  const muted = agent.status.muted.length > 0 ? `, apart from ${agent.status.muted.length} muted` : "";
  if (tone === "fine") return {tone, first: `No problems found${muted}`, second: text};
  if (tone === "partial") return {tone, first: `No problems found in what was checked${muted}`, second: text};
  return {tone, first: text};
}

// The header's tone, its first line, and perhaps a second.
export function lines() {
  const found = agent.status && worstFinding();
  if (agent.lost) return whenLost(found);
  if (!found) return whenNothingIsFound(sight());
  const [graver, other] = [found, sight()].sort((a, b) => RANK.indexOf(a.tone) - RANK.indexOf(b.tone));
  const look = other.tone === "fine" ? "soft" : `toned ${other.tone}`;
  return {tone: graver.tone, first: graver.text, second: html`<span class=${look}>${other.text}</span>`};
}

// It is in the header because whoever pasted a mute is far down a finding's page.
const refusedReload = error => html`
  <p id="reload" class="card critical small" role="alert">
    <strong>The earlier settings still hold.</strong> <span>${error[0].toUpperCase() + error.slice(1)}</span>
  </p>
`;

export function headline({tone, first, second} = lines()) {
  const error = agent.status?.reload_error;
  return html`
    <header id="trust" class=${tone}>
      <strong id="verdict" role="status">${first}</strong>
      ${second && html`<div id="sight">${second}</div>`} ${error && refusedReload(error)}
    </header>
  `;
}

function freshness({read_at: readAt, streams}) {
  const stale = staleSeconds();
  if (stale > 0) return readAt && ["data ", ageTag(stale)];
  const lag = Math.max(...streams.map(stream => stream.lag_seconds));
  return Number.isFinite(lag) && html`<span class="unbroken">stream lag ${duration(lag)}</span>`;
}

export function vitals() {
  const {cluster, role, streams, server_version: version} = agent.status;
  const ratio = Math.min(1, ...streams.map(stream => stream.sample_ratio));
  const facts = [
    agent.page && link("./", "All clusters"),
    html`<strong>${visibleName(cluster)}</strong>`,
    version && `MongoDB ${version}`,
    role,
    freshness(agent.status),
    isSampled() && `1 write in ${format(Math.round(1 / ratio), "count")} is read, so counts are estimates`,
  ];
  return html`<div id="vitals">${between(" · ", facts)}</div>`;
}
