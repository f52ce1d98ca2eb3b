// Talks to the agent, and keeps its last answers for the times when it is away.
import {redraw} from "./html.js";

const TIMEOUT_MILLIS = 8000;
const MAX_KEPT = 60;
const kept = new Map();

const CLUSTER = new URLSearchParams(location.search).get("cluster");

export const pageOf = cluster => `?${new URLSearchParams({cluster})}`;

// "lost" is undefined while the agent answers, and otherwise "login" or "away". "page" is what an address needs before
// its hash to lead to this cluster of a fleet.
export const agent = {
  status: undefined,
  findings: [],
  lost: undefined,
  heardAt: 0,
  page: CLUSTER ? pageOf(CLUSTER) : "",
};

export async function read(path, cluster = CLUSTER) {
  // Once logged in, it asks not to be challenged, so that a changed password shows as such.
  const headers = agent.status ? {"X-Requested-With": "mongowatch"} : {};
  // Built from the origin, because fetch refuses an address that carries a login.
  const address = new URL(path, location.origin + location.pathname);
  if (cluster) address.searchParams.set("cluster", cluster);
  const response = await fetch(address, {signal: AbortSignal.timeout(TIMEOUT_MILLIS), headers});
  if (!response.ok) throw Object.assign(new Error(`HTTP ${response.status}`), {status: response.status});
  return path.startsWith("api/") ? response.json() : response.text();
}

async function readCluster() {
  const [status, {findings}] = await Promise.all([read("api/v1/status"), read("api/v1/findings")]);
  return {status, findings};
}

export async function refresh(readAll = readCluster) {
  try {
    Object.assign(agent, await readAll(), {lost: undefined, heardAt: Date.now()});
  } catch (error) {
    agent.lost = error.status === 401 ? "login" : "away";
  }
  redraw();
}

// The last answer from a path, as {value, failed}. It asks again if that is old, and the page is drawn again
// when the answer comes.
export function recall(path, maxAgeSeconds = 5) {
  const entry = kept.get(path) ?? {askedAt: 0};
  kept.delete(path);
  kept.set(path, entry);
  if (kept.size > MAX_KEPT) kept.delete(kept.keys().next().value);
  if (!entry.asking && !agent.lost && Date.now() - entry.askedAt > 1000 * (entry.failed ? 5 : maxAgeSeconds)) {
    entry.asking = true;
    read(path)
      .then(
        value => ({value, failed: false}),
        () => ({failed: true}),
      )
      .then(outcome => {
        Object.assign(entry, outcome, {asking: false, askedAt: Date.now()});
        redraw();
      });
  }
  return entry;
}

// The present on the agent's clock, which need not agree with this device's.
export const now = () =>
  Date.parse(agent.status.updated_at) + 1000 * agent.status.age_seconds + Date.now() - agent.heardAt;
export const ageOf = instant => (now() - Date.parse(instant)) / 1000;
