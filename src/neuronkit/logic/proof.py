"""The proof that one neuron is not enough, and the verdict that carries it or the neuron.

A proof is a point in the convex hulls of both classes. For a Boolean function this is called
summability (Elgot, 1961).
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.explain.text import printable, short, text_table

# Past these sizes, the words give an outline and `as_dict` gives everything.
MOST_ROWS = 24
MOST_WIDTH = 80
_SMALL = 99
_PLAIN_FRACTION = 20_000

Exact = int | Fraction


@dataclass(frozen=True, repr=False)
class Proof:
    """Rows of the two classes whose weighted averages are the same point.

    A neuron that fires on some rows fires on every average of them, and one that is quiet on some
    rows is quiet on every average of them. At this point it would have to do both.

    Attributes
    ----------
    rows : tuple of int
        The rows' positions, from 0.
    fires : tuple of bool
        For each row, whether the neuron should fire on it.
    values, points : tuple, ndarray
        Each row's inputs, exactly and as floats.
    multiples, weights : tuple of int, tuple of Fraction
        Whole weights for the rows, with the same total in each class, and their shares of it.
    point : ndarray
        The average that the classes share.
    input_names : tuple of str
        What the inputs are called.
    target : str
        What the answer is called.
    labels : tuple of str
        The quiet class, then the firing one.
    row_numbers : tuple of int or None
        How the user's file numbers the rows, if they come from one.

    Examples
    --------
    >>> from neuronkit import minimal_neuron
    >>> proof = minimal_neuron("a xor b").proof
    >>> proof.rows, proof.point.tolist(), proof.holds()
    ((0, 1, 2, 3), [0.5, 0.5], True)
    """

    rows: tuple[int, ...]
    fires: tuple[bool, ...]
    values: tuple[tuple[Exact, ...], ...]
    multiples: tuple[int, ...]
    input_names: tuple[str, ...]
    target: str = "output"
    labels: tuple[str, str] = ("0", "1")
    row_numbers: tuple[int, ...] | None = None

    def holds(self) -> bool:
        """Check the proof in exact arithmetic."""
        signed = [count if fires else -count for count, fires in self._counted_sides()]
        return min(self.multiples) > 0 and sum(signed) == 0 and not any(self._combined(signed))

    @cached_property
    def weights(self) -> tuple[Fraction, ...]:
        """Each row's share of its class's average."""
        total = sum(self.multiples) // 2
        return tuple(Fraction(count, total) for count in self.multiples)

    @property
    def points(self) -> FloatArray:
        """The rows' values, as a matrix to plot."""
        return np.array(self.values, float)

    @cached_property
    def point(self) -> FloatArray:
        """The average that the classes share."""
        sums = self._combined([count * fires for count, fires in self._counted_sides()])
        total = sum(self.multiples) // 2
        return np.array([value / total for value in sums], float)

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON. The weights are rounded to floats."""
        rows = zip(
            self.row_numbers or self.rows, self.fires, self.weights, self.points, strict=True
        )
        return {
            "inputs": list(self.input_names),
            "rows": [
                {
                    "row": row,
                    "label": self.labels[fires],
                    "fires": fires,
                    "weight": float(weight),
                    "values": values.tolist(),
                }
                for row, fires, weight, values in rows
            ],
            "point": self.point.tolist(),
        }

    def __repr__(self) -> str:
        return f"<Proof: {counted(len(self.rows), 'row')}>"

    def __str__(self) -> str:
        quiet, firing = (f"{self.target} = {label}" for label in self.labels)
        if len(self.rows) == 2:
            opening = f"Two rows have the same inputs, but one has {firing} and one has {quiet}."
            return f"{_paragraph(opening)}\n\n{self._table()}"
        opening = (
            f"The {self._side(True)} with {firing} and the {self._side(False)} with {quiet} "
            "below have the same weighted average."
        )
        closing = (
            "A neuron that fires on some rows also fires on their average, and one that is quiet "
            "on some rows is quiet on their average. No neuron can do both at one point."
        )
        parts = [_paragraph(opening), self._table(), self._equation(), _paragraph(closing)]
        return "\n\n".join(filter(None, parts))

    def _counted_sides(self) -> list[tuple[int, bool]]:
        return list(zip(self.multiples, self.fires, strict=True))

    def _combined(self, factors: Sequence[int]) -> list[Exact]:
        """The sum of the rows, each times its factor."""
        sums: list[Exact] = []
        for column in zip(*self.values, strict=True):
            whole, scale = over_one_denominator(column)
            total = sum(factor * value for factor, value in zip(factors, whole, strict=True))
            sums.append(total if scale == 1 else Fraction(total, scale))
        return sums

    def _side(self, fires: bool) -> str:
        count = self.fires.count(fires)
        return "row" if count == 1 else f"{count} rows"

    def _in_order(self, fires: bool) -> list[int]:
        return [at for at, own in enumerate(self.fires) if own == fires]

    def _table(self) -> str:
        points = self.points
        columns = self._columns_that_fit(points)
        share = str if sum(self.multiples) <= _PLAIN_FRACTION else lambda part: f"{float(part):.4g}"
        shown = [at for side in (True, False) for at in self._in_order(side)[: MOST_ROWS // 2]]
        lines = [
            [
                (self.row_numbers or self.rows)[at],
                self.labels[self.fires[at]],
                share(self.weights[at]),
                *map(short, points[at, columns]),
            ]
            for at in shown
        ]
        if len(self.rows) > 2:
            lines.append(["average", "", "", *(short(value, 4) for value in self.point[columns])])
        header = ["row", self.target, "weight", *(self.input_names[at] for at in columns)]
        hidden = [(len(points) - len(shown), "row"), (points.shape[1] - len(columns), "input")]
        rest = " and ".join(counted(count, f"more {noun}") for count, noun in hidden if count)
        return text_table(header, lines, "  ") + (f"\n  ... and {rest}" if rest else "")

    def _columns_that_fit(self, points: FloatArray) -> IntArray:
        """Those in which the rows differ get the room first."""
        by_interest = np.argsort((points == points[0]).all(axis=0), kind="stable")[:MOST_WIDTH]
        widths = [
            2 + max(len(self.input_names[at]), *(len(short(value)) for value in points[:, at]))
            for at in by_interest
        ]
        return np.sort(by_interest[: max(1, int((np.cumsum(widths) <= MOST_WIDTH).sum()))])

    def _equation(self) -> str:
        if max(self.multiples) > _SMALL:
            return ""
        sides = (
            " + ".join(
                ("" if self.multiples[at] == 1 else f"{self.multiples[at]} × ")
                + f"({', '.join(short(float(value)) for value in self.values[at])})"
                for at in self._in_order(side)
            )
            for side in (True, False)
        )
        equation = "  " + " = ".join(sides)
        return equation if len(equation) <= 100 else ""


@dataclass(frozen=True, repr=False)
class Verdict:
    """Whether one neuron is enough, with the evidence. It is true only if there is a neuron.

    Attributes
    ----------
    neuron : Network or None
        A neuron that gets every row right.
    proof : Proof or None
        Why none can.
    notes : tuple of str
        What was left out, and why there is neither a neuron nor a proof.
    status : {"separable", "not separable", "unknown"}
        The verdict in a word.

    Examples
    --------
    >>> from neuronkit import minimal_neuron
    >>> verdict = minimal_neuron("a and b")
    >>> bool(verdict), verdict.status
    (True, 'separable')
    """

    neuron: Network | None = None
    proof: Proof | None = None
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> Literal["separable", "not separable", "unknown"]:
        if self.neuron is not None:
            return "separable"
        return "unknown" if self.proof is None else "not separable"

    def __bool__(self) -> bool:
        return self.neuron is not None

    def __repr__(self) -> str:
        evidence = self.neuron or self.proof
        return f"<Verdict: {self.status}{'' if evidence is None else f', {evidence!r}'}>"

    @property
    def answer(self) -> str:
        """The verdict and its evidence in words, without the notes."""
        if self.neuron is not None:
            return f"One neuron can do this.\n\n{self.neuron}"
        if self.proof is not None:
            return f"No single neuron can do this.\n\n{self.proof}"
        return "It is unknown whether one neuron can do this."

    def __str__(self) -> str:
        return "\n\n".join([self.answer, *map(_paragraph, self.notes)])


def over_one_denominator(values: Sequence[Exact]) -> tuple[list[int], int]:
    scale = math.lcm(*(value.denominator for value in values))
    return [value.numerator * (scale // value.denominator) for value in values], scale


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), 88)
