// Divides the cells into screens. This runs before Voilà draws any output or formula.
const main = document.getElementById("projector");
const screens = []; // Steps are the parts to reveal, and step counts those revealed.
const HEADING = "h1, h2, h3, h4, h5, h6";
const MOST_WORDS = 130; // on a screen of a notebook that has no tags
const PROSE = "jp-RenderedHTMLCommon jp-MarkdownOutput";
let heading = document.querySelector(`.jp-MarkdownOutput > :is(${HEADING})`) ?? element("p", "", document.title);

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const wordCount = (node) => node.textContent.trim().split(/\s+/).length;
const isHeading = (block) => block?.matches?.(HEADING);
const isFold = (block) => block.matches?.("details, :has(details)");

function startScreen() {
  const count = screens.filter((other) => other.heading === heading && other.parts.length).length;
  const title = element("h1", "jp-MarkdownOutput", ...heading.cloneNode(true).childNodes, count ? ` (${count + 1})` : "");
  screens.push({ section: element("section", "", title), title, heading, parts: [], steps: [], step: 0 });
}

function addPart(kind, ...nodes) {
  const { section, parts, steps } = screens.at(-1);
  const part = section.appendChild(element("div", kind, ...nodes));
  part.classList.toggle("question", /^\s*Predict|\?\s*$/.test(part.textContent));
  parts.push(part);
  if (part.matches(".reveal")) steps.push(part);
}

function addByTags(has, blocks, output) {
  if (isHeading(blocks[0]) && has("slide")) heading = blocks.shift();
  if (has("slide")) startScreen();
  heading = blocks.findLast(isHeading) ?? heading;
  if (["slide", "show", "reveal", "code"].some(has)) {
    const role = has("reveal") ? "reveal" : "show";
    if (output.length) addPart(`${role} output`, ...output);
    blocks.forEach((block, index) => {
      if (role === "reveal" && index && !isFold(block)) screens.at(-1).parts.at(-1).append(block);
      else addPart(`${isFold(block) ? "reveal" : role} ${PROSE}`, block);
    });
  } else if (output.at(-1)?.textContent.includes("vnd.jupyter.widget-view")) { // a lab with no tag
    if (heading !== screens.at(-1).heading || screens.at(-1).steps.length) startScreen();
    addPart("reveal output", ...output);
  }
}

// A heading starts a screen. So does text that follows a result, or that would overfill the screen.
function addWithoutTags(_, blocks, output) {
  const inExercise = () => /^Exercise/.test(heading.textContent);
  if (output.length && !inExercise()) addPart("reveal output", ...output);
  for (const block of blocks) {
    const screen = screens.at(-1);
    if (isHeading(block)) heading = block;
    if (inExercise() || block === screens[0].heading) continue;
    if (block === heading) startScreen();
    else if (isFold(block)) addPart(`reveal ${PROSE}`, block);
    else {
      const asked = screen.parts.some((part) => part.matches(".question"));
      const full = wordCount(screen.section) > Math.max(MOST_WORDS - wordCount(block), MOST_WORDS / 3);
      if (screen.steps.length || (full && !asked)) startScreen();
      addPart(`show ${PROSE}`, block);
    }
  }
}

all(".anchor-link").forEach((link) => link.remove());
all("details").forEach((fold) => (fold.open = true));
// Links open in a new tab, because leaving this page shuts its kernel down.
all("a").forEach((link) => (link.target = "_blank"));
const addCell = document.querySelector(".celltag_slide, .celltag_show, .celltag_reveal") ? addByTags : addWithoutTags;
startScreen();
for (const cell of all("[cell-index]")) {
  const has = (tag) => cell.querySelector(`.celltag_${tag}`);
  const nodes = cell.querySelector(".jp-MarkdownOutput")?.childNodes ?? [];
  const blocks = [...nodes].filter((node) => node.tagName || node.wholeText?.trim());
  if (!has("exercise") && !has("skip")) addCell(has, blocks, all(".source, .jp-OutputArea", cell));
  all(".error", cell).forEach((error) => addPart("failure", error)); // even if the cell is not shown
  cell.remove();
}
main.prepend(...screens.map((screen) => screen.section));
