// The list of collections. The agent sorts and searches, so the page holds only the rows that it shows.
import {agent, ageOf, recall} from "./agent.js";
import {collectionLink, table, tags} from "./dom.js";
import {titleOf} from "./episodes.js";
import {figure, isSampled, leftOut, outdated, staleSeconds, waiting} from "./figures.js";
import {atTheWatcher} from "./headline.js";
import {count, words} from "./units.js";

const {a, button, div, input, p, span} = tags;

const PAGE = 50;
// Collections are read in turn, so a figure is marked only once it is older than this.
const OLD_SECONDS = 600;
const ORDERS = {
  size_bytes: "Size",
  findings: "Findings",
  writes_per_second: "Writes",
  reads_per_second: "Reads",
  growth_bytes_per_day: "Growth",
  documents: "Documents",
  largest_document_bytes: "Largest document",
  longest_array: "Longest array",
  namespace: "Name",
};

// The last page that came, which stays up while the next is on its way.
let shown;

// The list as it was last seen.
export let listHash = "#collections";

// The address holds the choices, so that they survive a reload and can be passed on.
function chosen() {
  const given = new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
  return {
    search: given.get("search") ?? "",
    sort: Object.hasOwn(ORDERS, given.get("sort")) ? given.get("sort") : "size_bytes",
    offset: /^\d{1,6}$/.test(given.get("offset")) ? Number(given.get("offset")) : 0,
  };
}

export function choose(change) {
  const choices = Object.entries({...chosen(), offset: 0, ...change}).filter(([, value]) => value);
  history.replaceState(history.state, "", `#collections?${new URLSearchParams(choices)}`);
}

// The age to show beside something that was measured at this time, or zero.
export function ageToShow(measuredAt) {
  const age = measuredAt ? ageOf(measuredAt) : staleSeconds();
  return staleSeconds() > 0 || age > OLD_SECONDS ? Math.max(1, age) : 0;
}

const documents = row => [
  figure(row.documents, "count", {
    estimated: row.documents_basis === "estimated",
    age: ageToShow(row.measured_at),
  }),
  row.buckets !== undefined &&
    div({class: "soft small"}, row.documents !== undefined && "measurements, in ", count(row.buckets, "bucket")),
];

// The figures that the list and a collection's own page share.
export const FIGURES = {
  "Size": row => figure(row.size_bytes, "bytes", {age: ageToShow(row.measured_at)}),
  "Growth a day": row => figure(row.growth_bytes_per_day, "bytes", {age: staleSeconds()}),
  "Documents": documents,
  "Writes": row => figure(row.writes_per_second, "per_second", {
    partial: agent.status.streams.some(stream => !stream.healthy),
    estimated: isSampled(),
    age: staleSeconds(),
  }),
  "Reads": row => figure(row.reads_per_second, "per_second", {age: ageToShow(row.measured_at)}),
  "Largest document": row => figure(row.largest_document_bytes, "bytes", {
    partial: row.largest_document_among !== "all",
    age: ageToShow(row.largest_document_at),
  }),
  "Longest array": row => figure(row.longest_array, "count", {
    partial: row.longest_array_among !== "all",
    age: ageToShow(row.longest_array_at),
  }),
};

// A collection can have dozens of findings of one kind, and the first is the worst.
const badges = findings => findings
  .filter((finding, i) => findings.findIndex(each => each.kind === finding.kind) === i)
  .map(({id, kind, severity}) =>
    [" ", a({class: `badge ${severity}`, href: `#finding-${id}`, title: titleOf(kind)}, words(kind))]);

const list = rows => table(
  ["Collection", ...Object.keys(FIGURES)],
  rows.map(row => [
    [collectionLink(row.namespace), badges(row.findings)],
    ...Object.values(FIGURES).map(cell => cell(row)),
  ]));

const searchBox = search => input({
  id: "search",
  type: "search",
  value: search,
  placeholder: "Search by name",
  "aria-label": "Search by name",
  autocapitalize: "off",
  spellcheck: "false",
});

const orders = sort =>
  div({class: "chips", id: "orders", role: "group", "aria-label": "Sort by"},
    span({class: "soft"}, "Sort by"),
    Object.entries(ORDERS).map(([key, label]) =>
      button({type: "button", id: `sort-${key}`, "data-sort": key, "aria-pressed": String(key === sort)}, label)));

function pages({total, offset, collections: rows}) {
  const turn = (id, label, to, possible) =>
    button({type: "button", id, "data-offset": to, disabled: !possible && ""}, label);
  return p({id: "pages"},
    (total > PAGE || offset > 0) && [
      turn("previous", "Previous", Math.max(0, Math.min(offset, total) - PAGE), offset > 0), " ",
      turn("next", "Next", offset + PAGE, offset + PAGE < total), " ",
      rows.length > 0 && `${offset + 1} to ${offset + rows.length} of `,
    ],
    count(total, "collection"));
}

const legend = () =>
  p({class: "soft small", id: "legend"},
    "≥ marks a figure from a part of the documents, ≈ an estimate, and – one that is not known. ",
    "Growth is known after an hour. Reads are those on the primaries.");

export function collections() {
  if (agent.status.role === "standby") return p({class: "lead"}, atTheWatcher("the collections"));
  listHash = location.hash;
  const asked = chosen();
  const answer = recall(`api/v1/collections?${new URLSearchParams({...asked, limit: PAGE})}`);
  if (answer.value) shown = {...answer.value, offset: asked.offset};
  else if (answer.failed || agent.lost) shown = undefined;
  return div({id: "collections"},
    searchBox(asked.search),
    orders(asked.sort),
    !shown && waiting(answer, "The collections"),
    shown && [
      outdated(answer),
      shown.collections.length > 0 && list(shown.collections),
      pages(shown),
      leftOut(shown.left_out),
      legend(),
    ]);
}
