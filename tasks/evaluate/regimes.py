"""Scoring stored regimes."""

REGIMES = """
SELECT symbol, model, 0 AS horizon, date, origin = 'live' AS live
FROM store.regimes WHERE symbol IN $symbols
"""
