// Makes a screen fit. A font's size is in pixels at 1280 × 720, and a picture's in % of the width.
const fits = (node) => node.scrollHeight <= node.clientHeight && node.scrollWidth <= node.clientWidth;

// Lowers a CSS variable until the section fits, and returns whether it does.
function shrink(section, variable, largest, smallest) {
  for (let size = largest; size >= smallest; size--) {
    section.style.setProperty(variable, size);
    if (fits(section)) return true;
  }
  return false;
}

// When a part grows, the picture shrinks first, so that a lab's controls stay in place.
function refit(screen) {
  if (!fits(screen.section) && !shrink(screen.section, "--picture", 100, 55)) fit(screen);
}

function fit({ section, parts, steps, step }) {
  const covered = steps.slice(step), newest = steps[step - 1];
  const picture = parts.findLast((part) => !covered.includes(part) && part.querySelector("img"));
  const earlier = parts.filter((part) => newest && part !== newest && part !== picture && !part.matches(".question, .failure"));
  const introduction = earlier.filter((part) => part.matches(".show, :has(img)"));

  // The first layout that fits is used. If none does, the screen scrolls.
  for (const [leftOut, columns, smallestFont, smallestPicture] of [
    [[], 1, 20, 72],
    [introduction, 1, 20, 72],
    [[], 2, 20, 55],
    [introduction, 2, 18, 55],
    [earlier, 2, 16, 36],
    [earlier, 1, 16, 36],
  ]) {
    for (const part of parts) {
      part.hidden = covered.includes(part) || leftOut.includes(part);
      part.classList.toggle("beside", part === picture && columns === 2);
    }
    section.style.setProperty("--picture", smallestPicture);
    if (shrink(section, "--font", picture ? 22 : 32, smallestFont)) return shrink(section, "--picture", 100, smallestPicture);
  }
}
