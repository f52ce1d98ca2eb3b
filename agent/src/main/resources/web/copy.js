// Buttons that copy a text.
import {tags} from "./dom.js";

const {button, div, pre, textarea} = tags;

const SHOWN_MILLIS = 4000;
const texts = new Map();
let last = {};

// The text is made only when the button is pressed.
export function copyButton(id, label, text) {
  texts.set(id, text);
  const pressed = last.id === id && Date.now() - last.at < SHOWN_MILLIS;
  return button({type: "button", id, "data-copy": ""}, pressed ? last.outcome : label);
}

export const copyable = (id, text) =>
  div({class: "copyable"},
    pre({id}, text),
    copyButton(`copy-${id}`, "Copy", () => text));

// The clipboard API exists only on HTTPS and localhost.
function copyBySelection(text) {
  const area = document.body.appendChild(textarea({class: "offstage", readonly: ""}));
  area.value = text;
  area.select();
  const copied = document.execCommand("copy");
  area.remove();
  return copied;
}

export async function copy(id) {
  const text = texts.get(id)();
  const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false) || copyBySelection(text);
  last = {id, at: Date.now(), outcome: copied ? "Copied" : "The browser refused"};
}
