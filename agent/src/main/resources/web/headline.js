// The line that stays at the top: the worst thing known, and then how well the agent sees.
import {agent} from "./agent.js";
import {between, element, link, visibleName} from "./dom.js";
import {ageTag, isSampled, staleSeconds} from "./figures.js";
import {count, duration, format, time, words} from "./units.js";

const STOPPED_SECONDS = 10;
const RANK = ["critical", "blind", "warning", "unknown", "fine"];
const listed = names => names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");

export const watcherLink = (...text) => agent.status.watcher_url ? link(`${agent.status.watcher_url}/${location.hash}`, text) : text;

export function sight() {
  const {status} = agent;
  // A detector that fires for one subject can still be unable to judge another.
  const having = state => status.detectors.filter(each => each.state === state || each.unjudged?.subjects.some(subject => subject.state === state));
  const names = list => listed(list.map(each => words(each.name)));
  const blind = status.sources.filter(source => source.state === "blind");
  const away = status.shards.filter(shard => shard.trouble && shard.name).map(shard => visibleName(shard.name));
  if (status.age_seconds > STOPPED_SECONDS) return ["blind", "The agent has stopped judging; nothing below is current"];
  if (status.login_failing) return ["blind", `The agent cannot log in to the database: ${status.sources[0].reason}`];
  if (!status.up) return ["blind", `Cannot reach the database: ${status.sources[0].reason}`];
  if (status.watcher === "nobody") return ["blind", "No agent is watching this cluster"];
  if (status.role === "standby") return ["unknown", ["This agent is a standby. The findings are at the watcher, ", watcherLink(status.watcher)]];
  if (away.length > 0) return ["blind", `Cannot see ${listed(away)}`];
  if (blind.length > 0) return ["blind", `Partly blind: cannot read ${names(blind)}`];
  if (having("blind").length > 0) return ["blind", `Partly blind: ${names(having("blind"))}`];
  if (having("warming").length > 0) return ["unknown", `Warming up: no verdict yet from ${count(having("warming").length, "check")}`];
  if (having("partial").length > 0 || status.sources.some(source => source.state === "fine" && source.reason)) return ["unknown", "Some things have not been checked; the overview lists them"];
  return ["fine", `All ${status.detectors.filter(each => each.verdict !== "unknown").length} checks are running`];
}

function worstFinding() {
  const problems = agent.findings.filter(finding => finding.severity !== "info");
  const worst = problems.find(finding => finding.severity === "critical") ?? problems[0];
  return worst && [worst.severity, [link(`#finding-${worst.id}`, `${worst.severity === "critical" ? "Critical" : "Warning"}: ${worst.title}`),
    problems.length > 1 && `, and ${problems.length - 1} more`]];
}

function lines() {
  const found = agent.status && worstFinding();
  const lastKnown = found ? ["Last known: ", found[1]] : agent.status && `What is shown dates from ${time(agent.status.updated_at)}`;
  if (agent.lost === "login") return ["blind", ["The agent asks for a login. ", element("button", {type: "button", id: "login"}, "Log in")], lastKnown];
  if (agent.lost) return ["blind", "Lost the agent; retrying", lastKnown];
  const seen = sight();
  if (!found) return seen[0] === "fine" ? ["fine", `No problems found${agent.status.muted.length > 0 ? `, apart from ${agent.status.muted.length} muted` : ""}`, seen[1]] : seen;
  const [first, second] = [found, seen].sort((a, b) => RANK.indexOf(a[0]) - RANK.indexOf(b[0]));
  return [first[0], first[1], element("span", {class: second[0] === "fine" ? "soft" : `toned ${second[0]}`}, second[1])];
}

export function headline() {
  const [tone, first, second] = lines();
  return {tone, content: [element("strong", {id: "verdict", role: "status"}, first), second && element("div", {id: "sight"}, second)]};
}

export function vitals() {
  const {cluster, role, streams, server_version: version} = agent.status;
  const stale = staleSeconds();
  const ratio = Math.min(1, ...streams.map(stream => stream.sample_ratio));
  return element("div", {id: "vitals"}, between(" · ", [element("strong", {}, visibleName(cluster)), version && `MongoDB ${version}`, role,
    stale > 0 ? agent.status.read_at && ["data ", ageTag(stale)] : streams.length > 0 && element("span", {class: "unbroken"}, `stream lag ${duration(Math.max(...streams.map(stream => stream.lag_seconds)))}`),
    isSampled() && `1 write in ${format(Math.round(1 / ratio), "count")} is read, so counts are estimates`]));
}
