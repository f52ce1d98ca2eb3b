// One collection as a page.
import {agent, recall} from "./agent.js";
import {cardSection} from "./cards.js";
import {chart} from "./charts.js";
import {ageToShow, FIGURES, listHash} from "./collections.js";
import {copyable} from "./copy.js";
import {footnote, link, name, notice, section, soft, tableSection, tags} from "./dom.js";
import {eventList} from "./events.js";
import {figure, outdated, staleSeconds, waiting} from "./figures.js";
import {atTheWatcher} from "./headline.js";
import {duration, words} from "./units.js";

const {article, dd, div, dl, dt, h1, li, p, span, ul} = tags;

const SHOWN_QUERIES = 15;
const VERDICTS = {too_early: "too early to tell", unknown: "not known", inconsistent: "differs between members"};
const DOUBTFUL = ["unused", "redundant", "inconsistent"];

const warning = (...children) => span({class: "toned warning"}, children);
const application = row => name(row.app_name) ?? soft("no name");
const busy = row => figure(row.busy_ratio, "ratio", {estimated: true, age: staleSeconds()});

function shardKey({shard_key: key, shard_key_verdict: verdict, shard_key_problems: problems = []}) {
  if (!key) return verdict === "not_sharded" ? "Not sharded" : "Its shard key is not known";
  const poor = problems.length > 0 && warning(`, which is poor: ${problems.map(words).join(", ")}`);
  return ["Sharded on ", name(key), poor];
}

const tiles = row => [
  p({class: "soft", id: "key"}, row.type === "timeseries" && "A time series. ", shardKey(row)),
  dl({class: "tiles", id: "tiles"},
    Object.entries(FIGURES).map(([label, cell]) => div(dt(label), dd(cell(row))))),
];

function sizes(row) {
  const points = row.hours.map(hour => [Date.parse(hour.at) / 1000, hour.size_bytes]);
  return points.length > 1 && chart({type: "series", title: "Size", unit: "bytes", points}, false);
}

function shards(row) {
  const age = ageToShow(row.measured_at);
  return tableSection("By shard",
    ["Shard", "Data", row.type === "timeseries" ? "Buckets" : "Documents", "Chunks", "Write operations", "Reads"],
    row.shards.map(part => [
      name(part.name ?? "standalone"),
      figure(part.size_bytes, "bytes", {age}),
      figure(part.documents, "count", {age}),
      figure(part.chunks, "count", {age: staleSeconds()}),
      figure(part.writes_per_second, "per_second", {age}),
      figure(part.reads_per_second, "per_second", {age}),
    ]),
    footnote(
      "An updateMany is one operation. The agent's own reads are taken away, so about one a second may be missed."));
}

const queries = row => tableSection("Top queries",
  ["Shape", "Application", "Busy"],
  row.queries.slice(0, SHOWN_QUERIES).map(query => [name(query.shape), application(query), busy(query)]),
  footnote(
    row.queries.length > SHOWN_QUERIES && `These are the busiest ${SHOWN_QUERIES}. `,
    "Busy is the share of the last two minutes in which it was running, from samples. ",
    "A fast, rare query may be missed."));

const applications = row => tableSection("Applications",
  ["Application", "Busy"],
  (row.applications ?? []).map(each => [application(each), busy(each)]));

const largestDocuments = row => tableSection("Largest documents",
  ["Key", "Size"],
  row.largest_documents.map(each => [
    name(each.key) ?? soft("not shown"),
    figure(each.size_bytes, "bytes", {age: ageToShow(each.measured_at)}),
  ]),
  footnote(
    row.largest_document_among !== "all" && "Not every document was read, so there may be larger ones. ",
    row.longest_array_field && ["The longest array is ", name(row.longest_array_field), "."]));

function indexVerdict(index, position) {
  const verdict = VERDICTS[index.verdict] ?? index.verdict;
  return [
    DOUBTFUL.includes(index.verdict) ? warning(verdict) : verdict,
    index.advice && div({class: "soft small"}, index.advice),
    index.hide_command && copyable(`hide-${position}`, index.hide_command),
  ];
}

const indexes = row => tableSection("Indexes",
  ["Index", "Key", "Uses", "Verdict"],
  (row.indexes ?? []).map((index, position) => [
    name(index.name),
    [name(index.key), index.traits && div({class: "soft small"}, index.traits.join(", "))],
    [
      figure(index.uses, "count", {partial: index.uses_partial, age: ageToShow(row.indexes_at)}),
      div({class: "soft small unbroken"}, `in ${duration(index.counted_seconds)}`),
    ],
    indexVerdict(index, position),
  ]));

const gaps = row => row.not_covered.length > 0 && section("Not covered", ul(row.not_covered.map(gap => li(gap))));

function whyNoFigures(answer) {
  if (agent.status.role === "standby") return notice("unknown", atTheWatcher("this collection"));
  if (!answer.value) return waiting(answer, "This collection");
  return answer.value.collections[0]?.type === "view"
    ? notice("past", "This is a view. It holds no documents of its own; the figures are with the collection under it.")
    : notice("unknown", "This agent does not watch such a collection. It may have been dropped or excluded.");
}

export function collectionPage(namespace) {
  const answer = recall(`api/v1/collections?${new URLSearchParams({namespace})}`);
  const history = recall(`api/v1/episodes?${new URLSearchParams({namespace, since: "35d"})}`, 10);
  const {episodes = [], events = []} = history.value ?? {};
  const row = answer.value?.collections.find(each => each.type !== "view");
  const open = [...agent.findings, ...agent.status.muted].filter(finding => finding.namespace === namespace);
  return article({id: "collection", class: "info"},
    p(link(listHash, "← All collections")),
    h1(name(namespace)),
    outdated(answer),
    row ? tiles(row) : whyNoFigures(answer),
    cardSection("Open findings", open),
    row && [sizes, shards, queries, applications, largestDocuments, indexes, gaps].map(part => part(row)),
    cardSection("Past findings", episodes.filter(episode => episode.resolved_at)),
    events.length > 0 && section("Events", eventList(events)));
}
