// Polls the agent, and draws the view that the address asks for.
import {agent, refresh} from "./agent.js";
import {html, keyed, render} from "./html.js";
import {headline, vitals} from "./parts/headline.js";
import {fetchRunbook} from "./parts/runbook.js";
import {arrive, keepingPlace} from "./place.js";
import {visible} from "./text.js";

// Each is a file under views, in the order of the tabs. An address that none of them knows shows the first.
// A view's default export has:
//   address   a pattern for the address's hash
//   draw      gives the view's markup, from the groups of that pattern
//   tab       the label of the tab that it belongs to
//   home      the hash that the tab leads to, if this is the tab's own view
const VIEW_NAMES = [
  "overview",
  "load",
  "queries",
  "timeline",
  "collections",
  "finding",
  "episode",
  "collection",
  "query",
];
const POLL_MILLIS = 2000;

const views = await Promise.all(VIEW_NAMES.map(async name => (await import(`./views/${name}.js`)).default));

// Counts the changes of address, since each gets new elements, with nothing typed or focused in them.
let visit = 0;

function title() {
  if (agent.lost) return "Lost the agent · mongowatch";
  const open = agent.findings.length > 0 ? `(${agent.findings.length}) ` : "";
  return visible(`${open}${agent.status.cluster} · mongowatch`);
}

function tabs(current) {
  const link = ({tab, home}) => html`<a href=${home} aria-current=${tab === current && "page"}>${tab}</a>`;
  return html`<nav aria-label="Views">${views.filter(view => view.home).map(link)}</nav>`;
}

function page() {
  const view = views.find(({address}) => address.test(location.hash)) ?? views[0];
  const groups = location.hash.match(view.address)?.slice(1) ?? [];
  const content = agent.status && html`${view.draw(...groups)}`;
  return html`
    ${headline()}
    <div id="top">${agent.status && [tabs(view.tab), vitals()]}</div>
    <main id="view" tabindex="-1">${keyed(visit, content)}</main>
  `;
}

function draw() {
  if (!agent.status && !agent.lost) return;
  document.getElementById("loading")?.remove();
  document.title = title();
  keepingPlace(() => render(page(), document.body));
}

async function poll() {
  await refresh();
  // The runbooks are fetched ahead, so that they are at hand if the agent goes away.
  agent.findings.forEach(fetchRunbook);
  // Each further try would cost the agent a check of the wrong password.
  if (agent.lost !== "login") setTimeout(poll, POLL_MILLIS);
}

addEventListener("redraw", draw);
addEventListener("hashchange", () => {
  visit++;
  draw();
  document.getElementById("view")?.focus({preventScroll: true});
  arrive();
});
// Ages go on rising while a request hangs.
setInterval(() => Date.now() - agent.heardAt > 2 * POLL_MILLIS && draw(), POLL_MILLIS);
arrive();
poll();
