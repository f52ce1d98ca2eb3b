// The page's templates, which lit-html draws. A value is always added as text, so no name or key can become markup.
//
// - A value that is false, null or undefined is left out, so `${condition && part}` can stand in a template. In an
//   attribute it leaves out the whole attribute, so build a list of classes with `classes`.
// - The page's policy forbids the style attribute. Set the property instead: `.style=${"width: 50%"}`.
import {Directive, directive, PartType} from "./lib/lit-html/directive.js";
import {repeat} from "./lib/lit-html/directives/repeat.js";
import {html as template, nothing} from "./lib/lit-html/lit-html.js";
import {visible} from "./text.js";

export {keyed} from "./lib/lit-html/directives/keyed.js";
export {render} from "./lib/lit-html/lit-html.js";
export {Directive, directive};

// lit-html replaces a changed text whole, which would drop a selected key whenever a figure in its sentence changes.
// This replaces only the words that differ.
class Words extends Directive {
  constructor(part) {
    super(part);
    this.node = part.type === PartType.CHILD ? new Text() : undefined;
  }

  render(text) {
    if (!this.node) return text;
    const [before, after] = [this.node.data.split(" "), visible(text).split(" ")];
    if (before.length !== after.length) {
      this.node.data = after.join(" ");
      return this.node;
    }
    let offset = 0;
    after.forEach((word, i) => {
      if (word !== before[i]) this.node.replaceData(offset, before[i].length, word);
      offset += word.length + 1;
    });
    return this.node;
  }
}

const asWords = directive(Words);

function shown(value) {
  if (Array.isArray(value)) return value.map(shown);
  if (typeof value === "string") return asWords(value);
  return value === false ? nothing : (value ?? nothing);
}

export const html = (strings, ...values) => template(strings, ...values.map(shown));

// A list whose items keep their elements, and so the focus and the selection, as others come and go. Items that share
// a key, as redacted ones do, are told apart by their order.
export function each(items, keyOf, draw) {
  const uses = new Map();
  const keys = items.map(keyOf).map(key => {
    uses.set(key, (uses.get(key) ?? 0) + 1);
    return `${uses.get(key)} ${key}`;
  });
  return repeat(
    items,
    (_, i) => keys[i],
    (item, i) => shown(draw(item, i)),
  );
}

export const classes = (...names) => names.filter(Boolean).join(" ");

// Call it after changing something that a view shows.
export const redraw = () => dispatchEvent(new Event("redraw"));
