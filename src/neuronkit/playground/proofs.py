"""The proof that one neuron is not enough, as the page shows it."""

from fractions import Fraction
from typing import Any

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.explain.numbers import short
from neuronkit.logic.proof import Proof


def shown_proof(proof: Proof) -> dict[str, Any]:
    """`sides` and `averages` each give the quiet rows and then the firing ones."""
    sides = [np.flatnonzero(np.equal(proof.fires, fires)).tolist() for fires in (False, True)]
    return {
        "target": proof.target,
        "rows": proof.rows,
        "point": proof.point,
        "sides": [proof.points[side] for side in sides],
        "averages": [_average(proof, side) for side in sides],
    }


def _average(proof: Proof, side: list[int]) -> str:
    if len(side) == 1:
        return f"There is a point at {_place(proof.point)}."
    terms = (f"{_share(proof.weights[at])} × {_place(proof.points[at])}" for at in side)
    return f"{' + '.join(terms)} = {_place(proof.point)}"


def _share(weight: Fraction) -> str:
    return str(weight) if weight.denominator < 100 else f"{float(weight):.3g}"


def _place(values: FloatArray) -> str:
    return f"({', '.join(short(value, 3) for value in values)})"
