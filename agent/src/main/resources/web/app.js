// Polls the agent, chooses the view by the address, and passes on what the user does.
import {agent, refresh, whenAnswered} from "./agent.js";
import {drawPlot} from "./charts.js";
import {collectionPage} from "./collection.js";
import {choose, collections} from "./collections.js";
import {copy} from "./copy.js";
import {element, update, visible} from "./dom.js";
import {findingPage} from "./finding.js";
import {headline, vitals} from "./headline.js";
import {overview} from "./overview.js";
import {fetchRunbook} from "./runbook.js";
import {timeline} from "./timeline.js";

const POLL_MILLIS = 2000;
const TYPING_MILLIS = 150;
const TABS = {"Overview": "#", "Timeline": "#timeline", "Collections": "#collections"};
const ROUTES = [
  [/^#finding-(\w+)$/, "Overview", findingPage],
  [/^#episode-((\w+)-\w+)$/, "Timeline", (episodeId, id) => findingPage(id, episodeId)],
  [/^#timeline(?:\/(\w+))?$/, "Timeline", timeline],
  [/^#collections$/, "Collections", collections],
  [/^#collection\/(.+)$/, "Collections", encoded => collectionPage(new URLSearchParams(`n=${encoded}`).get("n"))],
  [/^/, "Overview", overview],
];
const byId = id => document.getElementById(id);
let typing;

function render() {
  if (!agent.status && !agent.lost) return;
  const {tone, content} = headline();
  byId("trust").className = tone;
  update(byId("trust"), content);
  document.title = visible(agent.lost ? "Lost the agent · mongowatch" : `${agent.findings.length > 0 ? `(${agent.findings.length}) ` : ""}${agent.status.cluster} · mongowatch`);
  if (!agent.status) return;
  const [pattern, tab, view] = ROUTES.find(([each]) => each.test(location.hash));
  update(byId("top"), element("nav", {"aria-label": "Views"}, Object.entries(TABS).map(([label, href]) => element("a", {href, "aria-current": label === tab && "page"}, label))), vitals());
  update(byId("view"), view(...location.hash.match(pattern).slice(1)));
  drawPlot();
}

async function poll() {
  await refresh();
  // These are then at hand if the agent goes away.
  agent.findings.forEach(fetchRunbook);
  // Each further try would cost the agent a check of the wrong password.
  if (agent.lost !== "login") setTimeout(poll, POLL_MILLIS);
}

addEventListener("click", async ({target}) => {
  const button = target.closest("button");
  if (!button) return;
  if (button.id === "login") location.reload();
  if ("copy" in button.dataset) await copy(button);
  if (button.dataset.sort) choose({sort: button.dataset.sort});
  if (button.dataset.offset) choose({offset: Number(button.dataset.offset)});
  render();
});
addEventListener("input", ({target}) => {
  clearTimeout(typing);
  typing = setTimeout(() => render(choose({search: target.value})), TYPING_MILLIS);
});
addEventListener("hashchange", () => {
  byId("view").replaceChildren();
  render();
  byId("view").focus({preventScroll: true});
  scrollTo(0, 0);
});
addEventListener("resize", drawPlot);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawPlot);
whenAnswered(render);
// Ages go on rising while a request hangs.
setInterval(() => Date.now() - agent.heardAt > 2 * POLL_MILLIS && render(), POLL_MILLIS);
poll();
