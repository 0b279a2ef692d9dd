-- Each day's return beside the VaR of the evening before, as JSON: [date, return, var_99, whether it is a breach].
SELECT
    to_json(list(
        json_array(outcome_date, round(actual_return, 6), round(var_99::DOUBLE, 6), breach_01) ORDER BY date
    )) AS days,
    max(outcome_date) FILTER (holdings_assumed) AS assumed_until
FROM portfolio_outcomes
WHERE portfolio = $portfolio AND model = 'correlated' AND horizon = 1
