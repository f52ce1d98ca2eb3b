// Builds elements. A string is always added as text, so no name or key can become markup.

const INVISIBLE = /[^\P{Cc}\n]|[\p{Cf}\p{Zl}\p{Zp}]|[^\P{Zs} ]/gu;
const escape = character => `\\u${character.codePointAt(0).toString(16).padStart(4, "0")}`;

// Characters that would hide, or turn the text around, are spelled out.
export const visible = text => text.replace(INVISIBLE, escape);

// The same for a name, in which spaces at the ends and line breaks matter too.
export const visibleName = text => visible(text)
  .replaceAll("\n", escape)
  .replace(/^ +| +$| {2,}| +(?=\.)|(?<=\.) +/g, spaces => "␣".repeat(spaces.length));

// The page's policy forbids the style attribute, but not the style object.
function set(node, attribute, value) {
  if (attribute === "style") node.style.cssText = value;
  else node.setAttribute(attribute, value);
}

// An attribute or a child that is false or undefined is left out, so that `condition && child` can stand in a view.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [attribute, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) set(node, attribute, value);
  }
  for (const child of children.flat(Infinity).filter(Boolean)) {
    node.append(typeof child === "string" ? visible(child) : child);
  }
  return node;
}

// A function for each tag. It takes the attributes, if there are any, and then the children.
export const tags = new Proxy({}, {
  get: (_, tag) => (first, ...rest) => first?.constructor === Object
    ? element(tag, first, rest)
    : element(tag, {}, first, rest),
});

const {a, details, h2, p, span, summary, tbody, td, th, thead, tr} = tags;

export const name = text => text && span({class: "name"}, visibleName(text));
export const soft = (...children) => span({class: "soft"}, children);
export const footnote = (...children) => p({class: "soft small"}, children);
export const notice = (tone, ...children) => p({class: `card ${tone}`}, children);
export const link = (href, ...children) => a({href}, children);
export const collectionHash = namespace => `#collection/${encodeURIComponent(namespace)}`;
export const collectionLink = namespace => namespace && link(collectionHash(namespace), name(namespace));
export const between = (separator, parts) => parts.filter(Boolean).map((part, i) => [i > 0 && separator, part]);

const slug = text => text.toLowerCase().replace(/\W+/g, "-");
export const section = (title, ...children) => tags.section({id: slug(title)}, h2(title), children);

// A sentence in which a collection's name stands out.
export const sentence = (text, namespace) => namespace
  ? text.split(namespace).map((part, i) => [i > 0 && name(namespace), part])
  : text;

// On a phone each row becomes a card, in which every cell carries its heading.
export const table = (headings, rows) =>
  tags.table({class: headings.length > 0 ? "rows" : "pairs"},
    headings.length > 0 && thead(tr(headings.map(heading => th({scope: "col"}, heading)))),
    tbody(rows.map(cells => tr(cells.map((cell, i) => td({"data-label": headings[i]}, cell))))));

// Left out if it has no rows.
export const tableSection = (title, headings, rows, ...after) =>
  rows.length > 0 && section(title, table(headings, rows), after);

// What the user has unfolded is unfolded still when they come back to the view.
const unfolded = new Set();
addEventListener("toggle", ({target}) => target.open ? unfolded.add(target.id) : unfolded.delete(target.id), true);

export const folded = (id, label, ...children) =>
  details({id, class: "folded", open: unfolded.has(id) && ""},
    summary(label),
    children);

// The first items of a list, with the rest folded away.
export const shortened = (id, items, shown) => [
  items.slice(0, shown),
  items.length > shown && folded(id, `${items.length - shown} more`, items.slice(shown)),
];

// Changes only what differs, so that a refresh keeps the selection, the focus and what is unfolded.
export function update(parent, ...children) {
  patchChildren(parent, [...element("div", {}, children).childNodes]);
}

function patchChildren(parent, wanted) {
  const ids = new Set(wanted.map(node => node.id));
  [...parent.children].filter(old => old.id && !ids.has(old.id)).forEach(old => old.remove());
  const named = new Map([...parent.children].map(old => [old.id, old]));
  wanted.forEach((fresh, i) => {
    const here = parent.childNodes[i];
    const old = fresh.id ? named.get(fresh.id) : here?.id ? undefined : here;
    if (old?.nodeName !== fresh.nodeName) {
      if (old) old.remove();
      return parent.insertBefore(fresh, parent.childNodes[i] ?? null);
    }
    if (old !== here) parent.insertBefore(old, here);
    return old.nodeType === Node.TEXT_NODE ? patchText(old, fresh.data) : patchElement(old, fresh);
  });
  [...parent.childNodes].slice(wanted.length).forEach(old => old.remove());
}

function patchElement(old, fresh) {
  for (const attribute of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(attribute);
    if (attribute === "open" || value === old.getAttribute(attribute)) continue;
    if (value === null) old.removeAttribute(attribute);
    else set(old, attribute, value);
  }
  // What is drawn into such an element is not part of the view.
  if (!fresh.hasAttribute("data-drawn")) patchChildren(old, [...fresh.childNodes]);
}

// Word by word from the end, since a selection survives only in the text that is left alone.
function patchText(node, text) {
  const [before, after] = [node.data, text].map(each => each.split(" "));
  if (before.length !== after.length) return node.replaceData(0, node.length, text);
  let end = node.length;
  for (let i = before.length - 1; i >= 0; i--) {
    end -= before[i].length;
    if (before[i] !== after[i]) node.replaceData(end, before[i].length, after[i]);
    end--;
  }
}
