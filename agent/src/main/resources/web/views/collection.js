// One collection as a page.
import {agent, recall} from "../agent.js";
import {html} from "../html.js";
import {aside, footnote, name, notice, section, soft, tableSection} from "../parts/blocks.js";
import {cardSection} from "../parts/cards.js";
import {chart} from "../parts/charts.js";
import {copyable} from "../parts/copy.js";
import {eventList} from "../parts/eventlines.js";
import {ageToShow, figure, outdated, staleSeconds, waiting} from "../parts/figures.js";
import {atTheWatcher} from "../parts/headline.js";
import {proposals} from "../parts/proposals.js";
import {duration, words} from "../units.js";
import {FIGURES, listHash} from "./collections.js";

const SHOWN_QUERIES = 15;
const VERDICTS = {too_early: "too early to tell", unknown: "not known", inconsistent: "differs between members"};
const DOUBTFUL = ["unused", "redundant", "inconsistent"];

const warning = text => html`<span class="toned warning">${text}</span>`;
const application = row => name(row.app_name) ?? soft("no name");
const busy = row => figure(row.busy_ratio, "ratio", {estimated: true, age: staleSeconds()});

function shardKey({shard_key: key, shard_key_verdict: verdict, shard_key_problems: problems = []}) {
  if (!key) return verdict === "not_sharded" ? "Not sharded" : "Its shard key is not known";
  const poor = problems.length > 0 && warning(`, which is poor: ${problems.map(words).join(", ")}`);
  return ["Sharded on ", name(key), poor];
}

function tiles(row) {
  const tile = ([label, cell]) => html`
    <div>
      <dt>${label}</dt>
      <dd>${cell(row)}</dd>
    </div>
  `;
  return html`
    <p id="key" class="soft">${row.type === "timeseries" && "A time series."} ${shardKey(row)}</p>
    <dl id="tiles" class="tiles">${Object.entries(FIGURES).map(tile)}</dl>
  `;
}

function sizes(row) {
  const points = row.hours.map(hour => [Date.parse(hour.at) / 1000, hour.size_bytes]);
  return points.length > 1 && chart({type: "series", title: "Size", unit: "bytes", points}, false);
}

function shards(row) {
  const age = ageToShow(row.measured_at);
  const columns = {
    Shard: part => name(part.name ?? "standalone"),
    Data: part => figure(part.size_bytes, "bytes", {age}),
    [row.type === "timeseries" ? "Buckets" : "Documents"]: part => figure(part.documents, "count", {age}),
    Chunks: part => figure(part.chunks, "count", {age: staleSeconds()}),
    "Write operations": part => figure(part.writes_per_second, "per_second", {age}),
    Reads: part => figure(part.reads_per_second, "per_second", {age}),
  };
  const note = footnote(
    "An updateMany is one operation. The agent's own reads are taken away, so about one a second may be missed.",
  );
  return tableSection("By shard", {rows: row.shards, key: part => part.name, columns, note});
}

function queries(row) {
  const columns = {Shape: query => name(query.shape), Application: application, Busy: busy};
  const note = footnote(
    row.queries.length > SHOWN_QUERIES && `These are the busiest ${SHOWN_QUERIES}. `,
    "Busy is the share of the last two minutes in which it was running, from samples. ",
    "A fast, rare query may be missed.",
  );
  const rows = row.queries.slice(0, SHOWN_QUERIES);
  return tableSection("Top queries", {rows, key: query => `${query.shape} ${query.app_name}`, columns, note});
}

const applications = row =>
  tableSection("Applications", {
    rows: row.applications ?? [],
    key: each => each.app_name,
    columns: {Application: application, Busy: busy},
  });

function largestDocuments(row) {
  const columns = {
    Key: each => name(each.key) ?? soft("not shown"),
    Size: each => figure(each.size_bytes, "bytes", {age: ageToShow(each.measured_at)}),
  };
  const note = footnote(
    row.largest_document_among !== "all" && "Not every document was read, so there may be larger ones. ",
    row.longest_array_field && html`The longest array is ${name(row.longest_array_field)}.`,
  );
  return tableSection("Largest documents", {rows: row.largest_documents, key: each => each.key, columns, note});
}

function indexVerdict(index, position) {
  const verdict = VERDICTS[index.verdict] ?? index.verdict;
  return [
    DOUBTFUL.includes(index.verdict) ? warning(verdict) : verdict,
    index.advice && aside(index.advice),
    index.hide_command && copyable(`hide-${position}`, index.hide_command),
  ];
}

const indexUses = (index, age) => html`
  ${figure(index.uses, "count", {partial: index.uses_partial, age})}
  <div class="soft small unbroken">in ${duration(index.counted_seconds)}</div>
`;

const indexes = row =>
  tableSection("Indexes", {
    rows: row.indexes ?? [],
    key: index => index.name,
    columns: {
      Index: index => name(index.name),
      Key: index => [name(index.key), index.traits && aside(index.traits.join(", "))],
      Uses: index => indexUses(index, ageToShow(row.indexes_at)),
      Verdict: indexVerdict,
    },
  });

function gaps(row) {
  const list = html`
    <ul>
      ${row.not_covered.map(gap => html`<li>${gap}</li>`)}
    </ul>
  `;
  return row.not_covered.length > 0 && section("Not covered", list);
}

function whyNoFigures(answer) {
  if (agent.status.role === "standby") return notice("unknown", atTheWatcher("this collection"));
  if (!answer.value) return waiting(answer, "This collection");
  return answer.value.collections[0]?.type === "view"
    ? notice("past", "This is a view. It holds no documents of its own; the figures are with the collection under it.")
    : notice("unknown", "This agent does not watch such a collection. It may have been dropped or excluded.");
}

function draw(encodedName) {
  // Unlike decodeURIComponent, this does not throw on an address that was cut short.
  const namespace = new URLSearchParams(`name=${encodedName}`).get("name");
  const answer = recall(`api/v1/collections?${new URLSearchParams({namespace})}`);
  const history = recall(`api/v1/episodes?${new URLSearchParams({namespace, since: "35d"})}`, 10);
  const {episodes = [], events = []} = history.value ?? {};
  const row = answer.value?.collections.find(each => each.type !== "view");
  const open = [...agent.findings, ...agent.status.muted].filter(finding => finding.namespace === namespace);
  const past = episodes.filter(episode => episode.resolved_at);
  const sections = [
    outdated(answer),
    row ? tiles(row) : whyNoFigures(answer),
    cardSection("Open findings", open),
    row && [sizes, shards, queries, applications, largestDocuments, indexes].map(part => part(row)),
    row && [proposals({namespace}), gaps(row)],
    cardSection("Past findings", past),
    events.length > 0 && section("Events", eventList(events)),
  ];
  return html`
    <article id="collection" class="info">
      <p><a href=${listHash}>← All collections</a></p>
      <h1>${name(namespace)}</h1>
      ${sections}
    </article>
  `;
}

export default {address: /^#collection\/(.+)$/, tab: "Collections", draw};
