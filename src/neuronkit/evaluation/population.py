"""Who the rows are: their blanks, the lines that they meet, and how far they have drifted.

None of this needs the rows' answers.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray, as_decimals
from neuronkit.core.card import Card, Item, reachable_totals
from neuronkit.core.columns import Categories, Column, TextColumn, blanks
from neuronkit.core.features import OneOf
from neuronkit.core.inputs import CategoryLookup, numbered
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.core.outputs import TrainingShares
from neuronkit.data.dataset import Dataset
from neuronkit.evaluation.sections import records
from neuronkit.evaluation.totals import nearest_cuts
from neuronkit.explain.text import Section, percent, rounded, short

# The lenders' rule of thumb (Siddiqi, 2006).
_VERDICTS = ((0.25, "large shift"), (0.1, "some shift"))
_Z_ONE_SIDED = 1.6448536269514722
_MOST_BLANK_COLUMNS = 60


@dataclass(frozen=True)
class Partition:
    """Lines that share out the rows: a scorecard's column, or a checklist's item, met or not."""

    item: Item
    only: int | None = None

    @cached_property
    def points(self) -> list[float]:
        points: list[float] = self.item.weights.tolist()
        return points if self.only is None else [0.0, points[self.only]]

    @cached_property
    def lines(self) -> list[tuple[str, float]]:
        """Each line's condition and points."""
        words = [line.condition for line in self.item.lines]
        words = words if self.only is None else ["anything else", words[self.only]]
        return list(zip(words, self.points, strict=True))

    def places(self, column: Column) -> IntArray:
        """Each row's position in `lines`."""
        if isinstance(column, Categories):
            assert isinstance(self.item.spec, TextColumn)
            lookup = CategoryLookup(self.item.spec, self.item.features)
            return self._numbered(list(lookup.values.T))[lookup.lines(column)]
        numeric = (one for one in self.item.features if not isinstance(one, OneOf))
        return self._numbered([feature.encode(column) for feature in numeric])

    def _numbered(self, met: list[Any]) -> IntArray:
        if self.only is not None:
            return np.asarray(met[self.only] != 0, np.intp)
        places = np.zeros(len(met[0]), np.min_scalar_type(len(met)))
        for place, holds in enumerate(met[1:], 1):
            places += np.asarray(holds, bool) * places.dtype.type(place)
        return places.astype(np.intp)


def partitions(card: Card | None) -> Iterator[Partition]:
    for item in card.items if card else ():
        if card and card.is_checklist:
            yield from (Partition(item, only) for only in range(len(item.features)))
        else:
            yield Partition(item)


@dataclass(frozen=True)
class Blanks:
    """A column's blank `rows`, and their `share` by weight."""

    rows: int
    share: float


@dataclass(frozen=True)
class Shift:
    """How far the rows have moved since training, on one column or on the total.

    Attributes
    ----------
    column : str or None
        The card's column, or None for the total.
    psi, verdict : float, str
        The population stability index, and what it means in a word or two.
    by_chance : float
        The index that 1 in 20 samples of these sizes would pass with no shift at all (Yurdakul and
        Naranjo, 2020).
    bands, training, now : tuple
        The bands, and the share of the rows in each, then and now.

    Examples
    --------
    >>> Shift("age", 0.49, 0.01, ("young", "old"), (0.5, 0.5), (0.18, 0.82)).verdict
    'large shift'
    """

    column: str | None
    psi: float
    by_chance: float
    bands: tuple[str, ...]
    training: tuple[float, ...]
    now: tuple[float, ...]

    @property
    def name(self) -> str:
        return "(total)" if self.column is None else self.column

    @property
    def verdict(self) -> str:
        words = next((words for least, words in _VERDICTS if self.psi >= least), "stable")
        return "within chance" if words != "stable" and self.psi <= self.by_chance else words


class Census:
    """Counts, over one batch after another, the blanks and a card's lines and totals."""

    def __init__(self, network: Network) -> None:
        self._network, self.partitions = network, list(partitions(network.card))
        self._lines = [np.zeros(len(one.points)) for one in self.partitions]
        self._grid = reachable_totals(one.points for one in self.partitions)
        self._totals = np.zeros(len(self._grid))
        self._blanks: dict[str, FloatArray] = {}
        self.rows, self._unit, self._weight, self._squares = 0, 0.0, 0.0, 0.0

    def add(self, dataset: Dataset) -> list[IntArray]:
        """Returns each row's place in each of `partitions`."""
        columns, weights = dataset.columns(), dataset.population_weights
        cases = dataset.row_weights if dataset.weighting == "counts" else np.ones(len(weights))
        # Weights are counted in units of the first, so that no square overflows.
        self._unit = self._unit or float(weights[:1].sum())
        weights = weights / (self._unit or 1)
        self.rows += round(float(cases.sum()))
        self._weight += float(weights.sum())
        self._squares += float((weights**2 / np.maximum(cases, 1)).sum())
        for name, column in columns.items():
            blank = blanks(column)
            found = np.array([cases[blank].sum(), weights[blank].sum()])
            self._blanks[name] = self._blanks.get(name, 0) + found
        places = [one.places(columns[one.item.name]) for one in self.partitions]
        totals = np.zeros(len(weights))
        for one, own, counts in zip(self.partitions, places, self._lines, strict=True):
            counts += np.bincount(own, weights, len(counts))
            totals += np.array(one.points)[own]
        if card := self._network.card:
            nearest = _nearest(self._grid, totals, card.has_whole_points)
            answered = weights * self._network.inputs.answerable(columns)
            self._totals += np.bincount(nearest, answered, len(self._totals))
        return places

    def blanks(self) -> dict[str, Blanks]:
        return {
            name: Blanks(round(rows), weight / (self._weight or 1))
            for name, (rows, weight) in ((k, v.tolist()) for k, v in self._blanks.items() if k)
        }

    def with_shares(self, network: Network) -> Network:
        """The counted card, or one with other risks, with these rows as its training rows."""
        if network.card is None or not self._totals.any():
            return network
        lines: dict[str, float] = {}
        for one, counts in zip(self.partitions, self._lines, strict=True):
            names = self._input_names(one)
            lines |= zip(names, _shares(counts)[-len(names) :], strict=True)
        seen = self._totals > 0
        shares = TrainingShares(
            round(self._independent_rows),
            lines,
            tuple(self._grid[seen].tolist()),
            _shares(self._totals[seen]),
            network.fingerprint(),
        )
        return replace(network, readout=msgspec.structs.replace(network.readout, training=shares))

    def stability(self) -> tuple[Shift, ...]:
        """The total's shift and each column's, but for any that an edit has changed since."""
        card, training = self._network.card, self._network.readout.training
        if card is None or training is None or not self._totals.any():
            return ()
        shifts = []
        if training.fitted_to == self._network.fingerprint():
            totals, shares = np.array(training.totals), np.array(training.total_shares)
            firsts = nearest_cuts(shares, np.arange(1, 10) / 10)
            places = np.searchsorted(totals[firsts], self._grid, "right")
            spans = [self._grid[places == place] for place in range(len(firsts) + 1)]
            bands = [" to ".join(map(short, np.unique([*one[:1], *one[-1:]]))) for one in spans]
            then = np.add.reduceat(shares, np.append(0, firsts))
            now = np.bincount(places, self._totals, len(then)).astype(np.float64)
            shifts.append(self._shift(None, bands, then, now, training.rows))
        for one, now in zip(self.partitions, self._lines, strict=True):
            then = np.array([training.lines.get(name, np.nan) for name in self._input_names(one)])
            then = then if one.only is None else np.append(1 - then, then)
            if abs(then.sum() - 1) < 1e-3:
                bands = [condition for condition, _ in one.lines]
                shifts.append(self._shift(one.item.name, bands, then, now, training.rows))
        return tuple(shifts)

    @property
    def _independent_rows(self) -> float:
        return self._weight**2 / self._squares

    def _input_names(self, partition: Partition) -> list[str]:
        names = [self._network.inputs.names[at] for at in partition.item.inputs]
        return names if partition.only is None else [names[partition.only]]

    def _shift(
        self, column: str | None, bands: list[str], then: FloatArray, now: FloatArray, rows: int
    ) -> Shift:
        """A band that is empty on one side counts as half a row of the larger sample."""
        then, now, used = then / then.sum(), now / now.sum(), (then > 0) | (now > 0)
        least = 0.5 / max(rows, self._independent_rows)
        before, after = (np.where(one > 0, one, least) for one in (then, now))
        psi = float(((after - before) * np.log(after / before)).sum())
        scale = 1 / rows + 1 / self._independent_rows
        by_chance = scale * _chi_square_95(max(1, int(used.sum()) - 1))
        return Shift(column, psi, by_chance, tuple(bands), (*then.tolist(),), (*now.tolist(),))


def with_training_shares(card: Network, dataset: Dataset) -> Network:
    """The card, remembering how these rows spread over its lines and totals."""
    census, data = Census(card), dataset.data
    if isinstance(data, np.ndarray):  # Only the card's columns are widened, not the whole matrix.
        columns = dict(zip(numbered(data.shape[1]), data.T, strict=True))
        data = {name: as_decimals(columns[name].copy()) for name in card.inputs.specs}
    else:
        every = dataset.columns()
        data = {name: every[name] for name in card.inputs.specs}
    if data:
        census.add(replace(dataset, data=data))
    return census.with_shares(card)


def stability_section(shifts: tuple[Shift, ...]) -> list[Section]:
    cells = []
    for one in shifts:
        most = int(abs(np.subtract(one.now, one.training)).argmax())
        then, now = (percent(shares[most], 0) for shares in (one.training, one.now))
        moved = one.psi >= 0.0005 and then != now
        cells.append(
            {
                "column": one.name,
                "PSI": f"{one.psi:.3f}",
                "verdict": one.verdict,
                "largest change": f"{one.bands[most]}: {then} to {now}" if moved else "",
            }
        )
    return records("Population stability, against the training rows", cells)


def shares_section(shifts: tuple[Shift, ...]) -> list[Section]:
    cells = [
        {
            "column": "" if at else one.name,
            "band": band,
            "training": percent(one.training[at]),
            "now": percent(one.now[at]),
        }
        for one in shifts
        for at, band in enumerate(one.bands)
    ]
    return records("Share of the rows in each band", cells)


def blanks_section(found: dict[str, Blanks], rows: int) -> list[Section]:
    some = sorted((name for name in found if found[name].rows), key=lambda name: -found[name].rows)
    cells = [
        {"column": name, "rows": f"{found[name].rows:,}", "share": percent(found[name].share)}
        for name in some[:_MOST_BLANK_COLUMNS]
    ]
    heading = f"Blanks in {counted(rows, 'row')}: {len(some):,} of {counted(len(found), 'column')}"
    return records(heading, cells) or [Section(f"No blanks in {counted(len(found), 'column')}.")]


def _nearest(grid: FloatArray, totals: FloatArray, whole: bool) -> IntArray:
    """Each total's place on the grid. Looking whole ones up is quicker than searching."""
    between = (grid[1:] + grid[:-1]) / 2
    if not whole or grid[-1] - grid[0] > len(totals):
        return between.searchsorted(totals)
    places = between.searchsorted(np.arange(grid[0], grid[-1] + 1))
    return np.asarray(places.take((totals - grid[0]).astype(np.intp)))


def _shares(weights: FloatArray) -> tuple[float, ...]:
    return tuple(map(rounded, (weights / weights.sum()).tolist()))


def _chi_square_95(freedom: int) -> float:
    """Wilson and Hilferty's (1931) approximation. SciPy would take too long to import."""
    spread = 2 / (9 * freedom)
    return freedom * (1 - spread + _Z_ONE_SIDED * math.sqrt(spread)) ** 3
