// The findings, the cluster at a glance, and what was and was not checked.
import {agent, ageOf} from "./agent.js";
import {card} from "./cards.js";
import {between, collectionLink, element, name, section, table} from "./dom.js";
import {figure, isSampled, staleSeconds} from "./figures.js";
import {sight, watcherLink} from "./headline.js";
import {duration, words} from "./units.js";

const MAX_CARDS = 10;
const titled = (title, headings, rows) => rows.length > 0 && section(title, table(headings, rows));
const cards = (title, findings) => findings.length > 0 && section(title, findings.slice(0, MAX_CARDS).map(finding => card(finding, {effect: false})));

function nothingFound({detectors, role, watcher}) {
  if (role === "standby") return element("p", {class: "card unknown"}, watcher === "nobody" ? "This agent may not watch, and it sees no other agent that does." : ["A standby judges only its own router. ", watcherLink("Open the watcher's page"), "."]);
  const fine = detectors.filter(detector => detector.verdict === "fine").length;
  return sight()[0] === "fine" && !agent.lost ? element("p", {class: "card fine"}, "None.")
    : element("p", {class: "card unknown"}, `None from the ${fine} of ${detectors.length} checks that have a verdict.`);
}

function shards(status, age) {
  const writes = {partial: status.writes_partial, estimated: isSampled(), age};
  return status.shards.map(shard => [
    [name(shard.name ?? "standalone"), shard.trouble && element("div", {class: "toned blind small"}, `Cannot be read: ${shard.trouble}`)],
    figure(shard.writes_per_second, "per_second", writes),
    figure(shard.write_share, "ratio", {estimated: status.writes_partial || isSampled(), age}),
    [figure(shard.size_bytes, "bytes", {partial: status.sizes_partial, age}), shard.trouble && !age && [" ", element("span", {class: "tag"}, "as last read")]],
    figure(shard.lag_seconds, "seconds", {age}), figure(shard.history_store_bytes, "bytes", {age}), figure(shard.oplog_window_seconds, "seconds", {age})]);
}

function verdicts(detectors) {
  const groups = new Map();
  for (const detector of detectors) {
    const verdict = [detector.verdict, detector.reason].filter(Boolean).join(": ");
    groups.set(verdict, [...groups.get(verdict) ?? [], words(detector.name)]);
  }
  return [...groups].map(([verdict, names]) => [verdict, names.join(", ")]);
}

// One row for each reason, so that a collection which no detector has reached is not listed once for each.
function unjudged(detectors) {
  const reasons = new Map();
  for (const {name: detector, unjudged: left} of detectors.filter(each => each.unjudged)) {
    const more = left.count - left.subjects.length;
    for (const {subject, reason} of more > 0 ? [...left.subjects, {subject: `${more} more`, reason: "not listed"}] : left.subjects) {
      const [subjects, names] = reasons.get(reason) ?? [new Set(), new Set()];
      reasons.set(reason, [subjects.add(subject), names.add(words(detector))]);
    }
  }
  return [...reasons].map(([reason, [subjects, names]]) => [reason, between(", ", [...subjects].map(name)), [...names].join(", ")]);
}

export const leftOut = sentences => sentences.length > 0 && element("p", {class: "soft small", id: "left-out"}, `Left out: ${sentences.join(" ")}`);

export function overview() {
  const {status, findings} = agent;
  const age = staleSeconds();
  return [
    section("Findings", findings.length > 0 ? findings.map(finding => card(finding)) : nothingFound(status)),
    status.next_try_at && element("p", {class: "card warning", id: "next-try"}, `A login or a grant is missing. The agent looks again in ${duration(-ageOf(status.next_try_at))}.`),
    status.shards.length > 0 && section("Shards", table(["Shard", "Writes", "Share", "Data", "Replication lag", "History store", "Oplog window"], shards(status, age)), leftOut(status.left_out)),
    titled("Busiest collections", ["Collection", "Writes", "Data"], status.busiest_collections.map(row => [collectionLink(row.namespace),
      figure(row.writes_per_second, "per_second", {partial: status.streams.some(stream => !stream.healthy), estimated: isSampled(), age}), figure(row.size_bytes, "bytes", {age})])),
    titled("Fastest-growing documents", ["Collection", "Key", "Field", "Size", "Growth"], status.growing_documents.map(row =>
      [collectionLink(row.namespace), name(row.key), name(row.field), figure(row.size_bytes, "bytes", {age}), figure(row.growth_bytes_per_second, "bytes_per_second", {age})])),
    cards("Muted", status.muted),
    cards("Recently ended", status.resolved),
    titled("What was checked", ["Verdict", "Detectors"], verdicts(status.detectors)),
    titled("Not judged", ["Why", "What", "Detectors"], unjudged(status.detectors)),
    element("p", {class: "soft small", id: "coverage"}, status.coverage.map(each => `${words(each.activity)}: ${each.done} of ${each.total} collections`).join(" · ")),
    status.notes.length > 0 && section("About this agent", status.notes.map(note => element("p", {class: "card warning"}, note))),
  ];
}
