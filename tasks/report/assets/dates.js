// Choosing the dates of a chart: by a button, by two fields, or by dragging across it with a mouse or a finger.
"use strict";

const SPANS = [
  [92, "3M"],
  [365, "1Y"],
  [Infinity, "All"],
];
const LEAST_DRAG = 12; // pixels

// The `controls`, those for the dates, and what `render` makes of the chosen `days` and the controls' values.
// The dates outlast a change of the other controls, and an axis fits the days that are drawn.
function withDates(days, controls, render) {
  const range = dateRange(days[0].date, days.at(-1).date);
  const view = following([range, ...controls], ([from, to], ...values) => {
    const shown = days.filter(({ date }) => from <= date && date <= to);
    return shown.length ? render(shown, ...values) : empty("There is no trading day between these dates.");
  });
  if (days.length > 1) zoomOnDrag(view, range);
  return [block("controls", controls, days.length > 1 && range), view];
}

// A control whose value is [from, to].
function dateRange(first, last) {
  const spans = switcher("Span", SPANS, Infinity);
  const fields = ["From", "To"].map((ariaLabel) =>
    Object.assign(element("input"), { type: "date", min: first, max: last, ariaLabel }),
  );
  const [from, to] = fields.map((field) => element("span", "date", field));
  const hint = element("span", "hint", "Drag the chart to zoom");
  const range = block("range", spans, block("fields", from, "to", to), hint);
  const show = (field, i) => (field.parentNode.dataset.day = day((field.value = range.value[i])));
  const within = (date) => [first, date, last].sort()[1];

  range.choose = (start, end, { span, typed } = {}) => {
    range.value = [within(start), within(end)];
    spans.choose(span ?? (start <= first && end >= last ? Infinity : null));
    fields.forEach((field, i) => field === typed || show(field, i));
    range.dispatchEvent(new Event("change"));
  };
  range.reset = () => range.choose(first, last);
  spans.addEventListener("change", () => {
    if (spans.value === Infinity) range.reset();
    else range.choose(isoDay(Date.parse(last) - spans.value * DAY), last, { span: spans.value });
  });
  fields.forEach((field, i) => {
    let other;
    field.addEventListener("focus", () => (other = range.value[1 - i]));
    field.addEventListener("blur", () => {
      other = undefined;
      show(field, i);
    });
    field.addEventListener("change", (event) => {
      event.stopPropagation();
      // Typing passes through dates on the wrong side of the other end, which gives way only while it must.
      const [own, kept] = [field.value || [first, last][i], other ?? range.value[1 - i]];
      const ends = i === 0 ? [own, own <= kept ? kept : last] : [own >= kept ? kept : first, own];
      range.choose(...ends, { typed: field });
    });
  });
  range.reset();
  return range;
}

// The style sheet leaves an upright drag of a finger to scroll the page, which cancels the pointer.
function zoomOnDrag(view, range) {
  view.classList.add("zoomable");
  // Plotly covers the page while a button is down, so no dblclick would arrive.
  view.addEventListener("mousedown", (event) => event.detail === 2 && event.target.closest(".chart") && range.reset());
  view.addEventListener("pointerdown", (down) => {
    const node = down.target.closest(".js-plotly-plot");
    if (!node || !down.isPrimary || down.button) return;
    const plot = node.querySelector(".nsewdrag").getBoundingClientRect();
    const [start, end] = node.layout.xaxis.range.map(Date.parse);
    const ends = (event) =>
      [down, event].map(({ clientX }) => Math.min(Math.max(clientX, plot.left), plot.right)).sort((a, b) => a - b);
    const brush = block("brush");
    const dragging = new AbortController();
    const listen = (type, listener) => addEventListener(type, listener, { signal: dragging.signal });
    const stop = () => {
      brush.remove();
      dragging.abort();
    };
    listen("pointermove", (event) => {
      const [left, right] = ends(event);
      brush.style.cssText = `left: ${left - node.getBoundingClientRect().left}px; width: ${right - left}px`;
      if (right - left >= LEAST_DRAG) node.append(brush);
    });
    listen("pointercancel", stop);
    listen("pointerup", (event) => {
      stop();
      const [left, right] = ends(event);
      const [from, to] = [left, right].map((x) => start + ((x - plot.left) / plot.width) * (end - start));
      if (right - left < LEAST_DRAG) return;
      range.choose(isoDay(from), isoDay(Math.ceil(to / DAY) * DAY));
    });
  });
}
