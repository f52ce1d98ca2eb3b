// The cluster at a glance, and what was and was not checked.
import {element, table} from "./dom.js";
import {card} from "./finding.js";
import {format, words} from "./units.js";

const titled = (title, headings, rows) => rows.length > 0 && element("div", {}, element("h2", {}, title), table(title, headings, rows));
const cards = (title, findings) => findings.length > 0 && element("div", {}, element("h2", {}, title), findings.slice(0, 10).map(card));

// One row for each reason, so that a collection which no detector has reached is not listed once for each.
function unjudged(detectors) {
  const reasons = new Map();
  for (const {name, unjudged: left} of detectors.filter(detector => detector.unjudged)) {
    const more = left.count - left.subjects.length;
    const entries = more > 0 ? [...left.subjects, {subject: `${more} more`, reason: "not listed"}] : left.subjects;
    for (const {subject, reason} of entries) {
      const [subjects, names] = reasons.get(reason) ?? [new Set(), new Set()];
      reasons.set(reason, [subjects.add(subject), names.add(words(name))]);
    }
  }
  return [...reasons].map(([reason, [subjects, names]]) => [reason, [...subjects].join(", "), [...names].join(", ")]);
}

export function cluster(status) {
  const groups = new Map();
  for (const detector of status.detectors) {
    const verdict = [detector.verdict, detector.reason].filter(Boolean).join(": ");
    groups.set(verdict, [...groups.get(verdict) ?? [], words(detector.name)]);
  }
  return [
    titled("Shards", ["Shard", "Write share", "Data", "Replication lag", "History store", "Oplog window"], status.shards.map(shard =>
      [shard.name ?? "standalone", format(shard.write_share, "ratio"), format(shard.size_bytes, "bytes"), format(shard.lag_seconds, "seconds"), format(shard.history_store_bytes, "bytes"), format(shard.oplog_window_seconds, "seconds")])),
    titled("Busiest collections", ["Collection", "Writes", "Data"], status.busiest_collections.map(row => [row.namespace, format(row.writes_per_second, "per_second"), format(row.size_bytes, "bytes")])),
    titled("Fastest-growing documents", ["Collection", "Key", "Field", "Size", "Growth"], status.growing_documents.map(row =>
      [row.namespace, row.key, row.field, format(row.size_bytes, "bytes"), format(row.growth_bytes_per_second, "bytes_per_second")])),
    cards("Recently resolved", status.resolved),
    cards("Muted", status.muted),
    titled("What was checked", ["Verdict", "Detectors"], [...groups].map(([verdict, names]) => [verdict, names.join(", ")])),
    titled("Not judged", ["Why", "What", "Detectors"], unjudged(status.detectors)),
    element("p", {class: "soft"}, status.coverage.map(each => `${words(each.activity)}: ${each.done} of ${each.total} collections`).join(" · ")),
  ];
}
