// Where the servers' time goes: active operations over time, cut by wait, query, application, member or collection.
import {agent, now, recall} from "../agent.js";
import {endOf, startOf} from "../episodes.js";
import {html} from "../html.js";
import {footnote, lead, name, soft, table} from "../parts/blocks.js";
import {waiting} from "../parts/figures.js";
import {atTheWatcher} from "../parts/headline.js";
import "../parts/stack.js";
import {format, period, words} from "../units.js";

export const SPANS = {
  "15m": "15 minutes",
  "1h": "1 hour",
  "6h": "6 hours",
  "24h": "1 day",
  "7d": "1 week",
  "35d": "5 weeks",
};

// In the order in which a click drills down.
const CUTS = {wait: "Wait", shape: "Query", app: "Application", member: "Member", namespace: "Collection"};

const LEAD_UP_MILLIS = 2 * 60_000;
const LEAST_SPAN_MILLIS = 10_000;

// They can be told apart with the common kinds of colour blindness, and on both backgrounds.
export const COLOURS = "#0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #b8ab1c #8061c9 #8c613c #3d9c9c".split(" ");
const REST = "#8a919c";
const WAITS = {
  running: COLOURS[2],
  tickets: COLOURS[1],
  lock: COLOURS[5],
  write_conflict: COLOURS[3],
  write_concern: COLOURS[0],
  flow_control: COLOURS[7],
};

const iso = millis => new Date(millis).toISOString().replace(/\.\d+/, "");

// The address holds the parameters of the API. One that is undefined is taken out.
function hashFor(choice, changes) {
  const chosen = Object.entries({...choice, ...changes}).filter(([, value]) => value !== undefined);
  return `#load?${new URLSearchParams(chosen)}`;
}

// From a little before an episode's onset, so that the usual load shows beside it.
export function loadAround(episode) {
  const margin = Math.max(LEAD_UP_MILLIS, (endOf(episode) - startOf(episode)) / 4);
  const until = episode.resolved_at && iso(Math.min(now(), endOf(episode) + margin));
  const {member, affected_members: several} = episode.evidence ?? {};
  return hashFor({since: iso(startOf(episode) - margin), until, member: several ? undefined : member});
}

function drilled(choice, value) {
  const next = Object.keys(CUTS).find(cut => cut !== choice.by && !(cut in choice)) ?? choice.by;
  return hashFor(choice, {[choice.by]: value, by: next});
}

function label(cut, value) {
  if (value === "") return soft(cut === "app" ? "no name, or the server itself" : "none");
  return cut === "wait" ? words(value) : name(value);
}

function chooser(choice) {
  const chip = (changes, isCurrent, text) =>
    html`<a href=${hashFor(choice, changes)} aria-current=${isCurrent && "true"}>${text}</a>`;
  const span = ([since, text]) => chip({since, until: undefined}, since === choice.since && !choice.until, text);
  const cut = ([by, text]) => chip({by}, by === choice.by, text);
  const filter = by => chip({[by]: undefined}, true, [`${CUTS[by]}: `, label(by, choice[by]), " ✕"]);
  const filters = Object.keys(CUTS).filter(by => by in choice);
  return html`
    <nav class="chips" aria-label="Span">${Object.entries(SPANS).map(span)}</nav>
    <nav id="cuts" class="chips" aria-label="Cut by">${Object.entries(CUTS).map(cut)}</nav>
    ${filters.length > 0 && html`<nav id="filters" class="chips" aria-label="Only">${filters.map(filter)}</nav>`}
  `;
}

function legend(choice, series) {
  const all = series.reduce((sum, {mean}) => sum + mean, 0);
  const heading = ({name: value, other, colour}) => [
    html`<i class="swatch" .style=${`background: ${colour}`}></i>`,
    other ? soft("all the rest") : html`<a href=${drilled(choice, value)}>${label(choice.by, value)}</a>`,
  ];
  const columns = {
    [CUTS[choice.by]]: heading,
    "Mean active": ({mean}) => (mean < 0.05 ? "under 0.1" : format(mean, "count")),
    Share: ({mean}) => format(all > 0 ? mean / all : 0, "ratio"),
  };
  return html`<div id="parts">${table({rows: series, key: row => row.name, columns})}</div>`;
}

function picture(choice, {times, step_seconds: step, sampled, series: plain, cores}) {
  const colourOf = ({name: value, other}, i) => (other ? REST : (choice.by === "wait" && WAITS[value]) || COLOURS[i]);
  const series = plain.map((one, i) => ({...one, colour: colourOf(one, i)}));
  const zoom = ({detail: [from, to]}) => {
    location.hash = hashFor(choice, {since: iso(Math.min(from, to - LEAST_SPAN_MILLIS)), until: iso(to)});
  };
  const pick = ({detail}) => series[detail].other || (location.hash = drilled(choice, series[detail].name));
  return html`
    <h2>Active operations, ${period(1000 * times[0], 1000 * (times.at(-1) + step))}</h2>
    <figure>
      <load-stack .load=${{times, step, sampled, series, cores}} @span=${zoom} @pick=${pick}></load-stack>
      <figcaption>
        ${cores ? `Dashed: ${format(cores, "count")} cores.` : "The number of cores is not known."} Drag to choose a
        span, and click an area to drill down.
      </figcaption>
    </figure>
    ${series.length > 0 ? legend(choice, series) : lead("No such operation was caught in this span.")}
    ${footnote(
      "These figures are sampled. ",
      sampled.slice(1, -2).includes(false) && "Where the chart is blank, nothing was sampled, and the load is unknown.",
    )}
  `;
}

function draw(parameters) {
  const choice = {since: "15m", by: "wait", ...Object.fromEntries(new URLSearchParams(parameters))};
  const isLong = /^\d+[hd]$/.test(choice.since) && choice.since !== "1h";
  const answer = recall(`api/v1/load?${new URLSearchParams(choice)}`, isLong || choice.until ? 60 : 4);
  const nothing = agent.status.role === "standby" ? atTheWatcher("the load") : "Nothing was sampled in this span.";
  const known = answer.value && (answer.value.sampled.includes(true) ? picture(choice, answer.value) : lead(nothing));
  return html`<section id="load">${chooser(choice)} ${known || waiting(answer, "The load")}</section>`;
}

export default {address: /^#load(?:\?(.*))?$/, tab: "Load", home: "#load", draw};
