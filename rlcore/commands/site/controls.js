// The controls of a lab. Each maker is given the control's description and a function to call with
// a new value. It returns the control's element, and a function that shows a value on it.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(text, onclick, className = "") {
  return element("button", { type: "button", onclick, className }, text);
}

function slider({ label, texts }, choose) {
  const input = element("input", { type: "range", max: texts.length - 1, ariaLabel: label });
  const number = element("span", { className: "number", ariaHidden: "true" });
  input.oninput = () => choose(input.valueAsNumber);
  function show(stop) {
    input.value = stop;
    number.textContent = texts[stop];
    input.setAttribute("aria-valuetext", texts[stop]);
  }
  return [element("div", { className: "slider" }, element("span", {}, label), input, number), show];
}

function menu({ label, texts, row }, choose) {
  const select = element("select", {}, ...texts.map((text) => new Option(text)));
  select.setAttribute("aria-label", row ? `${row} ${label}` : label);
  select.onchange = () => choose(select.selectedIndex);
  return [element("label", {}, label, select), (stop) => (select.selectedIndex = stop)];
}

function tick({ label }, choose) {
  const input = element("input", { type: "checkbox", onchange: () => choose(Number(input.checked)) });
  return [element("label", {}, input, label), (stop) => (input.checked = stop === 1)];
}

function presses({ label, texts }, choose) {
  let earlier;
  const buttons = texts.map((text, index) => button(text, () => choose([...earlier, index]), "move"));
  return [element("div", {}, label, ...buttons), (now) => (earlier = now)];
}

function seed({ label, texts }, choose) {
  let now;
  const number = element("span");
  function show(stop) {
    now = stop;
    number.textContent = `seed ${texts[stop]}`;
  }
  return [element("div", {}, button(label, () => choose((now + 1) % texts.length)), number), show];
}

const MAKERS = { slider, play: slider, menu, box: menu, switch: tick, buttons: presses, seed };
