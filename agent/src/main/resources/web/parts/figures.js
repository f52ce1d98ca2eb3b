// Figures that show how far they can be trusted.
import {agent, ageOf} from "../agent.js";
import {classes, html} from "../html.js";
import {duration, format} from "../units.js";
import {notice, tag} from "./blocks.js";

const STALE_SECONDS = 15;
// Collections are read in turn, so a collection's figure is marked only once it is older than this.
const OLD_SECONDS = 600;

// The age of the cluster's figures if they are no longer current.
export function staleSeconds() {
  const age = agent.status.read_at ? ageOf(agent.status.read_at) : 0;
  return age > STALE_SECONDS || agent.lost || !agent.status.up ? Math.max(1, age) : 0;
}

// The same for an open finding. A paused one has not been seen lately, but is still being judged.
export function findingStaleSeconds(finding) {
  const unseen = finding.paused ? 0 : ageOf(finding.last_seen_at);
  return finding.resolved_at ? 0 : Math.max(staleSeconds(), unseen > STALE_SECONDS ? unseen : 0);
}

// The same for a collection's figure that was measured at this time.
export function ageToShow(measuredAt) {
  const age = measuredAt ? ageOf(measuredAt) : staleSeconds();
  return staleSeconds() > 0 || age > OLD_SECONDS ? Math.max(1, age) : 0;
}

export const isSampled = () => agent.status.streams.some(stream => stream.sample_ratio < 1);
export const missesWrites = () => agent.status.streams.some(stream => !stream.healthy);
export const ageTag = seconds => seconds > 0 && tag(`${duration(seconds)} old`);

export function figure(value, unit, {partial, estimated, age} = {}) {
  if (value === undefined) return html`<span class="soft" title="Not known">–</span>`;
  const doubts = [partial && "Only a part was counted.", estimated && "This is an estimate."].filter(Boolean);
  const title = doubts.length > 0 && doubts.join(" ");
  const look = classes("figure", title && "inexact", age > 0 && "stale");
  const mark = partial ? "≥ " : estimated ? "≈ " : "";
  return html`<span class=${look} title=${title}>${mark}${format(value, unit)}${age > 0 && [" ", ageTag(age)]}</span>`;
}

// What stands in for an answer that has not come.
export const waiting = (entry, what) =>
  notice("unknown", agent.lost || entry.failed ? `${what} cannot be loaded now.` : "Loading…");

export const outdated = entry =>
  (entry.failed || agent.lost) &&
  entry.value &&
  notice("warning", "The agent did not answer the last request, so this may be out of date.");

export const leftOut = sentences =>
  sentences.length > 0 && html`<p id="left-out" class="soft small">Left out: ${sentences.join(" ")}</p>`;
