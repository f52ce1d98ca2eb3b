// The findings, the cluster at a glance, and what was and was not checked.
import {agent, ageOf} from "./agent.js";
import {card, cardSection} from "./cards.js";
import {between, collectionLink, folded, footnote, name, notice, section, tableSection, tags} from "./dom.js";
import {ageTag, figure, isSampled, leftOut, staleSeconds} from "./figures.js";
import {atTheWatcher, sight} from "./headline.js";
import {duration, exactClock, words} from "./units.js";

const {div, p, span} = tags;

// So many findings of one kind, severity and cause would bury the rest. The audit groups them likewise.
const MANY = 4;

function findingCards(findings) {
  const causes = new Set(findings.map(finding => finding.caused_by?.id));
  const likeness = ({id, kind, severity, caused_by: cause}) => causes.has(id) ? id : `${kind}-${severity}-${cause?.id}`;
  const groups = new Map(findings.map(finding => [likeness(finding), []]));
  findings.forEach(finding => groups.get(likeness(finding)).push(finding));
  // A cause stands ahead of its effects, so its depth is known by the time that theirs is needed.
  const depths = new Map();
  findings.forEach(({id, caused_by: cause}) => depths.set(id, (depths.get(cause?.id) ?? -1) + 1));
  const placed = finding => card(finding, depths.get(finding.id));
  return findings.map(finding => {
    const [worst, ...others] = groups.get(likeness(finding));
    if (others.length + 1 < MANY) return placed(finding);
    return finding === worst && [
      placed(worst),
      folded(`alike-${likeness(worst)}`, `${others.length} more like it`, others.map(placed)),
    ];
  });
}

function nothingFound({detectors, role}) {
  if (role === "standby") return notice("unknown", atTheWatcher("the findings"));
  const [tone] = sight();
  if (tone === "fine" && !agent.lost) return notice("fine", "None.");
  const fine = detectors.filter(detector => detector.verdict === "fine").length;
  return notice(tone === "partial" && !agent.lost ? tone : "unknown",
    `None from the ${fine} of ${detectors.length} checks that have a verdict.`);
}

const nextTry = at => at &&
  p({class: "card warning", id: "next-try"},
    `A login or a grant is missing. The agent looks again in ${duration(-ageOf(at))}.`);

const shards = (status, age) => tableSection("Shards",
  ["Shard", "Writes", "Share", "Data", "Replication lag", "History store", "Oplog window"],
  status.shards.map(shard => [
    [
      name(shard.name ?? "standalone"),
      shard.trouble && div({class: "toned blind small"}, `Cannot be read: ${shard.trouble}`),
    ],
    figure(shard.writes_per_second, "per_second", {partial: status.writes_partial, estimated: isSampled(), age}),
    figure(shard.write_share, "ratio", {estimated: status.writes_partial || isSampled(), age}),
    [
      figure(shard.size_bytes, "bytes", {partial: status.sizes_partial, age}),
      shard.trouble && !age && [" ", span({class: "tag"}, "as last read")],
    ],
    figure(shard.lag_seconds, "seconds", {age}),
    figure(shard.history_store_bytes, "bytes", {age}),
    figure(shard.oplog_window_seconds, "seconds", {age}),
  ]),
  leftOut(status.left_out));

function busiest(status, age) {
  const partial = status.streams.some(stream => !stream.healthy);
  return tableSection("Busiest collections",
    ["Collection", "Writes", "Data"],
    status.busiest_collections.map(row => [
      collectionLink(row.namespace),
      figure(row.writes_per_second, "per_second", {partial, estimated: isSampled(), age}),
      figure(row.size_bytes, "bytes", {age}),
    ]));
}

const growing = (status, age) => tableSection("Fastest-growing documents",
  ["Collection", "Key", "Field", "Size", "Growth"],
  status.growing_documents.map(row => [
    collectionLink(row.namespace),
    name(row.key),
    name(row.field),
    figure(row.size_bytes, "bytes", {age}),
    figure(row.growth_bytes_per_second, "bytes_per_second", {age}),
  ]));

function checked({detectors, read_at: readAt}, age) {
  const groups = new Map();
  for (const detector of detectors) {
    const verdict = [detector.verdict, detector.reason].filter(Boolean).join(": ");
    groups.set(verdict, [...groups.get(verdict) ?? [], words(detector.name)]);
  }
  return tableSection("What was checked",
    ["Verdict", "Detectors"],
    [...groups].map(([verdict, names]) => [[verdict, readAt && age > 0 && [" ", ageTag(age)]], names.join(", ")]),
    readAt && footnote(`The database last answered at ${exactClock(readAt)}.`));
}

// One row for each reason, so that a collection which no detector has reached is not listed once for each.
function unjudged({detectors}) {
  const reasons = new Map();
  for (const {name: detector, unjudged: left} of detectors.filter(each => each.unjudged)) {
    const more = left.count - left.subjects.length;
    const unlisted = more > 0 ? [{subject: `${more} more`, reason: "not listed"}] : [];
    for (const {subject, reason} of [...left.subjects, ...unlisted]) {
      const [subjects, names] = reasons.get(reason) ?? [new Set(), new Set()];
      reasons.set(reason, [subjects.add(subject), names.add(words(detector))]);
    }
  }
  return tableSection("Not judged",
    ["Why", "What", "Detectors"],
    [...reasons].map(([reason, [subjects, names]]) => [
      reason,
      between(", ", [...subjects].map(name)),
      [...names].join(", "),
    ]));
}

const coverage = status =>
  p({class: "soft small", id: "coverage"},
    status.coverage.map(each => `${words(each.activity)}: ${each.done} of ${each.total} collections`).join(" · "));

export function overview() {
  const {status, findings} = agent;
  const age = staleSeconds();
  const notes = status.notes.filter(note => note !== status.reload_error);
  return [
    section("Findings", findings.length > 0 ? findingCards(findings) : nothingFound(status)),
    nextTry(status.next_try_at),
    shards(status, age),
    busiest(status, age),
    growing(status, age),
    cardSection("Muted", status.muted),
    cardSection("Recently ended", status.resolved),
    checked(status, age),
    unjudged(status),
    coverage(status),
    notes.length > 0 && section("About this agent", notes.map(note => notice("warning", note))),
  ];
}
