// The cluster's queries by the time that they take, and how they differ from an earlier span.
import {agent, recall} from "../agent.js";
import {html} from "../html.js";
import {aside, collectionLink, footnote, lead, link, name, table, tag} from "../parts/blocks.js";
import {figure, outdated, waiting} from "../parts/figures.js";
import {atTheWatcher} from "../parts/headline.js";
import {proposals} from "../parts/proposals.js";
import {count, duration, format, words} from "../units.js";
import {SPANS} from "./load.js";

const AGAINST = {"": "Nothing", "1h": "An hour earlier", "24h": "A day earlier", "7d": "A week earlier"};

// The address holds the parameters of the API. One that is empty is taken out.
export const parametersOf = choice => new URLSearchParams(Object.entries(choice).filter(([, value]) => value));
export const choiceOf = given => ({since: "1h", against: "", ...Object.fromEntries(new URLSearchParams(given))});

export function chooser(path, choice) {
  const chips = (key, labels) =>
    Object.entries(labels).map(([value, text]) => {
      const href = `${path}?${parametersOf({...choice, [key]: value})}`;
      return html`<a href=${href} aria-current=${value === choice[key] && "true"}>${text}</a>`;
    });
  return html`
    <nav class="chips" aria-label="Span">${chips("since", SPANS)}</nav>
    <nav id="against" class="chips" aria-label="Compare with">
      <span class="soft">Compare with</span>
      ${chips("against", AGAINST)}
    </nav>
  `;
}

const milliseconds = seconds => (seconds === undefined ? "–" : `${format(1000 * seconds, "count")} ms`);
const estimate = query => ({estimated: query.basis === "sampled"});
const was = (query, show) => query.against && query.change !== "same" && aside(["was ", show(query.against)]);
const compared = show => query => [show(query), was(query, show)];

export const FIGURES = {
  Time: compared(query => figure(query.seconds, "seconds", estimate(query))),
  Share: query => format(query.share, "ratio"),
  Runs: compared(query => figure(query.executions, "count", estimate(query))),
  Each: compared(query => `${query.basis === "sampled" ? "≈ " : ""}${milliseconds(query.latency_seconds)}`),
};

export const changeOf = query => query.change && query.change !== "same" && [" ", tag(words(query.change))];

export const basis = (answer, choice) =>
  footnote(
    `The agent watched ${duration(answer.watched_seconds)} of this span. ≈ marks a figure from samples. `,
    choice.against && !answer.against_watched_seconds && "It did not watch the earlier span, so nothing is compared.",
  );

function list(answer, choice) {
  const heading = query => [
    link(`#query/${query.shape_id}?${parametersOf({...choice, search: ""})}`, name(query.query_shape)),
    changeOf(query),
    aside([collectionLink(query.namespace), query.app_names.map(app => [" · ", name(app)])]),
  ];
  const rows = answer.queries;
  return [
    rows.length > 0
      ? table({rows, key: row => row.shape_id, columns: {Query: heading, ...FIGURES}})
      : lead("No such query was seen."),
    answer.total > rows.length && footnote(`These are the costliest of ${count(answer.total, "shape")}.`),
    basis(answer, choice),
  ];
}

function draw(parameters) {
  if (agent.status.role === "standby") return lead(atTheWatcher("the queries"));
  const choice = choiceOf(parameters);
  const answer = recall(`api/v1/queries?${parametersOf(choice)}`, choice.since.endsWith("d") ? 60 : 10);
  const search = ({target}) => (location.hash = `#queries?${parametersOf({...choice, search: target.value})}`);
  return html`
    <section id="queries">
      <input
        id="search"
        type="search"
        value=${choice.search ?? ""}
        placeholder="Search by field, collection or application"
        aria-label="Search"
        @change=${search}
      />
      ${chooser("#queries", choice)} ${outdated(answer)}
      ${answer.value ? list(answer.value, choice) : waiting(answer, "The queries")} ${proposals({limit: 100})}
    </section>
  `;
}

export default {address: /^#queries(?:\?(.*))?$/, tab: "Queries", home: "#queries", draw};
