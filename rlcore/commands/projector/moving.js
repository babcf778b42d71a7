// Keys, the clicker and the list of screens.
const list = main.querySelector("dialog");
let current = screens[0];

function go(screen, step) {
  document.activeElement.blur();
  current = Object.assign(screen, { step });
  screens.forEach((each) => (each.section.hidden = each !== current));
  fit(current);
  const number = screens.indexOf(current) + 1, left = covered(current).length - step;
  document.getElementById("next").textContent = left ? `${left} to reveal` : "";
  document.getElementById("place").textContent = `${number} / ${screens.length}`;
  // The class need not see the token, which a cookie now holds. A reload comes back to this screen.
  const address = new URL(`#${number}`, location);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

function advance(by) {
  const step = current.step + by, neighbour = screens[screens.indexOf(current) + by];
  if (step >= 0 && step <= covered(current).length) go(current, step);
  else if (neighbour) go(neighbour, by > 0 ? 0 : neighbour.step); // never more than was seen
}

const entries = screens.map((screen) => {
  const entry = element("button", "", ...screen.title.cloneNode(true).childNodes);
  entry.onclick = () => (list.close(), go(screen, 0));
  return list.firstChild.appendChild(entry);
});
const openList = () => (list.showModal(), entries[screens.indexOf(current)].focus());
main.querySelector("footer button").onclick = openList;

// A box has its own keys until its number is entered.
let entered = false;
for (const type of ["focusin", "input", "change"]) addEventListener(type, () => (entered = type === "change"), true);
addEventListener("click", ({ target }) => target.closest(".widget-slider")?.querySelector(".noUi-handle").focus(), true);

const KEYS = { PageDown: 1, ArrowRight: 1, ArrowDown: 1, " ": 1, PageUp: -1, ArrowLeft: -1, ArrowUp: -1 };
addEventListener("keydown", (event) => {
  const { key, target } = event, by = key === " " && event.shiftKey ? -1 : KEYS[key];
  if (key === "Enter" && target.matches("[type=checkbox]")) target.click(); // Space is taken.
  entered ||= key === "Enter";
  const typing = !entered && target.matches("textarea, input:not([type=checkbox], [type=radio])");
  const stepping = /Arrow(Up|Down)/.test(key) && target.matches(".noUi-handle, select, [type=number]");
  if (event.ctrlKey || event.altKey || event.metaKey || stepping || (typing && !/^Page/.test(key))) return;
  if (key.toLowerCase() === "l") list.open ? list.close() : openList();
  else if (!by) return;
  else if (list.open) entries[entries.indexOf(target) + by]?.focus();
  else advance(by);
  event.preventDefault();
  event.stopPropagation();
}, true);

// Pictures, formulas and a lab's words come late, and a window may change.
const watcher = new ResizeObserver(() => requestAnimationFrame(() => refit(current)));
screens.forEach((screen) => screen.parts.forEach((part) => watcher.observe(part)));
new ResizeObserver(() => requestAnimationFrame(() => fit(current))).observe(main);
go(screens[location.hash.slice(1) - 1] ?? current, 0);
