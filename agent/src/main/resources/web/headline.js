// The line that stays at the top: the worst thing known, and then how well the agent sees.
import {agent} from "./agent.js";
import {between, link, tags, visibleName} from "./dom.js";
import {ageTag, findingStaleSeconds, isSampled, staleSeconds} from "./figures.js";
import {count, duration, format, time, words} from "./units.js";

const {button, div, p, span, strong} = tags;

const STOPPED_SECONDS = 10;
const RANK = ["critical", "blind", "warning", "unknown", "partial", "fine"];

const listed = names => names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
const named = checks => listed(checks.map(check => words(check.name)));

function watcherLink(text) {
  const url = agent.status.watcher_url;
  return url ? link(`${url}/${location.hash}`, text) : text;
}

// Where a standby sends its reader for something that only the watcher has.
export function atTheWatcher(what) {
  const {watcher} = agent.status;
  return watcher === "nobody"
    ? "This agent may not watch, and it sees no other agent that does."
    : ["This agent is a standby. ", watcherLink(`Open ${what} at the watcher, ${watcher}`), "."];
}

// A detector that fires for one subject can still be unable to judge another.
const detectorsThatAre = state => agent.status.detectors.filter(detector =>
  detector.state === state || detector.unjudged?.subjects.some(subject => subject.state === state));

// A tone, and a text.
export function sight() {
  const {status} = agent;
  const blindSources = status.sources.filter(source => source.state === "blind");
  const limitedSources = status.sources.filter(source => source.state === "fine" && source.reason);
  const away = status.shards.filter(shard => shard.trouble && shard.name).map(shard => visibleName(shard.name));
  const [blind, warming, partial] = ["blind", "warming", "partial"].map(detectorsThatAre);
  if (status.age_seconds > STOPPED_SECONDS) return ["blind", "The agent has stopped judging; nothing below is current"];
  if (status.login_failing) return ["blind", `The agent cannot log in to the database: ${status.sources[0].reason}`];
  if (!status.up) return ["blind", `Cannot reach the database: ${status.sources[0].reason}`];
  if (status.watcher === "nobody") return ["blind", "No agent is watching this cluster"];
  if (status.role === "standby") {
    return ["unknown", ["This agent is a standby. The findings are at the watcher, ", watcherLink(status.watcher)]];
  }
  if (away.length > 0) return ["blind", `Cannot see ${listed(away)}`];
  if (blindSources.length > 0) return ["blind", `Partly blind: cannot read ${named(blindSources)}`];
  if (blind.length > 0) return ["blind", `Partly blind: ${named(blind)}`];
  if (warming.length > 0) return ["unknown", `Warming up: no verdict yet from ${count(warming.length, "check")}`];
  if (partial.length + limitedSources.length > 0) {
    return ["partial", `The checks are running, with no full verdict on ${named([...partial, ...limitedSources])}`];
  }
  return ["fine", `All ${status.detectors.filter(each => each.verdict !== "unknown").length} checks are running`];
}

// The list has each cause ahead of its effects, so its first finding need not be the gravest.
function worstFinding() {
  const problems = agent.findings.filter(finding => finding.severity !== "info");
  const worst = problems.find(finding => finding.severity === "critical") ?? problems[0];
  if (!worst) return undefined;
  const secondsLeft = findingStaleSeconds(worst) === 0 && worst.evidence.seconds_to_limit;
  return [worst.severity, [
    link(`#finding-${worst.id}`, `${worst.severity === "critical" ? "Critical" : "Warning"}: ${worst.title}`),
    secondsLeft > 0 && ` (about ${duration(secondsLeft)} left)`,
    problems.length > 1 && `, and ${problems.length - 1} more`,
  ]];
}

function nothingFound([tone, text]) {
  const muted = agent.status.muted.length > 0 ? `, apart from ${agent.status.muted.length} muted` : "";
  if (tone === "fine") return [tone, `No problems found${muted}`, text];
  if (tone === "partial") return [tone, `No problems found in what was checked${muted}`, text];
  return [tone, text];
}

// A tone, the first line, and perhaps a second.
function lines() {
  const found = agent.status && worstFinding();
  if (agent.lost) {
    const lastKnown = found
      ? ["Last known: ", found[1]]
      : agent.status && `What is shown dates from ${time(agent.status.updated_at)}`;
    const login = ["The agent asks for a login. ", button({type: "button", id: "login"}, "Log in")];
    return ["blind", agent.lost === "login" ? login : "Lost the agent; retrying", lastKnown];
  }
  if (!found) return nothingFound(sight());
  const [first, second] = [found, sight()].sort(([a], [b]) => RANK.indexOf(a) - RANK.indexOf(b));
  return [...first, span({class: second[0] === "fine" ? "soft" : `toned ${second[0]}`}, second[1])];
}

// It stays in sight on every view, since whoever pasted a mute is far down a finding's page.
const refusedReload = error => error &&
  p({id: "reload", class: "card critical small", role: "alert"},
    strong("The earlier settings still hold. "),
    error[0].toUpperCase() + error.slice(1));

export function headline() {
  const [tone, first, second] = lines();
  const content = [
    strong({id: "verdict", role: "status"}, first),
    second && div({id: "sight"}, second),
    refusedReload(agent.status?.reload_error),
  ];
  return {tone, content};
}

function freshness({read_at: readAt, streams}) {
  const stale = staleSeconds();
  if (stale > 0) return readAt && ["data ", ageTag(stale)];
  const lag = Math.max(...streams.map(stream => stream.lag_seconds));
  return Number.isFinite(lag) && span({class: "unbroken"}, `stream lag ${duration(lag)}`);
}

export function vitals() {
  const {cluster, role, streams, server_version: version} = agent.status;
  const ratio = Math.min(1, ...streams.map(stream => stream.sample_ratio));
  return div({id: "vitals"}, between(" · ", [
    strong(visibleName(cluster)),
    version && `MongoDB ${version}`,
    role,
    freshness(agent.status),
    isSampled() && `1 write in ${format(Math.round(1 / ratio), "count")} is read, so counts are estimates`,
  ]));
}
