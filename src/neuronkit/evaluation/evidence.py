"""The evidence that `fit` and `evaluate` share, gathered batch by batch, and its tables."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import pairwise
from typing import Any, Self

import msgspec
import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories, Column
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import category_key, number_text
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.data.preparing import Roles, labelled_rows
from neuronkit.data.targets import Target
from neuronkit.evaluation import sections
from neuronkit.evaluation.metrics import Estimate
from neuronkit.evaluation.population import Blanks, Census, blanks_section
from neuronkit.evaluation.predictions import Predictions, Tally
from neuronkit.evaluation.results import (
    Results,
    direction,
    predictions_of,
    results_of,
    results_type,
)
from neuronkit.evaluation.splits import as_numbers
from neuronkit.evaluation.totals import (
    Observed,
    RiskGroup,
    Shown,
    by_total,
    on_scale_of,
    risk_groups,
)
from neuronkit.explain.text import Section, percent, rounded, short
from neuronkit.tables.cells import in_order, read_categories
from neuronkit.tables.lookalikes import cased_symbols
from neuronkit.tables.table import Table

MOST_SUBGROUPS = 50
# A column of numbers with more values than this is cut at its quartiles.
_MOST_NUMBERED_SUBGROUPS = 12
# Past this many different numbers, quartiles are found from their leading digits.
_MOST_COUNTED_NUMBERS = 1 << 17
# Smaller subgroups are pooled: their figures would say little, and could tell of one person.
LEAST_SUBGROUP_ROWS = 10
_BLANK, _POOLED = "(blank)", "(small groups)"
# The room that each of the many tallies of lines and subgroups gets, beside that of the whole.
_SMALL_TALLY = 0.05
# More mixes of lines in one tally make fewer tallies, each of which condenses less.
_MOST_MIXES = 400


@dataclass(frozen=True)
class LineEvidence:
    """A line of a card, and the rows that meet it.

    Attributes
    ----------
    rows, share : those rows, and their share of all the weight.
    rate : the share of them that are positive, or the mean of a number. None without rows.
    events, weight_of_evidence, information_value : for two classes. A column's information
        value is the sum of its lines'.
    """

    column: str
    condition: str
    points: float
    rows: int
    share: float
    rate: Estimate | None
    events: int | None = None
    weight_of_evidence: float | None = None
    information_value: float | None = None

    def cells(self, shown: Shown) -> dict[str, str]:
        cells = {"answer": self.condition, "points": short(self.points), "rows": f"{self.rows:,}"}
        cells["share"] = percent(self.share, 0)
        if self.events is not None:
            cells["events"] = f"{self.events:,}"
        if self.rate:
            cells["observed"] = shown(self.rate.value)
            cells["95% interval"] = sections.interval_text(self.rate, shown)
        if self.weight_of_evidence is not None:
            cells |= {
                "WoE": f"{self.weight_of_evidence:z.3f}",
                "IV": f"{self.information_value:.3f}",
            }
        return cells


@dataclass(frozen=True, kw_only=True, repr=False)
class Evidence:
    """What `FitResult` and `Evaluation` both hold.

    Attributes
    ----------
    totals, risk_groups : tuple
        What happened at each of a card's totals, and with those pooled into a few groups.
    cutoffs : tuple
        The error rates that each total of a card would give as the threshold.
    lines : tuple
        What happened on each line of a card: its `rows`, `rate` and `weight_of_evidence`.
    blanks, counted_rows : dict, int
        Each column's blanks, and the rows that they and `lines` were counted in.
    subgroups : dict
        The results in each subgroup, by column and then by value.
    """

    totals: tuple[Observed, ...] = ()
    risk_groups: tuple[RiskGroup, ...] = ()
    cutoffs: tuple[Any, ...] = ()
    lines: tuple[LineEvidence, ...] = ()
    blanks: dict[str, Blanks] = field(default_factory=dict)
    counted_rows: int = 0
    subgroups: dict[str, dict[str, Results]] = field(default_factory=dict)

    def totals_section(self, heading: str, like: Results) -> list[Section]:
        cells = [one.cells(like.shown, like.foretold) for one in self.totals]
        return _outcomes(heading, cells, like)

    def groups_section(self, heading: str, like: Results) -> list[Section]:
        cells = [one.cells(like.shown, like.foretold) for one in self.risk_groups]
        return _outcomes(heading, cells, like)

    def curves_section(self) -> list[Section]:
        cells = [{"total": one.span, **one.curve.cells()} for one in self.risk_groups if one.curve]
        return sections.records("Free of the event at each time (and rows at risk)", cells)

    def cutoffs_section(self, heading: str) -> list[Section]:
        """The totals run from the safest, so on a lender's scale they fall."""
        falling = any(one.total > after.total for one, after in pairwise(self.cutoffs))
        named = {"total": "total up to" if falling else "total from"}
        cells = [{named.get(k, k): v for k, v in one.cells().items()} for one in self.cutoffs]
        return sections.records(heading, cells)

    def lines_section(self, heading: str, like: Results) -> list[Section]:
        before = [None, *(line.column for line in self.lines)]
        cells = [
            {"column": "" if line.column == last else line.column, **line.cells(like.shown)}
            for line, last in zip(self.lines, before, strict=False)
        ]
        return _outcomes(heading, cells, like)

    def blanks_section(self) -> list[Section]:
        return blanks_section(self.blanks, self.counted_rows) if self.blanks else []

    def subgroup_sections(self) -> list[Section]:
        return [one for pair in self.subgroups.items() for one in sections.subgroups(*pair)]

    def _builtins(self, *names: str) -> dict[str, Any]:
        """These fields and those of `Evidence`, for JSON."""
        names = (*names, *(one.name for one in fields(Evidence)))
        return {name: msgspec.to_builtins(getattr(self, name), str_keys=True) for name in names}


class Collector:
    """Measures a model on one batch after another, in memory that does not grow."""

    def __init__(self, network: Network, target: Target) -> None:
        self.census, self._network, self._target = Census(network), network, target
        self._all = Tally()
        # With classes there are few kinds of row, so several columns' lines can share a tally.
        self._sizes = [len(one.lines) for one in self.census.partitions]
        self._bundles: list[list[int]] = []
        mixes = math.inf
        for at, size in enumerate(self._sizes):
            if (mixes := mixes * size) > (_MOST_MIXES if target.labels else 0):
                self._bundles.append([])
                mixes = size
            self._bundles[-1].append(at)
        self._lines = [Tally(_SMALL_TALLY) for _ in self._bundles]

    def add(self, dataset: Dataset) -> Predictions:
        found = predictions_of(self._network, dataset)
        self._all.add(found)
        everyone, places = np.ones(len(found), bool), self.census.add(dataset)
        for tally, bundle in zip(self._lines, self._bundles, strict=True):
            mixes = np.zeros(len(found), np.int32)
            for at in bundle:
                mixes = mixes * self._sizes[at] + places[at]
            tally.add(replace(found, answered=everyone, scores=mixes, decided=None, values={}))
        return found

    def predictions(self) -> Predictions:
        return self._all.total()

    def evidence(
        self, network: Network, found: Predictions, held_out: Predictions | None = None
    ) -> dict[str, Any]:
        """The fields of `Evidence` but the subgroups. `network` has the measured one's points.

        Risk groups and cut-offs are of the `held_out` rows, if there are any.
        """
        counted = {"blanks": self.census.blanks(), "counted_rows": self.census.rows}
        if network.card is None:
            return counted
        kind, found = results_type(self._target), found.usable().compact()
        totals, shares = _population(network, found)
        judged = found
        if held_out is not None:
            judged = on_scale_of(network, totals, held_out.usable(), kind).compact()
        return counted | {
            "totals": by_total(network, found, kind),
            "risk_groups": risk_groups(network, totals, shares, judged, kind),
            "cutoffs": kind.cutoffs(judged, direction(network)),
            "lines": self._line_evidence(kind),
        }

    def _places(self) -> Iterator[tuple[Predictions, IntArray]]:
        """For each partition, its tally's entries and the line that each is on."""
        for tally, bundle in zip(self._lines, self._bundles, strict=True):
            found = tally.total().usable().compact()
            for places in np.unravel_index(found.scores, [self._sizes[at] for at in bundle]):
                yield found, places

    def _line_evidence(self, kind: type[Results]) -> tuple[LineEvidence, ...]:
        evidence = []
        for partition, (found, places) in zip(self.census.partitions, self._places(), strict=True):
            parts = [found[places == place] for place in range(len(partition.lines))]
            evidence += [
                LineEvidence(
                    partition.item.name,
                    line[0],
                    line[1],
                    part.sample.n_rows,
                    float(part.sample.weights.sum() / found.sample.weights.sum()),
                    kind.observed(part) if len(part) else None,
                    **figures,
                )
                for line, part, figures in zip(
                    partition.lines, parts, kind.line_figures(parts), strict=True
                )
            ]
        return tuple(evidence)


class Subgroups:
    """Predictions sorted by the values of some columns, batch after batch.

    If the rows come in more than one batch, give the `bands` that `Quartiles` finds in them all.
    """

    def __init__(self, bands: Mapping[str, dict[str, float]] | None = None) -> None:
        self._tallies: dict[str, dict[str, Tally]] = {}
        self._bands = dict(bands or {})

    def add(self, tags: Mapping[str, Column], found: Predictions) -> None:
        """A column that has bands may come as numbers."""
        for name, tag in tags.items() if len(found) else ():
            tallies = self._tallies.setdefault(name, {})
            column = self._banded(name, tag, found.sample.cases)
            for code in np.unique(column.codes).tolist():
                value = _BLANK if code < 0 else column.names[code]
                # Batches may spell one category in different ways.
                if value not in tallies:
                    cased = cased_symbols(name, [*tallies, *column.names])
                    spellings = {category_key(one, cased): one for one in tallies}
                    value = spellings.get(category_key(value, cased), value)
                tallies.setdefault(value, Tally(_SMALL_TALLY)).add(found[column.codes == code])
                _require_few(name, len(tallies.keys() - {_BLANK}))

    def results(
        self, target: Target, changed: Callable[[Predictions], Predictions] = lambda found: found
    ) -> dict[str, dict[str, Results]]:
        by_column = {}
        for name, tallies in self._tallies.items():
            order = [*(self._bands[name] or in_order(set(tallies) - {_BLANK})), _BLANK]
            parts = {value: changed(tallies[value].total()) for value in order if value in tallies}
            if small := [value for value, part in parts.items() if _is_small(part)]:
                parts[_POOLED] = Predictions.joined([parts.pop(value) for value in small])
            by_column[name] = {
                value: results_of(part, target)
                for value, part in parts.items()
                if not _is_small(part)
            }
        return by_column

    def _banded(self, name: str, column: Column, cases: FloatArray) -> Categories:
        if name not in self._bands:
            self._bands[name] = Quartiles().add(column, cases).bands()
        if not (bands := self._bands[name]) or (numbers := _row_numbers(column)) is None:
            assert isinstance(column, Categories)
            return column
        places = np.searchsorted(list(bands.values()), numbers, "right") - 1
        return Categories(np.where(np.isnan(numbers), -1, places), tuple(bands))


class Quartiles:
    """Counts a column's numbers, batch after batch, to cut it into subgroups."""

    def __init__(self) -> None:
        self._numbers: FloatArray = np.zeros(0)
        self._cases: FloatArray = np.zeros(0)
        self._has_text, self._dropped_bits = False, 0

    def add(self, column: Column, cases: FloatArray) -> Self:
        if (numbers := _row_numbers(column)) is None:
            self._has_text = True
            return self
        given = ~np.isnan(numbers)
        cases = np.append(self._cases, cases[given])
        bits = np.append(self._numbers, numbers[given]).view(np.int64)
        # Dropping digits, unlike pooling neighbours, ends the same in any order of the rows.
        while True:
            coarse = (bits >> self._dropped_bits << self._dropped_bits).view(np.float64)
            self._numbers, places = np.unique(coarse, return_inverse=True)
            if len(self._numbers) <= _MOST_COUNTED_NUMBERS:
                break
            self._dropped_bits += 4
        self._cases = np.bincount(places, cases).astype(np.float64)
        return self

    def bands(self) -> dict[str, float]:
        """Each band's name and lower end, for a column of many numbers. Else nothing."""
        if self._has_text or len(self._numbers) <= _MOST_NUMBERED_SUBGROUPS:
            return {}
        shares = [0.25, 0.5, 0.75]
        return _bands_near(
            np.quantile(self._numbers, shares, method="inverted_cdf", weights=self._cases)
        )


def read_tags(
    table: Table, target: Target, roles: Roles, names: str | Sequence[str]
) -> dict[str, Categories]:
    """Columns to sort the rows by, for the same rows as the table's `Dataset`."""
    found = list(map(table.find, [names] if isinstance(names, str) else names))
    labelled = labelled_rows(table, target, roles.row_weight)[0] if found else table
    return {name: read_categories(labelled, name) for name in found}


def read_quantities(table: Table, name: str) -> Column:
    """A column's numbers, if it has no text. Reading many as categories would take far longer."""
    if table.marks == {","} or table.blanks_of(name):
        return read_categories(table, name)
    numbers = np.array(table.cells(name).plain_numbers("."))
    odd = ~np.isfinite(numbers)
    rest = read_categories(table.only(name).take(odd), name)
    if (others := _row_numbers(rest)) is None:
        return read_categories(table, name)
    numbers[odd] = others
    return numbers


def require_subgroups(tags: Mapping[str, Categories], dataset: Dataset) -> None:
    """Refuse, before any learning, what `Subgroups` would refuse after it."""
    for name, column in tags.items():
        bands = Quartiles().add(column, dataset.row_weights).bands()
        _require_few(name, len(bands or column.names))


def _outcomes(heading: str, cells: Sequence[Mapping[str, str]], like: Results) -> list[Section]:
    """A table of what was observed, which says by when."""
    named = {"observed": f"observed {like.when}".strip()}
    return sections.records(heading, [{named.get(k, k): v for k, v in c.items()} for c in cells])


def _row_numbers(column: Column) -> FloatArray | None:
    if not isinstance(column, Categories):
        return column
    numbers = as_numbers(column)
    return None if numbers is None else np.append(numbers, np.nan)[column.codes]


def _bands_near(quartiles: FloatArray) -> dict[str, float]:
    # The roundest numbers that are near enough.
    near = np.ptp(quartiles) / 10
    if quartiles[0] < 0 < quartiles[-1]:
        quartiles = np.where(abs(quartiles) <= near, 0.0, quartiles)
    cuts = sorted(
        {
            next(one for digits in range(1, 18) if abs((one := rounded(cut, digits)) - cut) <= near)
            for cut in quartiles.tolist()
        }
    )
    texts = list(map(number_text, cuts))
    middle = (f"{low} to under {high}" for low, high in pairwise(texts))
    names = [f"under {texts[0]}", *middle, f"{texts[-1]} or more"]
    return dict(zip(names, [-np.inf, *cuts], strict=True))


def _require_few(name: str, count: int) -> None:
    if count > MOST_SUBGROUPS:
        raise NeuronkitError(
            f'"{name}" has over {MOST_SUBGROUPS} different values, too many for {setting("by")}. '
            "Make a column with broader groups."
        )


def _is_small(found: Predictions) -> bool:
    return found.usable().sample.n_rows < LEAST_SUBGROUP_ROWS


def _population(card: Network, found: Predictions) -> tuple[FloatArray, FloatArray]:
    """Totals and their shares: those of training if they still hold, so that groups stay put."""
    if (training := card.readout.training) and training.fitted_to == card.fingerprint():
        return np.array(training.totals), np.array(training.total_shares)
    totals, places = np.unique(found.scores * direction(card) + 0.0, return_inverse=True)
    return totals, np.bincount(places, found.sample.weights).astype(np.float64)
