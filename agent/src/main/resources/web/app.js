// Polls the agent, chooses the view by the address, and passes on what the user does.
import {agent, refresh, whenAnswered} from "./agent.js";
import {drawPlot} from "./charts.js";
import {collectionPage} from "./collection.js";
import {choose, collections} from "./collections.js";
import {copy} from "./copy.js";
import {tags, update, visible} from "./dom.js";
import {findingPage} from "./finding.js";
import {headline, vitals} from "./headline.js";
import {overview} from "./overview.js";
import {arrive} from "./place.js";
import {fetchRunbook} from "./runbook.js";
import {timeline} from "./timeline.js";

const {a, nav} = tags;

const POLL_MILLIS = 2000;
const TYPING_MILLIS = 150;
const TABS = {"Overview": "#", "Timeline": "#timeline", "Collections": "#collections"};
const ROUTES = [
  [/^#finding-(\w+)$/, "Overview", findingPage],
  [/^#episode-((\w+)-\w+)$/, "Timeline", (episodeId, id) => findingPage(id, episodeId)],
  [/^#timeline(?:\/(\w+)(?:\/(.+))?)?$/, "Timeline", timeline],
  [/^#collections(?:\?.*)?$/, "Collections", collections],
  [/^#collection\/(.+)$/, "Collections", encoded => collectionPage(new URLSearchParams(`n=${encoded}`).get("n"))],
  [/^/, "Overview", overview],
];
const byId = id => document.getElementById(id);
let typing;

function title() {
  if (agent.lost) return "Lost the agent · mongowatch";
  const open = agent.findings.length > 0 ? `(${agent.findings.length}) ` : "";
  return visible(`${open}${agent.status.cluster} · mongowatch`);
}

const tabs = current =>
  nav({"aria-label": "Views"},
    Object.entries(TABS).map(([label, href]) => a({href, "aria-current": label === current && "page"}, label)));

function render() {
  if (!agent.status && !agent.lost) return;
  const {tone, content} = headline();
  byId("trust").className = tone;
  update(byId("trust"), content);
  document.title = title();
  if (!agent.status) return;
  const [pattern, tab, view] = ROUTES.find(([each]) => each.test(location.hash));
  update(byId("top"), tabs(tab), vitals());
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
  const {sort, offset, show} = button.dataset;
  if (button.id === "login") location.reload();
  if ("copy" in button.dataset) await copy(button.id);
  if (sort) choose({sort});
  if (offset) {
    choose({offset});
    scrollTo(0, 0);
  }
  if (show) {
    byId(show).scrollIntoView({block: "center"});
    byId(show).focus({preventScroll: true});
  }
  render();
});
addEventListener("input", ({target}) => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    choose({search: target.value});
    render();
  }, TYPING_MILLIS);
});
addEventListener("hashchange", () => {
  clearTimeout(typing);
  byId("view").replaceChildren();
  render();
  byId("view").focus({preventScroll: true});
  arrive();
});
addEventListener("resize", drawPlot);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawPlot);
whenAnswered(render);
// Ages go on rising while a request hangs.
setInterval(() => Date.now() - agent.heardAt > 2 * POLL_MILLIS && render(), POLL_MILLIS);
arrive();
poll();
