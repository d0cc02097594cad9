"""Predictions for a table, with a note on each row that the model had to guess about."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.columns import Categories, Column, Columns, ColumnSpec, TextColumn, blanks
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import category_keys
from neuronkit.core.forward import run_columns
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import counted, listed
from neuronkit.core.network import CARDS, Network
from neuronkit.core.readout import Label, Outcome
from neuronkit.data.preparing import input_columns
from neuronkit.data.targets import label_text
from neuronkit.tables.table import Table

# A value is far outside the training range if it is past an end by this share of the range.
FAR = 0.5
BLANK, UNSEEN, OUTSIDE = "blank", "a new category", "far outside the training range"
NO_PREDICTION = "no prediction"


@dataclass
class Scorer:
    """Scores one batch after another, and counts the doubts that it notes."""

    network: Network
    points: bool = False
    doubts: Counter[tuple[str, str]] = field(default_factory=Counter)
    unanswered: int = 0

    def __post_init__(self) -> None:
        if self.points and self.network.n_neurons != 1:
            raise NeuronkitError("Points per column are for a card or a single neuron.")

    def __call__(self, table: Table) -> dict[str, Any]:
        """The columns to add to the table."""
        columns = self.read(table)
        outcome = run_columns(self.network, columns)
        added = self._answers(outcome)
        if self.points:
            added |= {
                name: _blanked(values, outcome) for name, values in self._points(columns).items()
            }
        return added | {"note": self.note(columns, outcome.answered)}

    def read(self, table: Table) -> Columns:
        return input_columns(self.network, table)

    def note(self, columns: Columns, answered: BoolArray) -> Categories:
        notes, codes = ["", NO_PREDICTION], (~answered).astype(np.intp)
        self.unanswered += int(codes.sum())
        for spec in self.network.inputs.columns:
            for doubt, rows in _doubts(spec, columns[spec.name]).items():
                if count := int(np.count_nonzero(rows)):
                    self.doubts[spec.name, doubt] += count
                    earlier, places = np.unique(codes[rows], return_inverse=True)
                    codes[rows] = len(notes) + places
                    notes += [
                        f"{notes[at]}; {spec.name} is {doubt}".removeprefix("; ") for at in earlier
                    ]
        return Categories(codes - 1, tuple(notes[1:]))

    def counts(self) -> list[str]:
        """What was noted so far, a line for each kind."""
        lines = []
        for doubt in (BLANK, UNSEEN, OUTSIDE):
            where = [
                f"{name} ({count:,})"
                for (name, kind), count in self.doubts.items()
                if kind == doubt
            ]
            if where:
                lines.append(f"Values that are {doubt}: {listed(where).replace(chr(34), '')}.")
        if self.unanswered:
            lines.append(f"No prediction for {counted(self.unanswered, 'row')}: too many blanks.")
        return lines

    def _answers(self, outcome: Outcome) -> dict[str, Any]:
        network, readout = self.network, self.network.readout
        if not isinstance(readout, Label):
            names = network.output_names if outcome.outputs.shape[1] > 1 else ["prediction"]
            return {
                name: _blanked(values, outcome)
                for name, values in zip(names, outcome.outputs.T, strict=True)
            }
        chosen = np.where(outcome.answered, network.classes(outcome), -1)
        added: dict[str, Any] = {
            "prediction": Categories(chosen, tuple(map(label_text, readout.labels)))
        }
        if network.kind in CARDS:
            added["total"] = _blanked(outcome.sums[:, 0].round(9), outcome)
        if (chances := network.chances(outcome)) is not None:
            # Of two classes, the chance of the positive one; of more, that of the predicted one.
            chance = chances[:, 1] if len(readout.labels) == 2 else chances.max(axis=1)
            added["risk" if network.kind in CARDS else "probability"] = _blanked(
                chance.round(6), outcome
            )
        return added

    def _points(self, columns: Columns) -> dict[str, FloatArray]:
        inputs, weights, points = self.network.inputs, self.network.weights, {}
        for spec in inputs.columns:
            own = [at for at, feature in enumerate(inputs.features) if feature.column == spec.name]
            encoded = Inputs([spec], [inputs.features[at] for at in own]).encode(columns)
            points[f"{spec.name} points"] = (encoded @ weights[own]).round(9)
        return points


def _blanked(values: FloatArray, outcome: Outcome) -> FloatArray:
    return np.where(outcome.answered, values, np.nan)


def _doubts(spec: ColumnSpec, column: Column) -> dict[str, BoolArray]:
    doubts = {BLANK: blanks(column)}
    if isinstance(spec, TextColumn):
        assert isinstance(column, Categories)
        seen = category_keys(spec.categories)
        doubts[UNSEEN] = np.array([*(key not in seen for key in column.keys), False])[column.codes]
    elif spec.low is not None and spec.high is not None:
        assert not isinstance(column, Categories)
        margin = FAR * (spec.high - spec.low)
        doubts[OUTSIDE] = (column < spec.low - margin) | (column > spec.high + margin)
    return doubts
