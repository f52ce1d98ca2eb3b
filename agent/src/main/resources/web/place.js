// Keeps the user's place: the scroll of each entry in the browser's history, and the focus and the selection.

const scrolled = new Map();
let entry;

history.scrollRestoration = "manual";

// The browser moves to the next entry before the page hears of it, and may scroll as it does.
function remember() {
  if (history.state?.entry === entry) scrolled.set(entry, scrollY);
}

addEventListener("scroll", remember);
addEventListener("click", remember, true);

// A link to the present address replaces the entry, and the hash does not change.
addEventListener("popstate", () => setTimeout(() => history.state?.entry || arrive()));

// Call it once the view of a new address is drawn.
export function arrive() {
  if (!history.state?.entry) history.replaceState({entry: Math.random()}, "");
  entry = history.state.entry;
  scrollTo(0, scrolled.get(entry) ?? 0);
}

const within = (node, offset) => Math.min(offset, node.length ?? node.childNodes.length);

// An element loses the focus and the selection when it moves, as in a list whose order changes. This puts them back.
export function keepingPlace(changeTheDocument) {
  const focused = document.activeElement;
  const selection = getSelection();
  const {anchorNode: from, anchorOffset, focusNode: to, focusOffset, isCollapsed} = selection;
  changeTheDocument();
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({preventScroll: true});
  const wasDisturbed = !isCollapsed && (selection.anchorNode !== from || selection.focusNode !== to);
  if (wasDisturbed && from.isConnected && to.isConnected) {
    selection.setBaseAndExtent(from, within(from, anchorOffset), to, within(to, focusOffset));
  }
}
