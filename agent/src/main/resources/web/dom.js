// Builds elements. A string is always added as text, so no name or key can become markup.

const INVISIBLE = /[^\P{Cc}\n]|[\p{Cf}\p{Zl}\p{Zp}]|[^\P{Zs} ]/gu;
const escape = character => `\\u${character.codePointAt(0).toString(16).padStart(4, "0")}`;

// Characters that would hide, or turn the text around, are spelled out.
export const visible = text => text.replace(INVISIBLE, escape);

// The same for a name, in which spaces at the ends and line breaks matter too.
export const visibleName = text => visible(text).replaceAll("\n", escape).replace(/^ +| +$| {2,}| +(?=\.)|(?<=\.) +/g, spaces => "␣".repeat(spaces.length));

// The page's policy forbids the style attribute, but not the style object.
function set(node, attribute, value) {
  if (attribute === "style") node.style.cssText = value;
  else node.setAttribute(attribute, value);
}

export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  Object.entries(attributes).filter(([, value]) => value !== undefined && value !== false).forEach(([attribute, value]) => set(node, attribute, value));
  node.append(...children.flat(Infinity).filter(Boolean).map(child => typeof child === "string" ? visible(child) : child));
  return node;
}

export const name = text => text && element("span", {class: "name"}, visibleName(text));
export const soft = (...children) => element("span", {class: "soft"}, children);
export const link = (href, ...children) => element("a", {href}, children);
export const collectionHash = namespace => `#collection/${encodeURIComponent(namespace)}`;
export const collectionLink = namespace => namespace && link(collectionHash(namespace), name(namespace));
export const between = (separator, parts) => parts.filter(Boolean).flatMap((part, i) => i === 0 ? [part] : [separator, part]);
export const slug = text => text.toLowerCase().replace(/\W+/g, "-");
export const section = (title, ...children) => element("section", {id: slug(title)}, element("h2", {}, title), children);

// A sentence in which a collection's name stands out.
export const sentence = (text, namespace) => namespace ? text.split(namespace).flatMap((part, i) => i === 0 ? [part] : [name(namespace), part]) : text;

// On a phone each row becomes a card, in which every cell carries its heading.
export function table(headings, rows) {
  const row = cells => element("tr", {}, cells.map((cell, i) => element("td", {"data-label": headings[i]}, cell)));
  return element("table", {class: headings.length > 0 ? "rows" : "pairs"},
    headings.length > 0 && element("thead", {}, element("tr", {}, headings.map(heading => element("th", {scope: "col"}, heading)))),
    element("tbody", {}, rows.map(row)));
}

// Changes only what differs, so that a refresh keeps the selection, the focus and what is unfolded.
export function update(parent, ...children) {
  patchChildren(parent, [...element("div", {}, children).childNodes]);
}

function patchChildren(parent, wanted) {
  const ids = new Set(wanted.map(node => node.id));
  [...parent.children].filter(old => old.id && !ids.has(old.id)).forEach(old => old.remove());
  wanted.forEach((fresh, i) => {
    const here = parent.childNodes[i];
    const old = fresh.id ? [...parent.children].find(each => each.id === fresh.id) : here?.id ? undefined : here;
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
  old.getAttributeNames().filter(attribute => attribute !== "open" && !fresh.hasAttribute(attribute)).forEach(attribute => old.removeAttribute(attribute));
  [...fresh.attributes].filter(each => old.getAttribute(each.name) !== each.value).forEach(each => set(old, each.name, each.value));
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
