"""Experiments, metrics, intervals, bounds and tuning."""
