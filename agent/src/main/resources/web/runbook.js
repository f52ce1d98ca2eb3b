// A finding's runbook, with the finding's names filled into its commands.
import {recall} from "./agent.js";
import {copyButton} from "./copy.js";
import {element, section} from "./dom.js";
import {waiting} from "./figures.js";

const PLACEHOLDER = /(<[a-z][a-z.-]*>)/;

export const fetchRunbook = finding => recall(`runbooks/${finding.runbook_url.split("/").pop()}`, 3600);

// One pass, so that a name which looks like a placeholder stays a name.
function filled(command, values, id) {
  const parts = command.trimEnd().split(PLACEHOLDER).map((part, i) => ({text: i % 2 ? values[part] ?? part : part, open: i % 2 && !(part in values)}));
  return element("div", {class: "copyable"}, element("pre", {class: "command"}, parts.map(part => part.open ? element("mark", {}, part.text) : part.text)),
    copyButton(id, "Copy", () => parts.map(part => part.text).join("")));
}

export function runbook(finding) {
  const page = fetchRunbook(finding);
  if (!page.value) return section("Runbook", waiting(page, "The runbook"));
  const article = new DOMParser().parseFromString(page.value, "text/html").querySelector("article");
  article.querySelector("h1").remove();
  article.querySelectorAll("h2").forEach(heading => heading.replaceWith(element("h3", {}, heading.textContent)));
  article.querySelectorAll("pre").forEach((block, i) => block.replaceWith(filled(block.textContent, finding.placeholders, `copy-command-${i}`)));
  return section("Runbook", element("p", {class: "soft"}, "The commands hold this finding's names. Some of them change data. One with a ", element("mark", {}, "<marked>"), " part fails until you fill that in."),
    element("div", {class: "runbook"}, [...article.childNodes]));
}
