"""A stand-in for Yahoo on loopback, which the unmodified yfinance talks to."""
