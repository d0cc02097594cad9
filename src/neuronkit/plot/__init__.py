"""Figures of a Network or a fitted estimator. Each draws on `ax`, or new axes, and returns it.

>>> from neuronkit import gates, plot
>>> plot.save(plot.boundary(gates.AND()), "and.svg")
"""

from neuronkit.plot.boundaries import boundary
from neuronkit.plot.choice import draw, save
from neuronkit.plot.cubes import cube
from neuronkit.plot.curves import activations, history, raster, thresholds
from neuronkit.plot.diagrams import diagram
from neuronkit.plot.learning import learning_gif, weight_path
from neuronkit.plot.scorecards import card, survival
from neuronkit.plot.separation import margin, proof

__all__ = [
    "activations", "boundary", "card", "cube", "diagram", "draw", "history", "learning_gif",
    "margin", "proof", "raster", "save", "survival", "thresholds", "weight_path",
]  # fmt: skip
