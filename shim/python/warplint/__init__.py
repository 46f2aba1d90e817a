"""Regions and reports for a Python program that may run under warplint, a linter for CUDA."""

from warplint._regions import region
from warplint._reports import Report, report

__all__ = ["Report", "region", "report"]
