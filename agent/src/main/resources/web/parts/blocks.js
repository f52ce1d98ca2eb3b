// The small pieces of markup that every view is made of.
import {each, html, keyed} from "../html.js";
import {visibleName} from "../text.js";

export const name = text => text && html`<span class="name">${visibleName(text)}</span>`;
export const soft = content => html`<span class="soft">${content}</span>`;
export const tag = content => html`<span class="tag">${content}</span>`;
export const aside = content => html`<div class="soft small">${content}</div>`;
export const footnote = (...content) => html`<p class="soft small">${content}</p>`;
export const notice = (tone, content) => html`<p class="card ${tone}">${content}</p>`;
export const lead = content => html`<p class="lead">${content}</p>`;
export const link = (href, content) => html`<a href=${href}>${content}</a>`;
export const collectionLink = namespace =>
  namespace && link(`#collection/${encodeURIComponent(namespace)}`, name(namespace));
export const between = (separator, parts) => parts.filter(Boolean).map((part, i) => [i > 0 && separator, part]);

// A sentence in which a collection's name stands out.
export function sentence(text, namespace) {
  if (!namespace) return text;
  return text.split(namespace).map((part, i) => [i > 0 && name(namespace), part]);
}

const slug = text => text.toLowerCase().replace(/\W+/g, "-");

export const section = (title, ...content) => html`
  <section id=${slug(title)}>
    <h2>${title}</h2>
    ${content}
  </section>
`;

// The key tells a row from the others, and the columns map each heading to a function that gives a row's cell. On a
// phone each row becomes a card, in which every cell carries its heading.
export function table({rows, key, columns}) {
  const headings = Object.keys(columns);
  const cells = (row, i) => headings.map(heading => html`<td data-label=${heading}>${columns[heading](row, i)}</td>`);
  const line = (row, i) => html`
    <tr>
      ${cells(row, i)}
    </tr>
  `;
  return html`
    <table class="rows">
      <thead>
        <tr>
          ${headings.map(heading => html`<th scope="col">${heading}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${each(rows, key, line)}
      </tbody>
    </table>
  `;
}

// Takes what a table takes, and perhaps a note to stand under it. Left out if it has no rows.
export const tableSection = (title, {rows, key, columns, note}) =>
  rows.length > 0 && section(title, table({rows, key, columns}), note);

// What the user has unfolded is still unfolded when they come back to the view.
const unfolded = new Set();

export function folded(id, label, content) {
  const remember = ({target}) => (target.open ? unfolded.add(id) : unfolded.delete(id));
  const details = html`
    <details id=${id} class="folded" ?open=${unfolded.has(id)} @toggle=${remember}>
      <summary>${label}</summary>
      ${content}
    </details>
  `;
  return keyed(id, details);
}

// The first items of a list, with the rest folded away. The function draws a list of items.
export function shortened(id, items, shown, draw) {
  const rest = items.slice(shown);
  return [draw(items.slice(0, shown)), rest.length > 0 && folded(id, `${rest.length} more`, draw(rest))];
}
