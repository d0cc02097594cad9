"""Points for the Learn view to start from. All but the irises are invented."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import FloatArray


class PointSample(NamedTuple):
    """Made by a function of a random generator, or else two columns of a sample table."""

    title: str
    make: Callable[[np.random.Generator], tuple[FloatArray, FloatArray]] | None = None
    table: str = ""
    axes: tuple[str, str] = ("a", "b")
    positive: str = "1"


def _clusters(random: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    return random.normal([-0.4, -0.25], 0.3, (16, 2)), random.normal([0.55, 0.4], 0.24, (16, 2))


def _arc(random: np.random.Generator, count: int, turns: float, radius: float) -> FloatArray:
    angles = np.linspace(0, 2 * np.pi * turns, count, endpoint=turns < 1)
    around = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(radius * around + random.normal(0, 0.07, (count, 2)))


def _ring(random: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    return _arc(random, 40, 1, 0.85), random.normal(0, 0.18, (30, 2))


def _moons(random: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    shift = np.array([0.33, 0.15])
    return shift - _arc(random, 35, 0.5, 0.66), _arc(random, 35, 0.5, 0.66) - shift


SAMPLES = {
    **{gate: PointSample(gate.upper(), table=gate) for gate in ("and", "or", "nand", "xor")},
    "clusters": PointSample("Clusters", _clusters),
    "ring": PointSample("Ring", _ring),
    "moons": PointSample("Moons", _moons),
    "iris": PointSample("Irises", None, "iris", ("sepal_length", "petal_length"), "setosa"),
}
