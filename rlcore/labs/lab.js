// The part of a lab that runs in the page. page.py is the kernel's side of it.

// A slider's handle tells a screen reader its name, and its number in place of its stop's index.
function nameSliders(lab) {
  for (const handle of lab.querySelectorAll(".noUi-handle")) {
    const slider = handle.closest(".widget-slider");
    const box = slider.parentNode.querySelector("input");
    if (box) {
      handle.ariaLabel = box.ariaLabel = slider.querySelector("label").textContent;
      handle.ariaValueText = box.value;
    }
  }
}

// Jupyter takes plain keys as commands: "a" inserts a cell, and the arrows move between cells.
// A control keeps those keys, and Jupyter gets its shortcuts, such as Ctrl+S and Shift+Enter.
function shareKey(event) {
  if (!event.target.closest?.(".rlcore-lab")) return;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  const shortcut = modified || event.key === "Escape" || (event.shiftKey && event.key === "Enter");
  event.target.toggleAttribute("data-lm-suppress-shortcuts", !shortcut);
  if (shortcut) event.stopPropagation = () => {}; // A text box would keep every key to itself.
}

function startLab(lab) {
  if (lab.rlcoreStarted) return; // The script runs again whenever the lab is put back on the page.
  lab.rlcoreStarted = true;
  // This listener is on the window so that it runs before Jupyter's. One serves all labs.
  window.rlcoreShareKey ??= shareKey;
  window.addEventListener("keydown", window.rlcoreShareKey, true);

  const state = {};
  function report(news) {
    const area = lab.querySelector("textarea");
    const text = JSON.stringify(Object.assign(state, news));
    if (!area || area.value === text) return;
    area.value = text;
    area.dispatchEvent(new Event("change", { bubbles: true }));
  }

  // Where the lab is. On the projector, its screen counts even while the lab is still covered.
  const watch = (element, tell) => new IntersectionObserver((all) => tell(all.at(-1))).observe(element);
  watch(lab, ({ isIntersecting }) => report({ showing: isIntersecting }));
  watch(lab.closest("#projector section") ?? lab, ({ isIntersecting, boundingClientRect }) => {
    const side = boundingClientRect.bottom < innerHeight / 2 ? "above" : "below";
    report({ place: isIntersecting ? "visible" : side });
  });

  // Which control the pointer or the keyboard rests on. The row of buttons counts as the last one.
  let resting;
  function point({ target }) {
    const controls = [...lab.children[0].children, lab.children[1]];
    const control = controls.findIndex((each) => each.contains(target));
    clearTimeout(resting);
    resting = setTimeout(() => report({ control }), 150);
  }
  for (const type of ["pointerover", "pointerleave", "focusin"]) lab.addEventListener(type, point);

  // While a slider plays, each cue is answered once its frame has had its time. The kernel's
  // usual delay is part of that time, but a long wait for a new frame is not.
  let lastCue, answeredAt = 0;
  function answerCue() {
    const cue = lab.querySelector("[data-cue]")?.dataset;
    if (!cue || cue.cue === lastCue) return;
    lastCue = cue.cue;
    const delay = Math.min(performance.now() - answeredAt, 80);
    setTimeout(() => {
      answeredAt = performance.now();
      report({ cue: Number(cue.cue) });
    }, 1000 * cue.seconds - delay);
  }

  nameSliders(lab);
  new MutationObserver(() => {
    nameSliders(lab);
    answerCue();
  }).observe(lab, { childList: true, subtree: true });
}
