// A lab with no kernel. Its data comes from recording.py. A position has a value for each control.

const same = (one, other) => String(one) === String(other);

// On a phone, a tap makes a picture larger, and another tap makes it fit again.
addEventListener("DOMContentLoaded", () => {
  for (const holder of document.querySelectorAll(".picture, .output:has(> img)")) {
    holder.onclick = ({ target }) => target.tagName === "IMG" && holder.classList.toggle("large");
  }
});

// The frames that were recorded, one for each position.
function recordedFrames({ frames, controls }) {
  const distance = (from, to) =>
    controls.reduce((sum, { texts }, index) => {
      if (same(from[index], to[index])) return sum;
      return sum + 1 + (Math.abs(from[index] - to[index]) || 0) / texts.length;
    }, 0);
  return {
    // Of the positions that have the `fixed` values, the nearest to `wanted`.
    nearest(wanted, fixed) {
      const fits = ([at]) => fixed.every((value, index) => value === null || same(value, at[index]));
      return frames.filter(fits).sort(([a], [b]) => distance(wanted, a) - distance(wanted, b))[0];
    },
  };
}

function startLab(root, data) {
  const { controls, opening, presets, game } = data;
  const source = game ? GAMES[game.name](data, move) : recordedFrames(data);
  const picture = element("div", { className: "picture" });
  const remark = element("p", { className: "remark" });
  const words = element("div", { className: "words wide", tabIndex: 0 });
  remark.setAttribute("role", "status");
  const only = (index, value) => controls.map((_, each) => (each === index ? value : null));
  const withValues = (fixed) => position.map((value, index) => fixed[index] ?? value);
  let position = opening;

  // Each picture has an element of its own, so an earlier one cannot stay while the next loads.
  const images = new Map();
  function imageOf({ file, size, alt }, loading = "eager") {
    if (!images.has(file)) {
      const [width, height] = size;
      const onerror = () => images.delete(file); // The next visit to this position tries again.
      images.set(file, element("img", { loading, alt, width, height, onerror, src: file }));
    }
    return Object.assign(images.get(file), { loading });
  }

  function loadAhead(index) {
    controls[index].texts.forEach((_, stop) => {
      const fixed = only(index, controls[index].kind === "buttons" ? [...position[index], stop] : stop);
      const frame = source.nearest(withValues(fixed), fixed)?.[1];
      if (frame?.file) imageOf(frame);
    });
  }

  // `fixed` has a value for each control that the reader has set, and null for the others.
  function show(fixed, loading) {
    const wanted = withValues(fixed);
    const [found, frame] = source.nearest(wanted, fixed) ?? [];
    if (!frame) {
      remark.textContent = "This page has no more moves for this game. Start a new one, or use the notebook.";
      return;
    }
    position = found;
    const moved = controls.flatMap(({ label, texts, kind, row }, index) => {
      const [control, showValue] = parts[index];
      const hasMoved = !same(wanted[index], found[index]);
      showValue(found[index]);
      control.classList.toggle("moved", hasMoved);
      if (!hasMoved) return [];
      if (kind === "buttons") return "the game starts again";
      return `${kind === "seed" ? "the seed" : `“${row ? `${row}, ` : ""}${label}”`} is now ${texts[found[index]]}`;
    });
    const list = moved.length > 3 ? "the marked controls have moved" : moved.join(", and ");
    remark.textContent = list && `Only the notebook has that combination. Here, ${list}.`;
    picture.replaceChildren(frame.drawing ?? (frame.file ? imageOf(frame, loading) : ""));
    words.innerHTML = frame.words;
  }

  function move(fixed) {
    pause();
    show(fixed);
  }

  function choose(index, value) {
    const isNewGame = controls[index].kind === "seed" && controls.some(({ kind }) => kind === "buttons");
    const isCleared = (each) => isNewGame && ["buttons", "switch"].includes(controls[each].kind);
    move(only(index, value).map((set, each) => (isCleared(each) ? opening[each] : set)));
    if (controls[index].kind === "buttons") loadAhead(index);
  }

  // Playing takes about 20 s. Each frame has its time only once its picture has loaded.
  let playing = null;
  function pause() {
    if (playing) playing.button.textContent = "play";
    playing = null;
  }

  async function play(index, button) {
    const wasPlaying = playing?.button === button;
    pause();
    if (wasPlaying) return;
    const run = (playing = { button });
    const stops = controls[index].texts.length;
    button.textContent = "pause";
    while (playing === run) {
      show(only(index, (position[index] + 1) % stops));
      if (position[index] === stops - 1) pause();
      await picture.firstChild.decode?.().catch(pause);
      await new Promise((resolve) => setTimeout(resolve, Math.min(Math.max(20000 / stops, 90), 800)));
    }
  }

  const parts = controls.map((control, index) => MAKERS[control.kind](control, (value) => choose(index, value)));
  const panel = element("div", { className: "controls" });
  const buttons = element("div", { className: "controls" });
  buttons.append(...presets.map(([text, fixed]) => button(text, () => move(fixed), "preset")));
  controls.forEach(({ kind, row }, index) => {
    const [control] = parts[index];
    if (kind === "play") control.append(button("play", ({ target }) => play(index, target)));
    if (row && row !== controls[index - 1]?.row) panel.append(element("div", { className: "row" }, element("span", {}, row)));
    (kind === "seed" ? buttons : row ? panel.lastChild : panel).append(control);
    for (const type of ["pointerenter", "focusin"]) control.addEventListener(type, () => loadAhead(index));
  });
  buttons.append(button("reset", () => move(opening)));
  root.append(panel, buttons, picture, remark, words);
  show(opening, "lazy");

  new IntersectionObserver((changes) => {
    if (!changes.at(-1).isIntersecting) pause();
    else if (controls.length) loadAhead(0);
  }).observe(root);
}
