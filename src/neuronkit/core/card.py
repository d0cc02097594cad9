"""A scorecard or a checklist as a person reads it: items, their lines, and a table of totals."""

import math
import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories, Column, Columns, ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.features import Band, Blank, Feature, Number, OneOf, category_keys
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import NO, YES, amount_text, category_key, listed, number_text
from neuronkit.core.outputs import TotalTable
from neuronkit.core.readout import LabelValue

if TYPE_CHECKING:
    from neuronkit.core.network import Network

# A card with more totals than this gets an even grid, between whose points values are interpolated.
MAX_TOTALS = 2001
_RANGE = re.compile(r"\d( ?([-–]|to) ?|, )\d")


@dataclass(frozen=True)
class Line:
    """An answer, in words, and its points. `input` is its position among the network's inputs.

    `in_full` also has the blanks and new categories that `condition` leaves to the footnote.
    """

    column: str
    condition: str
    points: float
    input: int
    in_full: str

    @property
    def starred(self) -> str:
        """The condition, with a star if it also takes what the footnote says."""
        return self.condition if self.condition == self.in_full else f"{self.condition} *"


class Item:
    """One column of a card, or of any single neuron.

    Attributes
    ----------
    spec : NumberColumn or TextColumn
        What the model knows of the column.
    features : sequence of Feature
        What each line asks of the column.
    weights : ndarray
        Each line's points.
    inputs : sequence of int
        Each line's position among the network's inputs.
    exhaustive : bool
        Whether every value meets exactly one line, as on a scorecard.
    """

    def __init__(
        self,
        spec: ColumnSpec,
        features: Sequence[Feature],
        weights: FloatArray,
        inputs: Sequence[int] = (0,),
        exhaustive: bool = False,
    ) -> None:
        self.spec, self.name, self.exhaustive = spec, spec.name, exhaustive
        self.features, self.weights, self.inputs = features, weights, inputs

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        shown = list(map(self._learned, self.features))
        # A star can stand for the guesses only if they all fall on one line of a scorecard.
        if not self.exhaustive or sum(map(operator.ne, shown, self.features)) > 1:
            shown = list(self.features)
        parts = zip(shown, self.features, self.weights.tolist(), self.inputs, strict=True)
        return tuple(
            Line(self.name, condition(learned, self.spec), points, at, condition(whole, self.spec))
            for learned, whole, points, at in parts
        )

    def _learned(self, feature: Feature) -> Feature:
        """Without the blanks and new categories that merely ride along with other answers."""
        if isinstance(feature, OneOf) and feature.categories:
            return feature.but(blank=feature.blank and self.spec.blank_is_answer, unseen=False)
        if isinstance(feature, Band):
            return feature.but(blank=feature.blank and self.spec.blank_is_answer)
        return feature

    def met(self, column: Column) -> FloatArray:
        """A row for each value, with 1 under each line that it meets."""
        return Inputs([self.spec], self.features).encode({self.name: column})

    def points(self, column: Column) -> FloatArray:
        """What each value scores."""
        return (self.met(column) @ self.weights).round(9)

    @cached_property
    def cuts(self) -> list[tuple[float, str]]:
        """Where each stretch of numbers but the last ends, rising: (60, "<") or (60, "<=")."""
        bands = [one for one in self.features if isinstance(one, Band)]
        bounds = [bound for band in bands for bound in band.bounds]
        bounds += [(sign, code) for band in bands for code in band.other_than for sign in "<>"]
        return sorted({(cut, "<" if sign in (">=", "<") else "<=") for sign, cut in bounds})

    @cached_property
    def probes(self) -> Column:
        """One value of each sort that the lines can tell apart, and last a blank.

        For text: each known category, then a new one. For numbers: the lowest of each stretch.
        """
        if isinstance(self.spec, TextColumn):
            names = (*self.spec.categories, "\0")
            return Categories(np.append(np.arange(len(names)), -1), names)
        lowest = (cut if sign == "<" else np.nextafter(cut, np.inf) for cut, sign in self.cuts)
        return np.array([np.finfo(float).min, *lowest, np.nan])

    def probe_words(self) -> list[str]:
        if isinstance(self.spec, TextColumn):
            return [*(f'"{name}"' for name in self.spec.categories), "a new category", "a blank"]
        starts = [
            number_text(cut) if sign == "<" else f"a number just over {number_text(cut)}"
            for cut, sign in self.cuts
        ]
        return ["a very low number", *starts, "a blank"]

    @cached_property
    def choices(self) -> list[float]:
        """The different points that a row can score here, rising."""
        return sorted(set(self.points(self.probes).tolist()))


def items_of(inputs: Inputs, weights: FloatArray, exhaustive: bool = False) -> tuple[Item, ...]:
    """A single neuron's inputs and weights, by column, in the order that they first appear."""
    places: dict[str, list[int]] = {}
    for at, feature in enumerate(inputs.features):
        places.setdefault(feature.column, []).append(at)
    return tuple(
        Item(inputs.specs[name], [inputs.features[at] for at in own], weights[own], own, exhaustive)
        for name, own in places.items()
    )


class Card:
    """The view of a scorecard or a checklist that `Network.card` gives.

    Attributes
    ----------
    items : tuple of Item
        The columns, each with its `lines`.
    lines : list of Line
        All the lines, each with its `column`, its `condition` in words and its `points`.
    totals : ndarray
        Every total that a row can score, rising.
    is_checklist : bool
        On a checklist a value may meet no line, or several. On a scorecard it meets exactly one.
    thresholds : tuple of float
        The totals at which the prediction changes, rising. Empty if the card predicts no label.
    labels : tuple
        The prediction under the first threshold, and then from each threshold up.
    table : TotalTable or None
        The named outputs at each total, such as "risk". None if none were fitted to these points.

    Examples
    --------
    >>> import neuronkit
    >>> card = neuronkit.card({"smoker": {"yes": 3, "otherwise": 0}}, threshold=3).card
    >>> card.lines[0].points, card.totals.tolist(), card.thresholds, card.labels
    (3.0, [0.0, 3.0], (3.0,), ('no', 'yes'))
    """

    def __init__(self, network: "Network") -> None:
        self.is_checklist = network.kind == "checklist"
        self.items = items_of(network.inputs, network.weights, not self.is_checklist)
        self.thresholds, positions = network.readout.ladder(network.threshold)
        self.labels: tuple[LabelValue, ...] = tuple(network.readout.labels[at] for at in positions)
        self.positive = network.readout.positive
        # 1 if the outcome grows with the total, and -1 on a lender's scale.
        self.direction = -1 if positions and positions[0] else 1
        self.table: TotalTable | None = network.table
        # Risks were fitted once, and the points or the lines have changed since.
        self.was_edited = self.table is None and network.readout.table is not None
        banded = not any(isinstance(feature, Number) for feature in network.inputs.features)
        # The total is exactly one looked-up term for each item, with no rounding to allow for.
        self.adds_exactly = banded and not network.tolerances[0]
        self.has_whole_points = self.adds_exactly and not (network.weights % 1).any()

    @property
    def lines(self) -> list[Line]:
        return [line for item in self.items for line in item.lines]

    @cached_property
    def totals(self) -> FloatArray:
        """Every total that a row can score, rising."""
        return reachable_totals(item.choices for item in self.items)

    @cached_property
    def rungs(self) -> list[int]:
        """The places in `labels` that some total predicts. A rare grade may have none."""
        return sorted(set(map(self.rung, self.totals.tolist())))

    @cached_property
    def threshold_caution(self) -> str:
        """Says so if the thresholds give every row the same label. Otherwise empty."""
        lowest, highest = self.totals[[0, -1]].tolist()
        stranded = [one for one in self.thresholds if not lowest < one <= highest]
        if not stranded or lowest == highest or self.rungs[1:]:
            return ""
        lost = self.labels[self.thresholds.index(stranded[0]) + (stranded[0] > highest)]
        return (
            f"Totals run from {number_text(lowest)} to {number_text(highest)} and the threshold is "
            f'{number_text(stranded[0])}, so this card can never predict "{lost}". '
            "Move the threshold in the model file."
        )

    def points(self, columns: Columns) -> dict[str, FloatArray]:
        """What each row scores on each item."""
        return {item.name: item.points(columns[item.name]) for item in self.items}

    def lost(self, item: Item, points: FloatArray) -> FloatArray:
        """How far these points are from the item's safest ones."""
        return abs(points - item.choices[0 if self.direction > 0 else -1]).round(9)

    def reasons(self, columns: Columns, count: int) -> IntArray:
        """For each row, the positions of the `count` items that cost it most, the costliest first.

        A tie goes to the earlier item. An item at its safest is no reason, and leaves a -1.
        """
        count = len(self.reason_names(count))
        lost = np.column_stack(
            [self.lost(one, one.points(columns[one.name])) for one in self.items]
        )
        ranked = np.argsort(-lost, axis=1, kind="stable")[:, :count]
        return np.where(np.take_along_axis(lost, ranked, axis=1) > 0, ranked, -1)

    def reason_names(self, count: int) -> list[str]:
        """The headings of `count` reasons, or of one for each item if that is fewer."""
        if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 1:
            raise NeuronkitError(f"{setting('reasons')} must be a whole number from 1 up.")
        return [f"reason_{rank + 1}" for rank in range(min(count, len(self.items)))]

    def rung(self, total: float) -> int:
        """How many thresholds this total reaches, which is its prediction's place in `labels`."""
        return sum(total >= threshold for threshold in self.thresholds)

    def flags(self, total: float) -> bool:
        """Whether this total predicts the positive label."""
        return bool(self.labels) and self.labels[self.rung(total)] == self.positive


def card_for_reasons(network: "Network") -> Card:
    if network.card is None or not network.card.items:
        raise NeuronkitError("Reasons rank the columns of a scorecard or a checklist.")
    return network.card


def reachable_totals(choices: Iterable[Iterable[float]]) -> FloatArray:
    """Every sum of one choice from each group, rising."""
    totals = {0.0}
    for group in map(set, choices):
        totals = {total + points for total in totals for points in group}
        if len(totals) > MAX_TOTALS:
            totals = set(np.linspace(min(totals), max(totals), MAX_TOTALS).tolist())
    return np.array(sorted({round(total, 9) for total in totals}))


def check_card(network: "Network") -> None:
    """What must hold after a person has edited a card's file. Other models pass."""
    if not network.is_card:
        return
    if network.n_neurons != 1 or not network.readout.suits_card:
        raise NeuronkitError(
            f"A {network.kind} must be one neuron, with a table of totals to read."
        )
    layer = network.neuron
    if layer.activation != "step" or layer.vetoes is not None or network.runs_in_time:
        raise NeuronkitError(f"A {network.kind} is a step neuron with no veto, delay or fatigue.")
    card = Card(network)
    for item in () if card.is_checklist else card.items:
        for word, holds in zip(item.probe_words(), item.met(item.probes), strict=True):
            if np.count_nonzero(holds) != 1:
                bands = listed(compress(item.features, holds)) or "no band"
                raise NeuronkitError(
                    f'In column "{item.name}", {word} falls in {bands}. Each value needs exactly '
                    "one band, so move a cut in both of the bands that meet at it."
                )


def condition(feature: Feature, spec: ColumnSpec | None = None) -> str:
    """All that makes the input 1, in the column's own terms: "50–59, or blank"."""
    match feature:
        case Number():
            return "per unit"
        case Blank():
            return "blank"
        case Band():
            parts = [_band(feature, spec if isinstance(spec, NumberColumn) else NumberColumn(""))]
        case OneOf():
            known = spec if isinstance(spec, TextColumn) else TextColumn("", ())
            if known.tick:
                is_plain = category_key(known.tick_word) in category_key(known.name)
                words = ("no", "yes") if is_plain else ("blank", known.tick_word)
                ticks = zip(words, known.categories, strict=True)
                return ", ".join(word for word, name in ticks if name in feature.categories)
            parts = [_categories(feature.categories, known)] if feature.categories else []
            if feature.unseen:
                parts.append("anything else")
    if feature.blank:
        parts.append("blank")
    *others, last = parts or ["nothing"]
    return f"{', '.join(others)}, or {last}" if others else last


def _categories(names: tuple[str, ...], spec: TextColumn) -> str:
    """True and 1 are "yes". Three or more neighbouring levels of an order are a run: "A1 to B3"."""
    keys = category_keys(spec.categories)
    if len(keys) == 2 and keys & {*YES} and keys & {*NO} and keys != {"yes", "no"}:
        return ", ".join("yes" if category_key(name) in YES else "no" for name in names)
    if spec.ordered and names[1:] and names[0] in spec.categories:
        start = spec.categories.index(names[0])
        is_run = spec.categories[start : start + len(names)] == names
        # The ranges at each end continue training's, so they are not named.
        at_start, at_end = start == 0, names[-1] == spec.categories[-1]
        if is_run and at_start != at_end and _RANGE.search(names[0 if at_start else -1]):
            return f"{names[-1]} or lower" if at_start else f"{names[0]} or higher"
        if is_run and names[2:]:
            return f"{names[0]} to {names[-1]}"
    return ", ".join(names)


def _band(band: Band, spec: NumberColumn) -> str:
    text = _whole_band(band, spec) if spec.whole and spec.unit != "%" else None
    if text is None:
        cuts = {sign: _amount(cut, spec) for sign, cut in band.bounds}
        text = _with_unit(_between(cuts), spec)
        if band.other_than:
            text += f" (not {', '.join(map(spec.shown, band.other_than))})"
    return text


def _between(cuts: dict[str, str]) -> str:
    if len(cuts) < 2:
        words = {">": "over {}", ">=": "{} or more", "<": "under {}", "<=": "{} or less"}
        return next((words[sign].format(cut) for sign, cut in cuts.items()), "any number")
    (low_sign, low), (high_sign, high) = cuts.items()
    if low == high:
        return low
    start = f"over {low}" if low_sign == ">" else low
    return f"{start} to under {high}" if high_sign == "<" else f"{start} to {high}"


def _whole_band(band: Band, spec: NumberColumn) -> str | None:
    """By its first and last whole number: "0", "1–2", "3 or more". None if that would mislead."""
    first = last = None
    for sign, cut in band.bounds:
        if sign.startswith(">"):
            first = math.ceil(cut) if sign == ">=" else math.floor(cut) + 1
        else:
            last = math.floor(cut) if sign == "<=" else math.ceil(cut) - 1
    if (spec.low, spec.high) == (0, 1) and (first, last) in ((None, 0), (1, None)):
        return "yes" if first else "no"
    if first is None and last is not None and spec.low in (0, last):
        first = int(spec.low or 0)  # A count starts at 0, and a scale at its lowest mark.
    if first in spec.special or any(first is None or code >= first for code in band.other_than):
        return None
    if first is None:
        cuts = {} if last is None else {"<": _amount(last + 1, spec)}
        return _with_unit(_between(cuts), spec)
    if last is None:
        return _with_unit(f"{_amount(first, spec)} or more", spec)
    if first > last:
        return None
    ends = dict.fromkeys(_amount(end, spec) for end in (first, last))
    return _with_unit((" to " if first < 0 else "–").join(ends), spec)


def _amount(value: float, spec: NumberColumn) -> str:
    """A number with its percent or currency sign. A special code is no amount, and has none."""
    return amount_text(value, "" if value in spec.special else spec.unit)


def _with_unit(text: str, spec: NumberColumn) -> str:
    """A unit that is a word follows the last number: "30–59 days", "60 days or more"."""
    if not spec.unit.isalpha() or text in ("any number", *map(number_text, spec.special)):
        return text
    amount, word, rest = text.partition(" or ")
    return f"{amount} {spec.unit}{word}{rest}"
