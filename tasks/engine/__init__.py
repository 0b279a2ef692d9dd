"""The walk-forward engine: find the missing rows, plan their fits, spread them over workers, write in bulk.

The nightly and a backfill differ only in the days that they ask for; see `requests`.
"""
