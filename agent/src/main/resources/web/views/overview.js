// The findings, the cluster at a glance, and what was and was not checked.
import {agent, ageOf} from "../agent.js";
import {each, html} from "../html.js";
import {between, collectionLink, folded, footnote, name, notice, section, tableSection, tag} from "../parts/blocks.js";
import {card, cardId, cardSection} from "../parts/cards.js";
import {ageTag, figure, isSampled, leftOut, missesWrites, staleSeconds} from "../parts/figures.js";
import {atTheWatcher, sight} from "../parts/headline.js";
import {duration, exactClock, words} from "../units.js";

// So many findings of one kind, severity and cause would bury the rest. The audit groups them likewise.
const MANY = 4;

// A cause stands ahead of its effects, so its depth is known by the time that theirs is needed.
function depthsOf(findings) {
  const depths = new Map();
  findings.forEach(({id, caused_by: cause}) => depths.set(id, (depths.get(cause?.id) ?? -1) + 1));
  return depths;
}

function findingCards(findings) {
  const depths = depthsOf(findings);
  const placed = finding => card(finding, depths.get(finding.id));
  const causes = new Set(findings.map(finding => finding.caused_by?.id));
  const likeness = ({id, kind, severity, caused_by: cause}) =>
    causes.has(id) ? id : `${kind}-${severity}-${cause?.id}`;
  const groups = new Map(findings.map(finding => [likeness(finding), []]));
  findings.forEach(finding => groups.get(likeness(finding)).push(finding));
  return each(findings, cardId, finding => {
    const [worst, ...others] = groups.get(likeness(finding));
    if (others.length + 1 < MANY) return [placed(finding)];
    if (finding !== worst) return [];
    const label = `${others.length} more like it`;
    return [placed(worst), folded(`alike-${likeness(worst)}`, label, each(others, cardId, placed))];
  });
}

function nothingFound({detectors, role}) {
  if (role === "standby") return notice("unknown", atTheWatcher("the findings"));
  const tone = agent.lost ? "unknown" : sight().tone;
  if (tone === "fine") return notice("fine", "None.");
  const fine = detectors.filter(detector => detector.verdict === "fine").length;
  const text = `None from the ${fine} of ${detectors.length} checks that have a verdict.`;
  return notice(tone === "partial" ? tone : "unknown", text);
}

const nextTry = at => html`
  <p id="next-try" class="card warning">
    A login or a grant is missing. The agent looks again in ${duration(-ageOf(at))}.
  </p>
`;

function shards(status, age) {
  const partial = status.writes_partial;
  const trouble = shard => shard.trouble && html`<div class="toned blind small">Cannot be read: ${shard.trouble}</div>`;
  const lastRead = shard => shard.trouble && !age && [" ", tag("as last read")];
  const columns = {
    Shard: shard => [name(shard.name ?? "standalone"), trouble(shard)],
    Writes: shard => figure(shard.writes_per_second, "per_second", {partial, estimated: isSampled(), age}),
    Share: shard => figure(shard.write_share, "ratio", {estimated: partial || isSampled(), age}),
    Data: shard => [figure(shard.size_bytes, "bytes", {partial: status.sizes_partial, age}), lastRead(shard)],
    "Replication lag": shard => figure(shard.lag_seconds, "seconds", {age}),
    "History store": shard => figure(shard.history_store_bytes, "bytes", {age}),
    "Oplog window": shard => figure(shard.oplog_window_seconds, "seconds", {age}),
  };
  return tableSection("Shards", {
    rows: status.shards,
    key: shard => shard.name,
    columns,
    note: leftOut(status.left_out),
  });
}

const busiest = (status, age) =>
  tableSection("Busiest collections", {
    rows: status.busiest_collections,
    key: row => row.namespace,
    columns: {
      Collection: row => collectionLink(row.namespace),
      Writes: row =>
        figure(row.writes_per_second, "per_second", {partial: missesWrites(), estimated: isSampled(), age}),
      Data: row => figure(row.size_bytes, "bytes", {age}),
    },
  });

const growing = (status, age) =>
  tableSection("Fastest-growing documents", {
    rows: status.growing_documents,
    key: row => `${row.namespace} ${row.key}`,
    columns: {
      Collection: row => collectionLink(row.namespace),
      Key: row => name(row.key),
      Field: row => name(row.field),
      Size: row => figure(row.size_bytes, "bytes", {age}),
      Growth: row => figure(row.growth_bytes_per_second, "bytes_per_second", {age}),
    },
  });

function checked({detectors, read_at: readAt}, age) {
  const byVerdict = new Map();
  for (const detector of detectors) {
    const verdict = [detector.verdict, detector.reason].filter(Boolean).join(": ");
    byVerdict.set(verdict, [...(byVerdict.get(verdict) ?? []), words(detector.name)]);
  }
  const columns = {
    Verdict: ([verdict]) => html`${verdict} ${readAt && ageTag(age)}`,
    Detectors: ([, names]) => names.join(", "),
  };
  const note = readAt && footnote(`The database last answered at ${exactClock(readAt)}.`);
  return tableSection("What was checked", {rows: [...byVerdict], key: ([, names]) => names[0], columns, note});
}

// One row for each reason, so that a collection which no detector has reached is not listed once for each.
function unjudged({detectors}) {
  const rows = new Map();
  for (const detector of detectors.filter(one => one.unjudged)) {
    const {count, subjects} = detector.unjudged;
    const unlisted =
      count > subjects.length ? [{subject: `${count - subjects.length} more`, reason: "not listed"}] : [];
    for (const {subject, reason} of [...subjects, ...unlisted]) {
      if (!rows.has(reason)) rows.set(reason, {reason, subjects: new Set(), detectors: new Set()});
      rows.get(reason).subjects.add(subject);
      rows.get(reason).detectors.add(words(detector.name));
    }
  }
  return tableSection("Not judged", {
    rows: [...rows.values()],
    key: row => row.reason,
    columns: {
      Why: row => row.reason,
      What: row => between(", ", [...row.subjects].map(name)),
      Detectors: row => [...row.detectors].join(", "),
    },
  });
}

function coverage(status) {
  const progress = ({activity, done, total}) => `${words(activity)}: ${done} of ${total} collections`;
  return html`<p id="coverage" class="soft small">${status.coverage.map(progress).join(" · ")}</p>`;
}

function notes(status) {
  const notices = status.notes.filter(note => note !== status.reload_error).map(note => notice("warning", note));
  return notices.length > 0 && section("About this agent", notices);
}

function draw() {
  const {status, findings} = agent;
  const age = staleSeconds();
  return [
    section("Findings", findings.length > 0 ? findingCards(findings) : nothingFound(status)),
    status.next_try_at && nextTry(status.next_try_at),
    shards(status, age),
    busiest(status, age),
    growing(status, age),
    cardSection("Muted", status.muted),
    cardSection("Recently ended", status.resolved),
    checked(status, age),
    unjudged(status),
    coverage(status),
    notes(status),
  ];
}

export default {address: /^#?$/, tab: "Overview", home: "#", draw};
