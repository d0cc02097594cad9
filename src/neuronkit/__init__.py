"""Threshold neurons, perceptrons and scorecards."""
