// Remembers how far each entry of the browser's history was scrolled, so that Back returns to the same place.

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
