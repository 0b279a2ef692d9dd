"""The report: a static site that is read from disk."""

from tasks.report.write import write_report

__all__ = ["write_report"]
