// Builds elements. A string is always added as text, so no name or key can become markup.

export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function table(label, headings, rows) {
  const row = (tag, cells) => element("tr", {}, cells.map(cell => element(tag, {}, cell)));
  return element("div", {class: "scroll", tabindex: 0, role: "region", "aria-label": label, id: `table-${label.replace(/\W/g, "-")}`},
    element("table", {}, headings.length > 0 && row("th", headings), rows.map(cells => row("td", cells))));
}

// Replaces content only if it differs, and gives the keyboard's place back.
export function update(parent, ...children) {
  const fresh = element("div", {}, ...children);
  if (fresh.innerHTML === parent.innerHTML) return;
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  const scrolled = [...parent.querySelectorAll(".scroll")].map(box => [box.id, box.scrollLeft]);
  parent.replaceChildren(...fresh.childNodes);
  scrolled.forEach(([id, left]) => document.getElementById(id)?.scrollTo(left, 0));
  if (focused) document.getElementById(focused)?.focus({preventScroll: true});
}
