// A finding's runbook, with the finding's names filled into its commands.
import {recall} from "./agent.js";
import {copyButton} from "./copy.js";
import {section, tags} from "./dom.js";
import {waiting} from "./figures.js";

const {div, h3, h4, mark, p, pre} = tags;

const PLACEHOLDER = /(<[a-z][\w.-]*>)/;

const pathOf = finding => `runbooks/${finding.runbook_url.split("/").pop()}`;
export const fetchRunbook = finding => recall(pathOf(finding), 3600);

// One pass, so that a name which looks like a placeholder stays a name.
function filled(command, values, id) {
  const parts = command.trimEnd().split(PLACEHOLDER).map((part, i) => i % 2 === 0
    ? {text: part}
    : {text: values[part] ?? part, open: !(part in values)});
  return div({class: "copyable"},
    pre({class: "command"}, parts.map(part => part.open ? mark(part.text) : part.text)),
    copyButton(id, "Copy", () => parts.map(part => part.text).join("")));
}

// The runbook becomes a section of the finding's page, where its links would lead elsewhere.
function embedded(html, finding) {
  const base = new URL(pathOf(finding), location.origin + location.pathname);
  const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
  const each = (selector, action) => article.querySelectorAll(selector).forEach(action);
  each("h1", heading => heading.remove());
  each("h3", heading => heading.replaceWith(h4(heading.textContent)));
  each("h2", heading => heading.replaceWith(h3(heading.textContent)));
  each("a[href]", link => link.setAttribute("href", new URL(link.getAttribute("href"), base)));
  each("pre", (block, i) => block.replaceWith(filled(block.textContent, finding.placeholders, `copy-command-${i}`)));
  return div({class: "runbook"}, [...article.childNodes]);
}

export function runbook(finding) {
  const page = fetchRunbook(finding);
  if (!page.value) return section("Runbook", waiting(page, "The runbook"));
  return section("Runbook",
    p({class: "soft"},
      "The commands hold this finding's names. Some of them change data. ",
      "One with a ", mark("<marked>"), " part fails until you fill that in."),
    embedded(page.value, finding));
}
