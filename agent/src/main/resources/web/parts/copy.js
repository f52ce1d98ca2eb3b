// Buttons that copy a text.
import {html, redraw} from "../html.js";

const SHOWN_MILLIS = 4000;
let last = {};

// The clipboard API exists only on HTTPS and localhost.
function copyBySelection(text) {
  const area = Object.assign(document.createElement("textarea"), {className: "offstage", readOnly: true, value: text});
  document.body.append(area);
  area.select();
  const copied = document.execCommand("copy");
  area.remove();
  return copied;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyBySelection(text);
  }
}

// The text is made only when the button is pressed.
export function copyButton(id, label, makeText) {
  async function press() {
    const outcome = (await copy(makeText())) ? "Copied" : "The browser refused";
    last = {id, outcome, at: Date.now()};
    redraw();
  }
  const wasPressed = last.id === id && Date.now() - last.at < SHOWN_MILLIS;
  return html`<button type="button" id=${id} @click=${press}>${wasPressed ? last.outcome : label}</button>`;
}

export const copyable = (id, text) => html`
  <div class="copyable">
    <pre id=${id}>${text}</pre>
    ${copyButton(`copy-${id}`, "Copy", () => text)}
  </div>
`;
