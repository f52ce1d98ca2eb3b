// The list of collections. The agent sorts and searches, so the page holds only the rows that it shows.
import {agent, ageOf, recall} from "./agent.js";
import {collectionLink, element, table} from "./dom.js";
import {figure, isSampled, outdated, staleSeconds, waiting} from "./figures.js";
import {watcherLink} from "./headline.js";
import {leftOut} from "./overview.js";
import {count, words} from "./units.js";

const PAGE = 50;
// An idle collection's statistics are read in turn with the others.
const OLD_STATISTICS_SECONDS = 600;
const ORDERS = {size_bytes: "Size", findings: "Findings", writes_per_second: "Writes", growth_bytes_per_day: "Growth", documents: "Documents",
  largest_document_bytes: "Largest document", longest_array: "Longest array", namespace: "Name"};
const asked = {search: "", sort: "size_bytes", offset: 0};
let shown;

export const choose = change => Object.assign(asked, {offset: 0}, change);

// The figures that the list and a collection's own page share.
export function figures(row) {
  const stale = staleSeconds();
  const measured = row.measured_at ? ageOf(row.measured_at) : 0;
  const age = stale > 0 || measured > OLD_STATISTICS_SECONDS ? measured : 0;
  return [
    ["Size", figure(row.size_bytes, "bytes", {age})],
    ["Growth a day", figure(row.growth_bytes_per_day, "bytes", {age: stale})],
    ["Documents", figure(row.documents, "count", {age})],
    ["Writes", figure(row.writes_per_second, "per_second", {estimated: isSampled(), age: stale})],
    ["Largest document", figure(row.largest_document_bytes, "bytes", {partial: row.largest_document_among !== "all"})],
    ["Longest array", figure(row.longest_array, "count", {partial: row.longest_array_among !== "all"})],
  ];
}

const cells = row => [[collectionLink(row.namespace), row.findings.map(finding => [" ", element("a", {class: `badge ${finding.severity}`, href: `#finding-${finding.id}`}, words(finding.kind))])],
  ...figures(row).map(([, value]) => value)];

function pages({total, collections: rows}) {
  const turn = (id, label, offset) => element("button", {type: "button", id, "data-offset": offset, disabled: (offset < 0 || offset >= total) && ""}, label);
  return element("p", {id: "pages"}, total > PAGE ? [turn("previous", "Previous", asked.offset - PAGE), " ", turn("next", "Next", asked.offset + PAGE), ` ${asked.offset + 1} to ${asked.offset + rows.length} of `] : "", count(total, "collection"));
}

export function collections() {
  if (agent.status.role === "standby") return element("p", {class: "lead"}, "A standby does not read the collections. ", watcherLink("Open them at the watcher"), ".");
  const answer = recall(`api/v1/collections?${new URLSearchParams({...asked, limit: PAGE})}`);
  shown = answer.value ?? (answer.failed || agent.lost ? undefined : shown);
  return element("div", {id: "collections"},
    element("input", {id: "search", type: "search", placeholder: "Search by name", "aria-label": "Search by name", value: asked.search, autocapitalize: "off", spellcheck: "false"}),
    element("div", {class: "chips", id: "orders", role: "group", "aria-label": "Sort by"}, element("span", {class: "soft"}, "Sort by"),
      Object.entries(ORDERS).map(([key, label]) => element("button", {type: "button", id: `sort-${key}`, "data-sort": key, "aria-pressed": String(key === asked.sort)}, label))),
    !shown ? waiting(answer, "The collections") : [outdated(answer),
      shown.total > 0 && table(["Collection", ...figures({}).map(([heading]) => heading)], shown.collections.map(cells)), pages(shown), leftOut(shown.left_out),
      element("p", {class: "soft small", id: "legend"}, "≥ marks a figure from a part of the documents, ≈ an estimate, and – one that is not known. Growth is known after an hour.")]);
}
