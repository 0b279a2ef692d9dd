// Fills each section of a symbol's page. One that fails does not take the others with it.
"use strict";

for (const [id, build] of Object.entries({
  regimes: regimeSection,
  forecast: forecastSection,
  coverage: coverageSection,
  dynamics: transitionSection,
  covariates: covariateSection,
  modes: modeSection,
  confusion: confusionSection,
  regressors: regressorSection,
  leaderboard: leaderboardSection,
  data: dataSection,
})) {
  try {
    document.getElementById(id)?.append(block("", build()));
  } catch (error) {
    reportError(error);
  }
}
