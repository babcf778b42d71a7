// Makes what is revealed fit the screen. Type is in pixels at 1280 × 720, pictures in per cent.
const TYPE = { alone: 32, withPicture: 24, comfortable: 21, floor: 16 };

const fits = ({ scrollHeight, clientHeight, scrollWidth, clientWidth }) =>
  scrollHeight <= clientHeight && scrollWidth <= clientWidth;

function shrink(section, name, from, to) {
  for (let size = from; size >= to; size--) {
    section.style.setProperty(name, size);
    if (fits(section)) return true;
  }
}

// Something has grown. A lab that is in use must keep its controls under the hand.
function refit(screen) {
  const inUse = screen.section.querySelector(".rlcore-lab:is(:hover, :focus-within)");
  if (!fits(screen.section) && !(inUse && shrink(screen.section, "--picture", 100, 36))) fit(screen);
}

function fit({ section, parts, step }) {
  const hidden = covered({ parts }).slice(step), newest = covered({ parts })[step - 1];
  parts.forEach((part) => (part.hidden = hidden.includes(part)));
  section.querySelectorAll(".shed").forEach((node) => node.classList.remove("shed"));

  const shown = parts.filter((part) => !part.hidden && !part.matches(".failure"));
  const picture = shown.findLast((part) => part.querySelector("img"));
  const fitsWith = (leastType, leastPicture) => {
    section.style.setProperty("--picture", leastPicture);
    const largest = picture ? TYPE.withPicture : TYPE.alone;
    return shrink(section, "--type", largest, leastType) && shrink(section, "--picture", 100, leastPicture);
  };

  // What gives way to the newest part, in order, and how small a picture may get before it does.
  const earlier = newest ? shown.filter((part) => part !== newest) : [];
  const others = (kind) => earlier.filter((part) => part !== picture && part.matches(kind));
  const old = earlier.filter((part) => part === picture);
  const ofOld = (kind) => old.flatMap((part) => [...part.querySelectorAll(kind)]);
  for (const [nodes, leastPicture] of [
    [others(".show:not(.question)"), 90],
    [others(".reveal:has(img)"), 90],
    [others(".question"), 72],
    [ofOld(".rlcore-lab > img ~ *, .jp-RenderedHTML:has(> code)"), 65],
    [ofOld(".rlcore-lab > :not(img)"), 55],
    [others(".reveal"), 50],
    [old, 36],
  ]) {
    if (fitsWith(TYPE.comfortable, leastPicture)) return;
    nodes.forEach((node) => node.classList.add("shed"));
  }
  fitsWith(TYPE.floor, 36); // If even that is too much, the screen scrolls.
}
