// A finding as a line in a list, and as a page of its own.
import {draw} from "./charts.js";
import {element, table, update} from "./dom.js";
import {time, words} from "./units.js";

const badge = finding => element("span", {class: "badge"}, finding.resolved_at ? "resolved" : finding.severity);
// The value carries its own unit.
const label = name => words(name.replace(/^seconds_/, "time_").replace(/_(bytes_per_second|bytes|seconds|ratio)$/, ""));
const tone = finding => finding.resolved_at ? "fine" : finding.severity;
const when = finding => finding.resolved_at ? `${time(finding.started_at)} to ${time(finding.resolved_at)}` : `since ${time(finding.started_at)}`;
const told = finding => finding.resolved_at ? `outcome: ${words(finding.outcome)}` : finding.alerting ? "alerting" : "not alerting";

function whoIsTold(finding) {
  if (finding.resolved_at) return `Outcome: ${words(finding.outcome)}. ${finding.alerted_at ? `It alerted at ${time(finding.alerted_at)}.` : "It never alerted."}`;
  return `${finding.alerting ? "Alerting" : "Not alerting"}: ${finding.alerting_reason}${finding.expected ? ` (${finding.expected})` : ""}.`
    + (finding.alerts_at ? ` If it goes on, it alerts at ${time(finding.alerts_at)}.` : "");
}

export function card(finding) {
  return element("a", {class: `card ${tone(finding)} ${finding.caused_by ? "effect" : ""}`, href: `#finding-${finding.id}`, id: `card-${finding.id}`},
    badge(finding), element("strong", {}, finding.title), " ",
    element("span", {class: "soft"}, finding.caused_by ? `${finding.caused_by.confidence} effect of ${words(finding.caused_by.kind)}, ` : "", `${when(finding)}, ${told(finding)}`),
    element("p", {}, finding.summary));
}

let shown = {};

export function show(section, id, finding, watcher) {
  const key = `${id} ${Boolean(finding)}`;
  if (shown.key !== key) shown = {key, ...frame(section, finding, watcher)};
  if (!finding) return;
  section.className = tone(finding);
  const cause = finding.caused_by;
  update(shown.head, element("h1", {}, badge(finding), finding.title), element("p", {class: "lead"}, finding.summary),
    element("p", {class: "soft"}, [finding.namespace, finding.shard, when(finding)].filter(Boolean).join(" · ")),
    element("p", {id: "told"}, whoIsTold(finding)),
    cause && element("p", {}, `Cause (${cause.confidence}): `, element("a", {href: `#finding-${cause.id}`, id: "cause"}, words(cause.kind)), `. The evidence is ${cause.basis}.`));
  update(shown.evidence, element("h2", {}, "Evidence"), table("Evidence", [], Object.entries(finding.evidence_text).map(([name, text]) => [label(name), text])));
  update(shown.remedy, finding.remedy);
  update(shown.command, finding.confirm);
  draw(shown.chart, finding.chart);
  shown.chart.hidden = !finding.chart;
}

function frame(section, finding, watcher) {
  const back = element("p", {}, element("a", {href: "#"}, "← All findings"));
  if (!finding) {
    section.replaceChildren(back, element("p", {class: "lead"}, watcher ? `This agent is a standby. Ask ${watcher} about this finding.` : "This agent does not know this finding: it is older than its history, or another agent reported it."));
    return {};
  }
  const parts = {head: element("div", {}), chart: element("div", {}), evidence: element("div", {}), remedy: element("p", {}), command: element("pre", {id: "confirm"})};
  const copy = element("button", {type: "button", id: "copy"}, "Copy");
  copy.addEventListener("click", async () => {
    getSelection().selectAllChildren(parts.command);
    // The clipboard API exists only on HTTPS and localhost.
    const copied = await navigator.clipboard?.writeText(parts.command.textContent).then(() => true, () => false) || document.execCommand("copy");
    copy.textContent = copied ? "Copied" : "Selected; copy it by hand";
  });
  const runbook = element("article", {class: "runbook"});
  fetch(new URL(`runbooks/${finding.runbook_url.split("/").pop()}`, location.origin + location.pathname)).then(response => response.text()).then(html => {
    const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
    article.querySelector("h1").textContent = "Runbook";
    runbook.append(...article.childNodes);
  }).catch(() => runbook.append("The runbook could not be loaded."));
  section.replaceChildren(back, parts.head, element("div", {class: "columns"}, parts.chart, parts.evidence),
    element("h2", {}, "What to do"), parts.remedy, element("h2", {}, "Confirm it in mongosh (read-only)"), parts.command, element("p", {}, copy), runbook);
  section.focus();
  scrollTo(0, 0);
  return parts;
}

export function hide() {
  shown = {};
}
