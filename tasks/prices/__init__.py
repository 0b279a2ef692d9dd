"""Prices: fetching, storing, checking and handing them to the models."""
