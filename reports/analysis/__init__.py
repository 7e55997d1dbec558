"""Intervals, verdicts, crossovers and comparisons, computed from saved results."""
