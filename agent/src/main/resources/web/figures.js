// Figures that show how far they can be trusted.
import {agent, ageOf} from "./agent.js";
import {notice, tags} from "./dom.js";
import {duration, format} from "./units.js";

const {span} = tags;

const STALE_SECONDS = 15;

// The age of the cluster's figures if they are no longer current.
export function staleSeconds() {
  const age = agent.status.read_at ? ageOf(agent.status.read_at) : 0;
  return age > STALE_SECONDS || agent.lost || !agent.status.up ? Math.max(1, age) : 0;
}

// The same for an open finding. One whose fault rests is still being judged.
export function findingStaleSeconds(finding) {
  const unseen = finding.paused ? 0 : ageOf(finding.last_seen_at);
  return finding.resolved_at ? 0 : Math.max(staleSeconds(), unseen > STALE_SECONDS ? unseen : 0);
}

export const isSampled = () => agent.status.streams.some(stream => stream.sample_ratio < 1);
export const ageTag = seconds => seconds > 0 && span({class: "tag"}, `${duration(seconds)} old`);

export function figure(value, unit, {partial, estimated, age} = {}) {
  if (value === undefined) return span({class: "soft", title: "Not known"}, "–");
  const title = [partial && "Only a part was counted.", estimated && "This is an estimate."].filter(Boolean).join(" ");
  const mark = partial ? "≥ " : estimated ? "≈ " : "";
  return span({class: `figure${title ? " inexact" : ""}${age > 0 ? " stale" : ""}`, title: title || undefined},
    mark + format(value, unit),
    age > 0 && [" ", ageTag(age)]);
}

// What stands in for an answer that has not come.
export const waiting = (entry, what) =>
  notice("unknown", agent.lost || entry.failed ? `${what} cannot be loaded now.` : "Loading…");

export const outdated = entry => (entry.failed || agent.lost) && entry.value
  && notice("warning", "The agent did not answer the last request, so this may be out of date.");

export const leftOut = sentences =>
  sentences.length > 0 && tags.p({class: "soft small", id: "left-out"}, `Left out: ${sentences.join(" ")}`);
