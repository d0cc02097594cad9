"""Measuring a model: folds, metrics with intervals, leakage, and their tables."""
