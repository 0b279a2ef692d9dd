"""Markov chains on encoded price moves."""
