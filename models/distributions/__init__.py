"""Forecasts of the whole distribution of a return: two baselines and the product's best."""
