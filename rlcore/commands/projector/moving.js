// Moves between screens, by the keyboard, a clicker or the list of screens.
const list = main.querySelector("dialog");
let current = screens[0];

function showScreen(screen, step) {
  document.activeElement.blur();
  current = Object.assign(screen, { step });
  screens.forEach((each) => (each.section.hidden = each !== current));
  fit(current);
  const number = screens.indexOf(current) + 1, left = current.steps.length - step;
  main.querySelector("#next").textContent = left ? `${left} to reveal` : "";
  main.querySelector("#place").textContent = `${number} / ${screens.length}`;
  // Hide the token from the class, since a cookie now holds it. A reload returns to this screen.
  const address = new URL(`#${number}`, location);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

function advance(by) {
  const step = current.step + by, neighbour = screens[screens.indexOf(current) + by];
  if (step >= 0 && step <= current.steps.length) showScreen(current, step);
  else if (neighbour) showScreen(neighbour, by > 0 ? 0 : neighbour.step); // Going back reveals nothing new.
}

const entries = screens.map((screen) => {
  const entry = element("button", "", ...screen.title.cloneNode(true).childNodes);
  entry.onclick = () => (list.close(), showScreen(screen, 0));
  return list.firstChild.appendChild(entry);
});
const openList = () => (list.showModal(), entries[screens.indexOf(current)].focus());
main.querySelector("footer button").onclick = openList;

// A text box keeps the arrow keys and the space bar until its value has been entered.
let entered = false;
function noteEntry({ type, target }) {
  if (target === document.activeElement) entered = type === "change"; // A lab's hidden report never is.
}
for (const type of ["focusin", "input", "change"]) addEventListener(type, noteEntry, true);
addEventListener("click", ({ target }) => target.closest(".widget-slider")?.querySelector(".noUi-handle").focus(), true);
addEventListener("focusin", ({ target }) => (current.slider = target.closest(":has(> .widget-slider)") ?? current.slider));
const visible = (selector, within = current.section) => all(selector, within).find((node) => node.offsetParent);

const KEYS = { PageDown: 1, ArrowRight: 1, ArrowDown: 1, " ": 1, PageUp: -1, ArrowLeft: -1, ArrowUp: -1 };
addEventListener("keydown", (event) => {
  const { key, target } = event, by = key === " " && event.shiftKey ? -1 : KEYS[key];
  if (key === "Enter" && target.matches("[type=checkbox]")) target.click(); // Space goes forward.
  entered ||= key === "Enter";
  const typing = !entered && target.matches("textarea, input:not([type=checkbox], [type=radio])");
  const vertical = /Arrow(Up|Down)/.test(key), stepping = vertical && target.matches(".noUi-handle, select, [type=number]");
  if (event.ctrlKey || event.altKey || event.metaKey || stepping || (typing && !/^Page/.test(key))) return;
  if (/^l$/i.test(key)) list.open ? list.close() : openList();
  else if (/^p$/i.test(key)) visible(".rlcore-play")?.click();
  else if (!by) return;
  else if (list.open) entries[entries.indexOf(target) + by]?.focus();
  else if (vertical && visible(".rlcore-lab")) visible(".noUi-handle", current.slider)?.dispatchEvent(new KeyboardEvent("keydown", { key }));
  else advance(by);
  event.preventDefault();
  event.stopPropagation();
}, true);

// Pictures, formulas and captions are drawn later, and the window may be resized.
const watcher = new ResizeObserver(() => requestAnimationFrame(() => refit(current)));
all("section > div", main).forEach((part) => watcher.observe(part));
new ResizeObserver(() => requestAnimationFrame(() => fit(current))).observe(main);
showScreen(screens[location.hash.slice(1) - 1] ?? current, 0);
