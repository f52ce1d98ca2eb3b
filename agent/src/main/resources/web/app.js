// Polls the agent, says whether it can be trusted, and chooses the view.
import {cluster} from "./cluster.js";
import {element, update} from "./dom.js";
import {card, hide, show} from "./finding.js";
import {format, time, words} from "./units.js";

const POLL_MILLIS = 2000;
const STALE_SECONDS = 10;
const byId = id => document.getElementById(id);
let latest;
let recalled = {};

function trust(status) {
  // A detector that fires for one subject can still be unable to judge another.
  const has = (detector, state) => detector.state === state || detector.unjudged?.subjects.some(subject => subject.state === state);
  const named = state => status.detectors.filter(detector => has(detector, state)).map(detector => words(detector.name));
  const blind = status.sources.filter(source => source.state === "blind");
  if (status.age_seconds > STALE_SECONDS) return ["blind", "The agent has stopped judging; nothing below is current"];
  if (!status.up) return ["blind", `Cannot reach the database: ${status.sources[0].reason}`];
  if (status.role === "standby") return ["unknown", `Standby: the watcher is ${status.watcher}, and only it knows the findings`];
  if (blind.length > 0) return ["blind", `Partly blind: cannot read ${blind.map(source => words(source.name)).join(", ")}`];
  if (named("blind").length > 0) return ["blind", `Partly blind: ${named("blind").join(", ")}`];
  if (named("warming").length > 0) return ["unknown", `Warming up: ${named("warming").length} detectors have no verdict yet`];
  if (named("partial").length > 0 || status.sources.some(source => source.state === "fine" && source.reason)) return ["unknown", "Watching in part; see what was checked, below"];
  return ["fine", "Watching, and nothing is blind"];
}

function vitals({cluster: name, role, age_seconds: age, streams, server_version: version}) {
  const ratio = Math.min(1, ...streams.map(stream => stream.sample_ratio));
  return [name, version && `MongoDB ${version}`, role, `data ${format(Math.max(0, Math.round(age)), "seconds")} old`,
    streams.length > 0 && `stream lag ${format(Math.max(...streams.map(stream => stream.lag_seconds)), "seconds")}`,
    streams.length > 0 && (ratio < 1 ? `sampling 1 in ${Math.round(1 / ratio)}, so counts are estimates` : "exact counts")].filter(Boolean).join(" · ");
}

function banner(tone, verdict, detail) {
  byId("trust").className = tone;
  update(byId("verdict"), verdict);
  update(byId("vitals"), detail);
}

function render() {
  if (!latest || document.body.classList.contains("lost")) return;
  const {status, findings} = latest;
  banner(...trust(status), vitals(status));
  document.title = `${findings.length > 0 ? `(${findings.length}) ` : ""}${status.cluster} · mongowatch`;
  update(byId("notes"), status.notes.map(note => element("p", {class: "card warning"}, note)));
  const id = location.hash.match(/^#finding-(\w+)$/)?.[1];
  byId("detail").hidden = !id;
  byId("overview").hidden = Boolean(id);
  if (id) return show(byId("detail"), id, [...findings, ...status.muted, ...status.resolved].find(finding => finding.id === id) ?? recall(id), status.role === "standby" && status.watcher);
  hide();
  const fine = status.detectors.filter(detector => detector.verdict === "fine").length;
  const whole = trust(status)[0] === "fine";
  update(byId("findings"), element("h2", {}, "Findings"), findings.length > 0 ? findings.map(card)
    : element("p", {class: `card ${whole ? "fine" : "unknown"}`}, `None from the ${fine} of ${status.detectors.length} detectors that have a verdict. They are listed under "What was checked".`));
  update(byId("cluster"), cluster(status));
}

// The last episode of a finding that is no longer listed. The page is drawn again when it comes.
function recall(id) {
  if (recalled.id !== id) {
    const asked = recalled = {id};
    read(`api/v1/episodes?id=${id}`).then(({episodes}) => {
      asked.episode = episodes[0];
      render();
    }, () => recalled = {});
  }
  return recalled.episode;
}

async function read(path) {
  // Built from the origin, because fetch refuses an address that carries a login.
  const response = await fetch(new URL(path, location.origin + location.pathname), {signal: AbortSignal.timeout(2 * POLL_MILLIS)});
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

async function poll() {
  setTimeout(poll, POLL_MILLIS);
  try {
    const [status, {findings}] = await Promise.all([read("api/v1/status"), read("api/v1/findings")]);
    latest = {status, findings};
    document.body.classList.remove("lost");
  } catch {
    document.body.classList.add("lost");
    document.title = "Lost the agent · mongowatch";
    banner("blind", "Lost the agent; retrying", latest ? `What is shown dates from ${time(latest.status.updated_at)}.` : "");
  }
  render();
}

addEventListener("hashchange", render);
addEventListener("resize", render);
poll();
