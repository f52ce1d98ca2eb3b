// Talks to the agent, and keeps its last answers for the times when it is away.
import {redraw} from "./html.js";

const TIMEOUT_MILLIS = 8000;
const MAX_KEPT = 60;
const kept = new Map();

// "lost" is undefined while the agent answers, and otherwise "login" or "away".
export const agent = {status: undefined, findings: [], lost: undefined, heardAt: 0};

async function read(path) {
  // Once logged in, it asks not to be challenged, so that a changed password shows as such.
  const headers = agent.status ? {"X-Requested-With": "mongowatch"} : {};
  // Built from the origin, because fetch refuses an address that carries a login.
  const address = new URL(path, location.origin + location.pathname);
  const response = await fetch(address, {signal: AbortSignal.timeout(TIMEOUT_MILLIS), headers});
  if (!response.ok) throw Object.assign(new Error(`HTTP ${response.status}`), {status: response.status});
  return path.startsWith("api/") ? response.json() : response.text();
}

export async function refresh() {
  try {
    const [status, {findings}] = await Promise.all([read("api/v1/status"), read("api/v1/findings")]);
    Object.assign(agent, {status, findings, lost: undefined, heardAt: Date.now()});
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
