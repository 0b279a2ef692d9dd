// Text, tables and controls. Stored text only ever becomes a text node.
"use strict";

const json = (selector) => JSON.parse(document.querySelector(selector).textContent);
const settings = json("#settings");

const DAY = 86400000;
const tone = (regime) => settings.tones[regime] ?? 1;
const distinct = (values) => [...new Set(values)];
const pluck = (rows, key) => rows.map((row) => row[key]);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const block = (className, ...children) => element("div", className, ...children);
const note = (...text) => element("p", "note", text);
const empty = (...text) => element("p", "empty", text);
const regimeLabel = (name) => element("span", `regime tone-${tone(name)}`, name);
const legend = (regimes) => element("p", "legend", regimes.map(regimeLabel));

function panel(title, subtitle, ...children) {
  return block("", element("h3", "", title, " ", element("span", "quiet", subtitle)), ...children);
}

// Each column is {title, unit, text, class}; `text` gives a row's cell. Columns are numbers unless told otherwise.
function table(rows, columns) {
  const kind = (column) => column.class ?? "number";
  const head = columns.map((c) => element("th", kind(c), c.title, element("small", "", c.unit)));
  const body = rows.map((row) =>
    element(
      "tr",
      "",
      columns.map((c) => element("td", kind(c), c.text(row))),
    ),
  );
  const whole = element("table", "", element("thead", "", element("tr", "", head)), element("tbody", "", body));
  return foldedIfWide(block("scroll", whole));
}

// A control holds its `value` and fires "change". Options are [value, label].
function menu(name, options) {
  const select = element(
    "select",
    "",
    options.map(([value, label]) => new Option(label, value)),
  );
  select.ariaLabel = name;
  return select;
}

function switcher(name, options, first = options[0][0]) {
  const group = Object.assign(block("switch"), { role: "group", ariaLabel: name });
  group.choose = (chosen) => {
    group.value = chosen;
    options.forEach(([value], i) => (group.children[i].ariaPressed = value === chosen));
  };
  for (const [value, label] of options) {
    group.appendChild(element("button", "", label)).addEventListener("click", () => {
      group.choose(value);
      group.dispatchEvent(new Event("change"));
    });
  }
  group.choose(first);
  return group;
}

// Gives a block that `render` fills from the controls' values, now and whenever one changes.
function following(controls, render) {
  const view = block("");
  const update = () => {
    view.querySelectorAll(".js-plotly-plot").forEach((old) => Plotly.purge(old));
    view.replaceChildren(block("", render(...controls.map((control) => control.value))));
  };
  for (const control of controls) control.addEventListener("change", update);
  update();
  return view;
}

const withControls = (controls, render) => [block("controls", controls), following(controls, render)];

const NO_VALUE = "\u2013";

function number(value, options) {
  return value == null ? NO_VALUE : value.toLocaleString("en-US", options).replace("-", "\u2212");
}

const places = (count) => ({ minimumFractionDigits: count, maximumFractionDigits: count });
const fixed = (value, digits = 0) => number(value, places(digits));
const percent = (value, digits = 0) => number(value, { style: "percent", ...places(digits) });
const change = (value, digits = 2) => number(value, { style: "percent", signDisplay: "exceptZero", ...places(digits) });
const significant = (value, digits = 4) =>
  number(value, { minimumSignificantDigits: digits, maximumSignificantDigits: digits });
const price = (value) => (value >= 10 ? fixed(value, 2) : significant(value, 5));
const count = (value, noun) => `${fixed(value)} ${noun}${value === 1 ? "" : "s"}`;
const words = (name) => name.replaceAll("_", " ");
const isoDay = (time) => new Date(time).toISOString().slice(0, 10);
// As 4 Sep 2023 in every browser, whose own spellings differ.
const day = (date) => (date ? new Date(date).toUTCString().slice(5, 16).replace(/^0/, "") : NO_VALUE);
