// The first page of an agent with several clusters: the headline of each, worst first, and the findings of all.
import {agent, pageOf, read, refresh} from "./agent.js";
import {html, render} from "./html.js";
import {aside, link, name, section, shortened} from "./parts/blocks.js";
import {card} from "./parts/cards.js";
import {headline, lines, RANK} from "./parts/headline.js";
import {count} from "./units.js";

const POLL_MILLIS = 4000;
const SHOWN_FINDINGS = 20;
const SEVERITIES = ["critical", "warning", "info"];

async function readFleet() {
  const [{clusters}, {findings}] = await Promise.all([read("api/v1/clusters", ""), read("api/v1/findings", "")]);
  const statuses = await Promise.all(clusters.map(cluster => read("api/v1/status", cluster.name)));
  const fleet = statuses.map(status => ({
    status,
    findings: findings.filter(finding => finding.cluster === status.cluster),
    page: pageOf(status.cluster),
  }));
  return {fleet};
}

// The parts of a page speak of one cluster, so each takes its turn at being that.
function about(cluster, draw) {
  Object.assign(agent, cluster);
  return draw();
}

function summary(rows) {
  const having = (...tones) => rows.filter(row => tones.includes(row.tone)).length;
  const standbys = rows.filter(row => row.tone === "unknown" && row.status.role === "standby").length;
  const parts = [
    [having("critical"), "with a critical finding"],
    [having("blind"), "not fully in sight"],
    [having("warning"), "with a warning"],
    [having("unknown") - standbys, "warming up"],
    [standbys, "watched by another agent"],
  ].filter(([clusters]) => clusters > 0);
  const all = count(rows.length, "cluster");
  const checked = having("partial") > 0 ? "what was checked of " : "";
  const troubles = parts.map(part => part.join(" ")).join(", ");
  return {tone: rows[0].tone, first: troubles ? `${all}: ${troubles}` : `No problems found in ${checked}${all}`};
}

const row = ({status, page, tone, first, second}) => html`
  <div class="card cluster ${tone}">
    <strong>${link(page, name(status.cluster))}</strong>
    <div>${first}</div>
    ${second && aside(second)}
  </div>
`;

function findingsOfAll(clusters) {
  const all = clusters
    .flatMap(cluster => cluster.findings.map(finding => ({cluster, finding})))
    .sort((a, b) => SEVERITIES.indexOf(a.finding.severity) - SEVERITIES.indexOf(b.finding.severity));
  const cards = some =>
    some.map(({cluster, finding}) => [aside(name(finding.cluster)), about(cluster, () => card(finding))]);
  return all.length > 0 && section("Findings", shortened("more-findings", all, SHOWN_FINDINGS, cards));
}

function draw() {
  if (!agent.fleet && !agent.lost) return;
  const rows = (agent.fleet ?? [])
    .map(cluster => ({...cluster, ...about(cluster, lines)}))
    .sort((a, b) => RANK.indexOf(a.tone) - RANK.indexOf(b.tone));
  const content = rows.length > 0 && [section("Clusters", rows.map(row)), findingsOfAll(rows)];
  const open = rows.flatMap(cluster => cluster.findings).length;
  agent.findings = [];
  document.getElementById("loading")?.remove();
  document.title = agent.lost ? "Lost the agent · mongowatch" : `${open > 0 ? `(${open}) ` : ""}Fleet · mongowatch`;
  render(
    html`${headline(agent.lost ? lines() : summary(rows))}
      <main id="view">${content}</main>`,
    document.body,
  );
}

async function poll() {
  await refresh(readFleet);
  if (agent.lost !== "login") setTimeout(poll, POLL_MILLIS);
}

addEventListener("redraw", draw);
poll();
