// A finding's runbook, with the finding's names filled into its commands.
import {recall} from "../agent.js";
import {Directive, directive, html, render} from "../html.js";
import {section} from "./blocks.js";
import {copyButton} from "./copy.js";
import {waiting} from "./figures.js";

const PLACEHOLDER = /(<[a-z][\w.-]*>)/;

const pathOf = finding => `runbooks/${finding.runbook_url.split("/").pop()}`;
export const fetchRunbook = finding => recall(pathOf(finding), 3600);

// One pass, so that a name which looks like a placeholder stays a name.
function filled(command, values, id) {
  const parts = command
    .trimEnd()
    .split(PLACEHOLDER)
    .map((part, i) => {
      const isPlaceholder = i % 2 === 1;
      return isPlaceholder ? {text: values[part] ?? part, open: !(part in values)} : {text: part};
    });
  const marked = parts.map(({text, open}) => (open ? html`<mark>${text}</mark>` : text));
  return html`
    <pre class="command">${marked}</pre>
    ${copyButton(id, "Copy", () => parts.map(part => part.text).join(""))}
  `;
}

function replace(element, tag, properties) {
  const replacement = Object.assign(document.createElement(tag), properties);
  element.replaceWith(replacement);
  return replacement;
}

// Makes the runbook's own page fit into a finding's: its headings go down a level, its links lead where they did,
// and each command gives way to an empty box.
function parse(page, path) {
  const base = new URL(path, location.origin + location.pathname);
  const article = new DOMParser().parseFromString(page, "text/html").querySelector("article");
  const all = selector => [...article.querySelectorAll(selector)];
  all("h1").forEach(heading => heading.remove());
  all("h3").forEach(heading => replace(heading, "h4", {textContent: heading.textContent}));
  all("h2").forEach(heading => replace(heading, "h3", {textContent: heading.textContent}));
  all("a[href]").forEach(link => link.setAttribute("href", new URL(link.getAttribute("href"), base)));
  const commands = all("pre").map(pre => ({text: pre.textContent, box: replace(pre, "div", {className: "copyable"})}));
  return {page, article: document.adoptNode(article), commands};
}

// The prose is parsed once and then left alone. Only the commands are drawn again.
class Embedded extends Directive {
  render(page, finding) {
    if (this.parsed?.page !== page) this.parsed = parse(page, pathOf(finding));
    this.parsed.commands.forEach(({text, box}, i) =>
      render(filled(text, finding.placeholders, `copy-command-${i}`), box),
    );
    return this.parsed.article;
  }
}

const embedded = directive(Embedded);

export function runbook(finding) {
  const page = fetchRunbook(finding);
  if (!page.value) return section("Runbook", waiting(page, "The runbook"));
  return html`
    <section id="runbook">
      <h2>Runbook</h2>
      <p class="soft">
        The commands hold this finding's names. Some of them change data. One with a <mark>&lt;marked&gt;</mark> part
        fails until you fill that in.
      </p>
      ${embedded(page.value, finding)}
    </section>
  `;
}
