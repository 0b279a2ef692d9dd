// The confusion matrix, and what the page's numbers rest on.
"use strict";

function confusionSection() {
  const decoded = metrics.filter((row) => row.metric === "true_positives" && fitOf(row.model));
  if (!decoded.length) return empty("No model whose true state can be read off the bars has been scored yet.");
  return [
    ...decoded.map(confusionPanel),
    note("The true state is read off the same bars, so this measures decoding and not skill at forecasting."),
  ];
}

function confusionPanel({ model, n }) {
  const { regimes } = fitOf(model);
  const names = [regimes[0], regimes.length === 2 ? regimes[1] : "other"];
  const of = (metric) => score(model, 0, metric);
  const counts = [
    ["true_positives", "false_negatives"],
    ["false_positives", "true_negatives"],
  ].map((row) => row.map((metric) => of(metric)?.value ?? 0));
  const cells = (cell) => counts.map((row) => row.map(cell));
  const map = heatmap(`Confusion matrix of ${model}`, 190, {
    rows: names,
    columns: names,
    shares: cells((days) => days / n),
    text: cells((days) => count(days, "day")),
    hover: cells((days) => `${percent(days / n, 1)} of days`),
    rowTitle: "True state",
    columnTitle: "Label",
  });
  const scores = table(
    [
      ["accuracy", "Accuracy", "days labelled right"],
      ["precision", "Precision", `${names[0]} labels that were right`],
      ["recall", "Recall", `${names[0]} days that were found`],
      ["f1", "F1", "those two together"],
    ],
    [
      { title: "Metric", class: "", text: ([, title, meaning]) => [title, element("small", "", meaning)] },
      { title: model, text: ([metric]) => percent(of(metric)?.value, 1) },
      { title: "Commonest", unit: "state", text: ([metric]) => percent(of(metric)?.baseline, 1) },
      {
        title: "Yesterday's",
        unit: "true state",
        text: ([metric]) => percent(of(`${metric}_vs_yesterday`)?.baseline, 1),
      },
    ],
  );
  return block(
    "columns halves",
    panel(modelLabel(model), `${about(model)}, ${count(n, "day")}`, map),
    panel("Scores", `${names[0]} is the positive class`, scores),
  );
}

function dataSection() {
  const { count: found = 0, newest = [] } = stored.issues ?? {};
  const issues = newest.map(({ kind, message, date }) =>
    element(
      "li",
      "",
      element("span", "alert", words(kind)),
      block("message", message),
      element("time", "", date && day(date)),
    ),
  );
  const skipped = [...models.values()].some((row) => row.skip_reason);
  const coverage = table(
    [...models.values()],
    [
      { title: "Model", class: "", text: (row) => modelCell(row.model) },
      { title: "From", text: (row) => day(row.first_date) },
      { title: "To", text: (row) => day(row.last_date) },
      { title: "Days", text: (row) => fixed(row.days) },
      { title: "Missing", text: (row) => fixed(row.missing_days) },
      ...(skipped ? [{ title: "Skipped because", class: "prose message", text: (row) => row.skip_reason }] : []),
    ],
  );
  return block(
    skipped ? "" : "columns halves",
    [...models.values()].some((row) => row.days) && panel("Stored rows", "", coverage),
    panel(
      "Data findings",
      found > newest.length ? `the newest ${newest.length} of ${fixed(found)}; the rest are in data_issues` : "",
      found ? element("ul", "problems", issues) : empty("There are none."),
    ),
  );
}
