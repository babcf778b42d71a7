// From cells to screens. This runs before Voilà draws any output or formula.
const main = document.getElementById("projector");
const screens = []; // each with its element, its title, its parts, and how many are revealed
const HEADING = "h1, h2, h3, h4, h5, h6";
const MOST_WORDS = 130; // on a screen of a notebook that has no tags
const PROSE = "jp-RenderedHTMLCommon jp-MarkdownOutput";

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}
const words = (node) => node.textContent.trim().split(/\s+/).length;
const covered = (screen) => screen.parts.filter((part) => part.matches(".reveal"));

function begin(heading, suffix = "") {
  const title = element("h1", "jp-MarkdownOutput", ...heading.cloneNode(true).childNodes, suffix);
  screens.push({ section: element("section", "", title), title, heading, parts: [], step: 0 });
}

function add(kind, ...nodes) {
  const part = screens.at(-1).section.appendChild(element("div", kind, ...nodes));
  part.classList.toggle("question", /^\s*Predict/.test(part.textContent));
  if (part.matches(".reveal")) part.querySelector("details")?.setAttribute("open", "");
  screens.at(-1).parts.push(part);
}

function addByTags(has, blocks, output) {
  if (has("slide")) begin(blocks[0]?.matches?.(HEADING) ? blocks.shift() : screens.at(-1).heading);
  const role = has("reveal") ? "reveal" : has("show") || has("slide") ? "show" : null;
  if (role && output) add(`${role} output`, output);
  else if (role === "reveal" && blocks.length) add(`reveal ${PROSE}`, ...blocks);
  else if (role) blocks.forEach((block) => add(`show ${PROSE}`, block));
}

// A heading starts a screen, and so does text that follows a result or would be too much.
let forHome = false;
function addByGuess(_, blocks, output) {
  if (output && !forHome) add("reveal output", output);
  for (const block of blocks) {
    const screen = screens.at(-1);
    if (block.matches?.(HEADING)) {
      forHome = /^Exercise/.test(block.textContent);
      if (!forHome && block !== screens[0].heading) begin(block);
    } else if (!forHome && (block.matches?.("details") || block.querySelector?.("details"))) {
      add(`reveal ${PROSE}`, block);
    } else if (!forHome) {
      const asked = screen.parts.some((part) => part.matches(".question"));
      const full = words(screen.section) > Math.max(MOST_WORDS - words(block), MOST_WORDS / 3);
      const count = screens.filter((other) => other.heading === screen.heading).length;
      if (covered(screen).length || (full && !asked)) begin(screen.heading, ` (${count + 1})`);
      add(`show ${PROSE}`, block);
    }
  }
}

document.querySelectorAll(".anchor-link").forEach((link) => link.remove());
document.querySelectorAll("a").forEach((link) => (link.target = "_blank")); // To leave ends the kernel.
const tagged = document.querySelector(".celltag_slide, .celltag_show, .celltag_reveal");
begin(document.querySelector(`.jp-MarkdownOutput > :is(${HEADING})`) ?? element("p", "", document.title));
for (const cell of document.querySelectorAll("[cell-index]")) {
  const has = (tag) => cell.querySelector(`.celltag_${tag}`);
  const blocks = [...(cell.querySelector(".jp-MarkdownOutput")?.childNodes ?? [])];
  const said = blocks.filter((node) => node.tagName || (node.nodeType === Node.TEXT_NODE && node.data.trim()));
  if (!has("exercise")) (tagged ? addByTags : addByGuess)(has, said, cell.querySelector(".jp-OutputArea"));
  cell.querySelectorAll(".error").forEach((error) => add("failure", error)); // of a cell not shown
  cell.remove();
}
main.prepend(...screens.map((screen) => screen.section));
