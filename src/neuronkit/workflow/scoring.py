"""Predictions for a table, with a note on each row that the model had to guess about."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neuronkit.core.arrays import BoolArray
from neuronkit.core.card import card_for_reasons, items_of
from neuronkit.core.columns import Categories, Column, Columns
from neuronkit.core.drift import BLANK, OUTSIDE, UNSEEN, UNUSUAL, Drift
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import run_columns
from neuronkit.core.naming import counted, listed
from neuronkit.core.network import Network
from neuronkit.core.outputs import Outcome, Output
from neuronkit.data.targets import label_text
from neuronkit.explain.words import why_no_table
from neuronkit.tables.cells import input_columns
from neuronkit.tables.table import Table

NO_PREDICTION = "no prediction"
_MOST_WAITING_BATCHES = 2


@dataclass
class Scorer:
    """Scores one batch after another, and counts the doubts that it notes."""

    network: Network
    points: bool = False
    reasons: int = 0
    doubts: Counter[tuple[str, str]] = field(default_factory=Counter)
    unanswered: int = 0

    def __post_init__(self) -> None:
        self._drift = Drift(self.network.inputs)
        if self.points and self.network.n_neurons != 1:
            raise NeuronkitError("Points per column are for a card or a single neuron.")

    def __call__(self, table: Table) -> dict[str, Any]:
        """The columns to add to the table."""
        network, columns = self.network, self.read(table)
        outcome = run_columns(network, columns)
        outcome.answered[table.n_rows - table.n_cleared :] = False
        added = {
            output.name: self._column(output, outcome)
            for output in network.outputs
            # A sum is worth a column only where a person would add it up.
            if network.card or output.source not in ("sum", "margin")
        }
        if self.reasons:
            card = card_for_reasons(network)
            places = np.where(outcome.answered, card.reasons(columns, self.reasons).T, -1)
            names = tuple(item.name for item in card.items)
            for heading, codes in zip(card.reason_names(self.reasons), places, strict=True):
                added[heading] = Categories(codes, names)
        if self.points:
            for item in items_of(network.inputs, network.weights):
                points = item.points(columns[item.name])
                added[f"{item.name} points"] = np.where(outcome.answered, points, np.nan)
        return added | {"note": self.note(columns, outcome.answered)}

    def scored(self, batches: Iterable[Table]) -> Iterator[tuple[Table, dict[str, Any]]]:
        """Each batch with its new columns. Rows wait while a column has been wholly new so far."""
        waiting = []
        for batch in batches:
            waiting.append((batch, self(batch)))
            if len(waiting) > _MOST_WAITING_BATCHES or not self._drift.new_columns():
                yield from waiting
                waiting.clear()
        self._drift.require_known_categories()

    def read(self, table: Table) -> Columns:
        return input_columns(table, self.network.inputs)

    def note(self, columns: Columns, answered: BoolArray) -> Categories:
        notes, codes = ["", NO_PREDICTION], (~answered).astype(np.intp)
        self.unanswered += int(codes.sum())
        for (name, doubt), rows in self._drift.add(columns).items():
            if count := int(np.count_nonzero(rows)):
                self.doubts[name, doubt] += count
                earlier, places = np.unique(codes[rows], return_inverse=True)
                codes[rows] = len(notes) + places
                notes += [f"{notes[at]}; {name} is {doubt}".removeprefix("; ") for at in earlier]
        return Categories(codes - 1, tuple(notes[1:]))

    def cautions(self) -> list[str]:
        """What an edit has done to the card, whatever the rows."""
        card = self.network.card
        if card is None:
            return []
        lines = [card.threshold_caution, why_no_table(card) if card.was_edited else ""]
        return list(filter(None, lines))

    def warnings(self) -> list[str]:
        """The columns that seem to be in another unit. A wholly new column is an error."""
        self._drift.require_known_categories()
        return self._drift.shifted_columns()

    def counts(self) -> list[str]:
        """What was noted so far, a line for each kind."""
        lines = []
        for doubt in (BLANK, UNSEEN, OUTSIDE, UNUSUAL):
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

    def _column(self, output: Output, outcome: Outcome) -> Column:
        values = self.network.output_values(output, outcome)
        if output.source == "label":
            labels = tuple(map(label_text, self.network.readout.labels))
            return Categories(np.where(outcome.answered, values, -1), labels)
        if output.is_chance or output.source == "sum":
            values = values.round(6 if output.is_chance else 9)
        return np.where(outcome.answered, values, np.nan)
