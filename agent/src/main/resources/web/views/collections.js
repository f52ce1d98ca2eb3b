// The list of collections. The agent sorts and searches, so the page holds only the rows that it shows.
import {agent, recall} from "../agent.js";
import {titleOf} from "../episodes.js";
import {html, redraw} from "../html.js";
import {aside, collectionLink, lead, table} from "../parts/blocks.js";
import {
  ageToShow,
  figure,
  isSampled,
  leftOut,
  missesWrites,
  outdated,
  staleSeconds,
  waiting,
} from "../parts/figures.js";
import {atTheWatcher} from "../parts/headline.js";
import {count, words} from "../units.js";

const PAGE = 50;
const TYPING_MILLIS = 150;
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
let typing;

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

function choose(change) {
  const choices = Object.entries({...chosen(), offset: 0, ...change}).filter(([, value]) => value);
  history.replaceState(history.state, "", `#collections?${new URLSearchParams(choices)}`);
  redraw();
}

function documents(row) {
  const trust = {estimated: row.documents_basis === "estimated", age: ageToShow(row.measured_at)};
  const measurements = row.documents !== undefined && "measurements, in ";
  const buckets = row.buckets !== undefined && aside([measurements, count(row.buckets, "bucket")]);
  return [figure(row.documents, "count", trust), buckets];
}

// The figures that the list and a collection's own page share.
export const FIGURES = {
  Size: row => figure(row.size_bytes, "bytes", {age: ageToShow(row.measured_at)}),
  "Growth a day": row => figure(row.growth_bytes_per_day, "bytes", {age: staleSeconds()}),
  Documents: documents,
  Writes: row =>
    figure(row.writes_per_second, "per_second", {
      partial: missesWrites(),
      estimated: isSampled(),
      age: staleSeconds(),
    }),
  Reads: row => figure(row.reads_per_second, "per_second", {age: ageToShow(row.measured_at)}),
  "Largest document": row =>
    figure(row.largest_document_bytes, "bytes", {
      partial: row.largest_document_among !== "all",
      age: ageToShow(row.largest_document_at),
    }),
  "Longest array": row =>
    figure(row.longest_array, "count", {
      partial: row.longest_array_among !== "all",
      age: ageToShow(row.longest_array_at),
    }),
};

const badge = ({id, kind, severity}) => html`
  <a class="badge ${severity}" href="#finding-${id}" title=${titleOf(kind)}>${words(kind)}</a>
`;

// A collection can have dozens of findings of one kind, and the first is the worst.
function nameAndFindings({namespace, findings}) {
  const worstOfKinds = findings.filter(finding => finding === findings.find(each => each.kind === finding.kind));
  return [collectionLink(namespace), worstOfKinds.map(badge)];
}

function searchAfterPause({target: box}) {
  clearTimeout(typing);
  // The user may have left the view during the pause.
  typing = setTimeout(() => box.isConnected && choose({search: box.value}), TYPING_MILLIS);
}

// The value is set as an attribute, which leaves alone what the user is typing.
const searchBox = search => html`
  <input
    id="search"
    type="search"
    value=${search}
    placeholder="Search by name"
    aria-label="Search by name"
    autocapitalize="off"
    spellcheck="false"
    @input=${searchAfterPause}
  />
`;

function orders(current) {
  const chip = ([sort, label]) => html`
    <button type="button" id="sort-${sort}" aria-pressed=${String(sort === current)} @click=${() => choose({sort})}>
      ${label}
    </button>
  `;
  return html`
    <div id="orders" class="chips" role="group" aria-label="Sort by">
      <span class="soft">Sort by</span>
      ${Object.entries(ORDERS).map(chip)}
    </div>
  `;
}

function turnTo(offset) {
  choose({offset});
  scrollTo(0, 0);
}

function pager({total, offset, collections: rows}) {
  const previous = () => turnTo(Math.max(0, Math.min(offset, total) - PAGE));
  const next = () => turnTo(offset + PAGE);
  return html`
    <button type="button" id="previous" ?disabled=${offset === 0} @click=${previous}>Previous</button>
    <button type="button" id="next" ?disabled=${offset + PAGE >= total} @click=${next}>Next</button>
    ${rows.length > 0 && `${offset + 1} to ${offset + rows.length} of`}
  `;
}

function list(page) {
  const rows = page.collections;
  const columns = {Collection: nameAndFindings, ...FIGURES};
  const hasPages = page.total > PAGE || page.offset > 0;
  return html`
    ${rows.length > 0 && table({rows, key: row => row.namespace, columns})}
    <p id="pages">${hasPages && pager(page)} ${count(page.total, "collection")}</p>
    ${leftOut(page.left_out)}
    <p id="legend" class="soft small">
      ≥ marks a figure from a part of the documents, ≈ an estimate, and – one that is not known. Growth is known after
      an hour. Reads are those on the primaries.
    </p>
  `;
}

function draw() {
  if (agent.status.role === "standby") return lead(atTheWatcher("the collections"));
  listHash = location.hash;
  const asked = chosen();
  const answer = recall(`api/v1/collections?${new URLSearchParams({...asked, limit: PAGE})}`);
  if (answer.value) shown = {...answer.value, offset: asked.offset};
  else if (answer.failed || agent.lost) shown = undefined;
  const results = shown ? [outdated(answer), list(shown)] : waiting(answer, "The collections");
  return html`<div id="collections">${searchBox(asked.search)} ${orders(asked.sort)} ${results}</div>`;
}

export default {address: /^#collections(?:\?.*)?$/, tab: "Collections", home: "#collections", draw};
