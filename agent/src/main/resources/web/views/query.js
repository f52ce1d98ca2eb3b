// One shape: its time by plan, its applications, and the findings that advise on it.
import {agent, recall} from "../agent.js";
import {html} from "../html.js";
import {collectionLink, lead, link, name, soft, table, tableSection} from "../parts/blocks.js";
import {cardSection} from "../parts/cards.js";
import {outdated, waiting} from "../parts/figures.js";
import {proposals} from "../parts/proposals.js";
import "../parts/stack.js";
import {format} from "../units.js";
import {COLOURS} from "./load.js";
import {basis, changeOf, choiceOf, chooser, FIGURES, parametersOf} from "./queries.js";

const timeBy = (title, heading, seconds, label) =>
  tableSection(title, {
    rows: Object.entries(seconds),
    key: ([part]) => part,
    columns: {[heading]: ([part]) => label(part), Time: ([, time]) => format(time, "seconds")},
  });

function measured(query) {
  const rows = [
    ["Slow enough for the log", query.logged],
    ["Counted by $queryStats", query.counted],
  ].filter(([, runs]) => runs);
  const each =
    key =>
    ([, runs]) =>
      format(runs[key] && runs[key] / Math.max(1, runs.executions), "count");
  const columns = {
    Source: ([source]) => source,
    Runs: ([, runs]) => format(runs.executions, "count"),
    "Documents examined": each("documents_examined"),
    "Keys examined": each("keys_examined"),
    Returned: each("returned"),
  };
  return tableSection("For each measured run", {rows, key: ([source]) => source, columns});
}

function describe(query, {times, step_seconds: step, sampled, series: plain}) {
  const series = plain.map((one, i) => ({...one, colour: COLOURS[i]}));
  const colourOf = plan => series.find(one => one.name === plan)?.colour ?? "none";
  const plan = text => [html`<i class="swatch" .style=${`background: ${colourOf(text)}`}></i>`, name(text)];
  const findings = [...agent.findings, ...agent.status.muted].filter(
    ({evidence}) => evidence?.shape_id === query.shape_id,
  );
  return html`
    <h1>${name(query.query_shape)}${changeOf(query)}</h1>
    <p>On ${collectionLink(query.namespace)}</p>
    ${table({rows: [query], key: row => row.shape_id, columns: FIGURES})}
    <figure>
      <load-stack .load=${{times, step, sampled, series}}></load-stack>
      <figcaption>${soft("Mean active operations, by plan")}</figcaption>
    </figure>
    ${cardSection("Open findings", findings)} ${proposals({limit: 100}, query.shape_id)}
    ${timeBy("Plans", "Plan", query.seconds_by_plan, plan)}
    ${timeBy("Applications", "Application", query.seconds_by_app, name)} ${measured(query)}
  `;
}

function draw(id, parameters) {
  const choice = choiceOf(parameters);
  const answer = recall(`api/v1/queries?${parametersOf({...choice, shape_id: id})}`, 10);
  const query = answer.value?.queries[0];
  const known = answer.value && [
    query ? describe(query, answer.value.chart) : lead("This query was not seen in this span."),
    basis(answer.value, choice),
  ];
  return html`
    <article id="query" class="info">
      <p>${link(`#queries?${parametersOf(choice)}`, "← All queries")}</p>
      ${chooser(`#query/${id}`, choice)} ${outdated(answer)} ${known || waiting(answer, "This query")}
    </article>
  `;
}

export default {address: /^#query\/(\w+)(?:\?(.*))?$/, tab: "Queries", draw};
