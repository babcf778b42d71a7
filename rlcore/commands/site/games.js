// The two games, from what games.py dealt. As in labs.js, `nearest` gives a position and its frame.

function table(columns, rows) {
  const header = element("tr", {}, element("td"), ...columns.map((text) => element("th", {}, text)));
  const lines = rows.map(([name, ...cells]) =>
    element("tr", {}, element("th", {}, name), ...cells.map((text) => element("td", {}, text))));
  return element("table", {}, header, ...lines).outerHTML;
}

const sentence = (text) => element("code", {}, text).outerHTML;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const rounded = (number, digits) => (Number(number.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");

function slotMachines({ game, controls }, move) {
  const arms = controls[0].texts;

  function machine(arm, pulls, paid, limit, value) {
    const mark = (className, y, x = 50) =>
      element("i", { className, style: `bottom: ${50 + (50 * y) / limit}%; left: ${x}%` });
    const average = sum(paid) / paid.length;
    const marks = paid.map((reward, n) => mark("reward", reward, 30 + 40 * ((n * 0.618 + 0.5) % 1)));
    if (paid.length) marks.push(mark("average", average));
    if (value !== null) marks.push(mark("truth", value));
    const cabinet = element("div", { className: "cabinet", onclick: () => move([[...pulls, arm], null, null]) },
      `arm ${arms[arm]}`, element("b", {}, paid.length ? rounded(paid.at(-1), 1) : "7 7 7"));
    cabinet.classList.toggle("last", pulls.at(-1) === arm);
    const lines = [`pulls ${paid.length}`, `◆ ${paid.length ? rounded(average, 2) : "?"}`];
    if (value !== null) lines.push(`q* ${rounded(value, 2)}`);
    return element("div", {}, element("div", { className: "marks" }, ...marks), cabinet,
      ...lines.map((line) => element("div", {}, line)));
  }

  function nearest(position) {
    const [pulls, reveal, seed] = position;
    const { rewards, values, revealed } = game.seeds[seed];
    if (pulls.length >= revealed.length) return undefined;
    const earned = pulls.map((arm, pull) => rewards[arm][pull]);
    // Before the reveal, the scale must not depend on the true values.
    const limit = Math.ceil(Math.max(4, ...[...earned, ...(reveal ? values : [])].map(Math.abs)));
    const machines = arms.map((_, arm) =>
      machine(arm, pulls, earned.filter((_, pull) => pulls[pull] === arm), limit, reveal ? values[arm] : null));
    const ticks = [limit, 0, -limit].map((y) => element("span", {}, rounded(y, 0)));
    const key = `● a reward   ◆ your average${reveal ? "   ╍ true value q*(a)" : ""}`;
    const drawing = element("div", { className: "casino" },
      element("p", {}, key), element("div", { className: "scale" }, ...ticks), ...machines);

    const total = rounded(sum(earned), 1);
    let text = `You have earned ${total} in ${pulls.length} pull${pulls.length === 1 ? "" : "s"}`;
    const best = Math.max(...values);
    if (reveal) text += `; the highest true value is ${rounded(best, 2)}, for arm ${arms[values.indexOf(best)]}`;
    let words = sentence(pulls.length || reveal ? `${text}.` : "Pull an arm.");
    const others = revealed[pulls.length];
    if (reveal && others.length) words += table(["total reward"], [["you", total], ...others]);
    return [position, { drawing, words }];
  }
  return { nearest };
}

function blackjack({ game, controls }) {
  function nearest(position) {
    const [presses, seed] = position;
    const hands = game.seeds[seed];
    const played = [[]]; // the moves of each hand
    const frameOf = (number) => hands[number]?.[played[number]];
    for (const press of presses) {
      const isOver = frameOf(played.length - 1).result.some(Boolean);
      if (isOver) played.push([]);
      else played.at(-1).push(controls[0].texts[press]);
    }
    const frame = frameOf(played.length - 1);
    if (!frame) return undefined;
    const [won, drawn, lost] = [0, 1, 2].map((kind) => sum(played.map((_, hand) => frameOf(hand).result[kind])));
    const score = ["your hands", ...[won, drawn, lost, won - lost].map((count) => rounded(count, 0))];
    const text = frame.sentences[frame.depends.map((hand) => played[hand]).join(";")];
    const words = sentence(text) + table(["won", "drawn", "lost", "total return"], [score]);
    return [position, { ...frame, words }];
  }
  return { nearest };
}

const GAMES = { slotMachines, blackjack };
