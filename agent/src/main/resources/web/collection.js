// One collection as a page.
import {agent, recall} from "./agent.js";
import {card} from "./cards.js";
import {chart} from "./charts.js";
import {figures} from "./collections.js";
import {between, element, link, name, section, soft, table} from "./dom.js";
import {figure, outdated, staleSeconds, waiting} from "./figures.js";
import {eventList} from "./timeline.js";
import {duration, words} from "./units.js";

const MAX_EPISODES = 20;
const titled = (title, headings, rows, note) => rows.length > 0 && section(title, table(headings, rows), note && element("p", {class: "soft small"}, note));

function sizes(row) {
  const points = row.hours.map(hour => [Date.parse(hour.at) / 1000, hour.size_bytes]);
  return points.length > 1 && chart({type: "series", title: "Size", unit: "bytes", points}, false);
}

function shardKey(row) {
  if (!row.shard_key) return row.shard_key_verdict === "not_sharded" ? "Not sharded" : "Its shard key is not known";
  return ["Sharded on ", name(row.shard_key), row.shard_key_problems?.length > 0 && element("span", {class: "toned warning"}, `, which is poor: ${row.shard_key_problems.map(words).join(", ")}`)];
}

function applications(queries) {
  const sums = new Map();
  queries.forEach(query => sums.set(query.app_name, (sums.get(query.app_name) ?? 0) + query.busy_ratio));
  return [...sums].sort(([, a], [, b]) => b - a);
}

function indexNotes(index) {
  const warn = text => element("span", {class: "toned warning"}, text);
  return between(", ", [index.unused && warn("unused"), index.redundant_to && warn(["redundant to ", name(index.redundant_to)]), ...index.traits ?? []]);
}

export function collectionPage(namespace) {
  const answer = recall(`api/v1/collections?${new URLSearchParams({namespace})}`);
  const {episodes = [], events = []} = recall(`api/v1/episodes?${new URLSearchParams({namespace, since: "35d"})}`, 10).value ?? {};
  const row = answer.value?.collections[0];
  const age = staleSeconds();
  const application = text => name(text) ?? soft("no name");
  const busy = ratio => figure(ratio, "ratio", {estimated: true, age});
  const cards = (title, list) => list.length > 0 && section(title, list.slice(0, MAX_EPISODES).map(episode => card(episode, {effect: false})));
  return element("article", {id: "collection", class: "info"}, element("p", {}, link("#collections", "← All collections")), element("h1", {}, name(namespace)), outdated(answer),
    !row && (answer.value ? element("p", {class: "card unknown"}, "This agent does not watch such a collection. It may have been dropped or excluded.") : waiting(answer, "This collection")),
    row && [element("p", {class: "soft", id: "key"}, shardKey(row)), element("dl", {class: "tiles", id: "tiles"}, figures(row).map(([label, value]) => element("div", {}, element("dt", {}, label), element("dd", {}, value))))],
    cards("Open findings", [...agent.findings, ...agent.status.muted].filter(finding => finding.namespace === namespace)),
    row && [sizes(row),
      titled("By shard", ["Shard", "Data", "Documents", "Chunks", "Write operations", "Reads"], row.shards.map(part => [name(part.name ?? "standalone"), figure(part.size_bytes, "bytes", {age}),
        figure(part.documents, "count", {age}), figure(part.chunks, "count", {age}), figure(part.writes_per_second, "per_second", {age}), figure(part.reads_per_second, "per_second", {age})]),
        "An updateMany is one operation. The reads include the agent's own, which are up to about one a second."),
      titled("Top queries", ["Shape", "Application", "Busy"], row.queries.map(query => [name(query.shape), application(query.app_name), busy(query.busy_ratio)]),
        "Busy is the share of the last two minutes in which it was running, from samples. A fast, rare query may be missed."),
      titled("Applications", ["Application", "Busy"], applications(row.queries).map(([app, ratio]) => [application(app), busy(ratio)])),
      titled("Largest documents", ["Key", "Size"], row.largest_documents.map(document => [name(document.key) ?? soft("too long to show"), figure(document.size_bytes, "bytes")]),
        ["A document that is not being followed was measured within the last six hours or so.", row.longest_array_field && [" The longest array is ", name(row.longest_array_field), "."]]),
      titled("Indexes", ["Index", "Key", "Uses", "Notes"], (row.indexes ?? []).map(index => [name(index.name), name(index.key),
        [figure(index.uses, "count"), soft(` in ${duration(index.counted_seconds)}`)], indexNotes(index)]), "Uses are counted from a server's last start, and read every six hours."),
      row.not_covered.length > 0 && section("Not covered", element("ul", {}, row.not_covered.map(gap => element("li", {}, gap))))],
    cards("Past findings", episodes.filter(episode => episode.resolved_at)),
    events.length > 0 && section("Events", eventList(events)));
}
