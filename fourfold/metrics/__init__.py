"""Metrics, their intervals, and thresholds."""
