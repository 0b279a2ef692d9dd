// The regime of the market or a portfolio over time, with its members' breadth and correlation.
"use strict";

const LONGEST_HOLIDAY = 10 * DAY;

// A hole in the stored days gets a blank day at its end, so that no line or shade crosses it.
function withHoles(days) {
  return days.flatMap((one, i) => {
    const time = Date.parse(one.date);
    return i && time - Date.parse(days[i - 1].date) > LONGEST_HOLIDAY ? [{ date: isoDay(time - DAY) }, one] : one;
  });
}

function membersChart(days) {
  const dates = pluck(days, "date");
  const series = (key) => days.map((one) => one[key] ?? null);
  const text = days.map((one) => plain(one.regime ?? ""));
  const traces = [
    ...shading(days),
    ...shading(days, { yaxis: "y3" }),
    lineWithDots("Breadth", dates, series("breadth"), INK, {
      yaxis: "y2",
      text,
      hovertemplate: "Regime: %{text}<br>Breadth: %{y}<extra></extra>",
    }),
    lineWithDots("Correlation", dates, series("correlation"), INK, { yaxis: "y4" }),
  ];
  const behind = (domain) => axis("", { domain, range: [0, 1], visible: false });
  const front = { showgrid: false, tickmode: "auto", nticks: 4 };
  return chart("Regime, breadth and correlation", 266, traces, {
    hovermode: "x unified",
    hoversubplots: "axis",
    margin: { l: 8, r: 16, t: 8, b: 28 },
    xaxis: dateAxisOver(days, { anchor: "free", position: 0 }),
    yaxis: behind([0.54, 1]),
    yaxis2: percentAxis("Breadth", { ...front, overlaying: "y", range: [-0.03, 1.03], hoverformat: ".0%" }),
    yaxis3: behind([0, 0.46]),
    yaxis4: axis("Correlation", { ...front, overlaying: "y3", hoverformat: ".2f" }),
  });
}

for (const node of document.querySelectorAll("#members")) {
  const days = json("#members script").map(([date, regime, breadth, correlation]) => ({
    date,
    regime,
    breadth,
    correlation,
  }));
  const [controls, view] = withDates(withHoles(days), [], membersChart);
  controls.append(legend(distinct(pluck(days, "regime")).sort((a, b) => tone(a) - tone(b))));
  node.append(controls, view);
}
