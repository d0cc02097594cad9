"""Learning a scorecard: a few columns, a few bands each, and whole points."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice
from typing import NamedTuple, Self

import numpy as np

from neuronkit.core.arrays import IntArray, require_finite
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import numbered
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.kernels.bands import Limits
from neuronkit.learn.cards.assembly import Assembly, assemble
from neuronkit.learn.cards.binning import BinnedTable, bin_table
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.cards.decision import DecisionRule
from neuronkit.learn.cards.outcomes import (
    CARD_KINDS,
    CardOutcome,
    Detail,
    Finished,
    OutcomeLearner,
    outcome_type,
)
from neuronkit.learn.cards.reference import Reference, distil
from neuronkit.learn.cards.scaling import Scaling
from neuronkit.learn.cards.scorecard_search import (
    Candidate,
    CardSearch,
    Points,
    search_compiling,
    twin_test,
)
from neuronkit.learn.registry import Fit, Progress, Recount, is_count, require_settings

MAX_POINTS = 100
MAX_COLUMNS = 10
# With no cap on items, a card gets 3 cuts a column up to 20, or 2 a column if that is more.
CUTS_PER_COLUMN, MOST_CUTS = (3, 2), 20
# A band holds this many rows, or a tenth of a small table.
MIN_BAND_ROWS = 10
# The evidence, as a log likelihood, that points need to change direction, and that an inner band
# needs to hold under SLIVER_SHARE of the rows. More gives a plainer card, which misses real bumps.
TURN_COST, SLIVER_COST, SLIVER_SHARE = 1.0, 2.0, 0.06
# The most columns that are compared by size, unless the card may have more.
MOST_SIZES = 8
_STEPS = 100


@dataclass(frozen=True)
class ScorecardSettings:
    """The size of a scorecard, and what the user insists on.

    Attributes
    ----------
    max_columns, max_items, max_points, runners_up
        As for `ScorecardClassifier`.
    controls : Controls
        What the card must do with each column.
    decision : DecisionRule
        How its threshold is chosen.
    """

    max_columns: int | None = MAX_COLUMNS
    max_items: int | None = None
    max_points: int | None = None
    controls: Controls = field(default_factory=Controls)
    decision: DecisionRule = field(default_factory=DecisionRule)
    runners_up: int = 0
    scaling: Scaling = field(default_factory=Scaling)

    def __post_init__(self) -> None:
        cap = "a whole number from 1 up, or None"
        require_settings(
            self,
            {
                "max_columns": (self.max_columns is None or is_count(self.max_columns), cap),
                "max_items": (self.max_items is None or is_count(self.max_items), cap),
                "max_points": (
                    self.max_points is None
                    or (is_count(self.max_points) and self.max_points <= MAX_POINTS),
                    f"a whole number from 1 up, and the limit is {MAX_POINTS}",
                ),
                "runners_up": (
                    self.runners_up == 0 or is_count(self.runners_up),
                    "a whole number from 0 up",
                ),
            },
        )

    @property
    def most_columns(self) -> int | None:
        return min(filter(None, (self.max_columns, self.max_items)), default=None)


class Trial(NamedTuple):
    """A set of columns that the search fitted, and its regularised log loss per row."""

    columns: tuple[str, ...]
    loss: float


@dataclass(frozen=True)
class ScorecardFit(Fit):
    """`log_loss` is the mean over the training rows. `runners_up` use other sets of columns."""

    log_loss: float
    history: tuple[Trial, ...]

    @property
    def summary(self) -> str:
        columns, bands = len(self.network.inputs.columns), len(self.network.inputs)
        return f"The card has {counted(columns, 'column')} in {counted(bands, 'band')}."


class ScorecardLearner(OutcomeLearner[ScorecardSettings]):
    name, targets, settings_type = "scorecard", CARD_KINDS, ScorecardSettings

    def learn(self, dataset: Dataset, progress: Progress | None = None) -> ScorecardFit:
        return learn_scorecard(dataset, self.settings, progress)

    def learn_sample(self, sample: Dataset, recount: Recount, progress: Progress | None) -> Fit:
        return learn_scorecard(sample, self.settings, progress, recount)

    def for_folds(self) -> Self:
        return self.with_settings(runners_up=0)

    def by_size(self, n_columns: int) -> tuple[str, dict[int, Self]]:
        settings = self.settings
        unit = "items" if settings.max_items else "columns"
        largest = settings.max_items or min(n_columns, max(MOST_SIZES, settings.max_columns or 0))
        sizes = range(max(1, len(settings.controls.required)), largest + 1)
        return unit, {size: self.with_settings(**{f"max_{unit}": size}) for size in sizes}


def learn_scorecard(
    examples: Dataset,
    settings: ScorecardSettings | None = None,
    progress: Progress | None = None,
    recount: Recount | None = None,
) -> ScorecardFit:
    """Bin the columns, fit the reference model, and distil it into a card.

    Parameters
    ----------
    examples : Dataset
        Rows of two classes.
    settings : ScorecardSettings, optional
        The card's size and controls.
    progress : callable, optional
        Called with the work done and the most there can be. It may raise, to cancel.
    recount : callable, optional
        If the examples are a sample, what gives all the rows by their total.

    Returns
    -------
    ScorecardFit
        The `network`, with its `log_loss`, `history`, `runners_up`, `reference` and `notes`.

    Examples
    --------
    >>> from neuronkit.data.targets import ClassTarget
    >>> rows = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    >>> learn_scorecard(Dataset(rows, np.array([0, 0, 0, 1]), ClassTarget((0, 1)))).summary
    'The card has 2 columns in 4 bands.'
    """
    settings = settings or ScorecardSettings()
    dataset = _checked(examples)
    columns: Columns = dataset.data
    controls = settings.controls.resolved(dataset, settings.most_columns)
    outcome = outcome_type(dataset.target)(dataset, settings.decision)
    outcome.refuse_two_class_settings(settings.decision, settings.scaling)
    tick = _ticker(progress)
    with search_compiling(lambda: outcome.loss(np.ones(len(dataset)))):
        table = bin_table(controls.allowed(columns), dataset.observations, controls)
        reference = outcome.reference(table, tick)
    search = card_search(table, reference, settings, controls, tick, outcome.detail)

    def finished(card: Assembly, reference: Reference | None) -> Finished:
        if recount is None:
            return outcome.finished(card, reference)
        inputs, rows = recount(card.inputs, np.array(card.weights, np.float64))
        scored = np.asarray(rows.columns()["total"])
        answered, scored = ~np.isnan(scored), np.nan_to_num(scored).round().astype(np.intp)
        card = card._replace(inputs=inputs, scored=scored, answered=answered)
        return replace(outcome, dataset=rows).finished(card, None)

    def finish(points: Points) -> Finished:
        return finished(assemble(dataset, table, points), reference)

    exact = outcome.exact(table, reference, controls, search)
    notes: list[str] = []
    if exact and all(table.names.index(name) in exact[1] for name in controls.required):
        fit = finished(assemble(dataset, *exact), None)
        best = search.best() if settings.runners_up else None
    else:
        best = search.best()
        points, notes = _completed(table, search, search.rounded(best))
        fit = finish(points)
    others = _runners_up(table, search, best, fit.network, finish) if best else ()
    runners_up = tuple(islice(others, settings.runners_up))
    if progress:
        progress(_STEPS, _STEPS)
    rows = float(table.bins.rows[0].sum())
    history = tuple(
        Trial(tuple(table.names[at] for at in sorted(tried)), summed / rows)
        for tried, summed in search.tried.items()
    )
    scaled = partial(
        settings.scaling.applied,
        keep_specificity=list(settings.decision.minimums) == ["specificity"],
    )
    return ScorecardFit(
        scaled(fit.network),
        fit.log_loss,
        history,
        runners_up=tuple(map(scaled, runners_up)),
        notes=(*notes, *fit.notes),
        reference=outcome.smooth(reference),
    )


def _checked(dataset: Dataset) -> Dataset:
    """The dataset by column, without the rows of no weight."""
    if dataset.weights is not None and not dataset.weights.all():
        dataset = dataset.take(np.flatnonzero(dataset.weights))
    if isinstance(dataset.data, np.ndarray):
        # Binning widens one column at a time, so a float32 matrix is never copied whole.
        require_finite(dataset.data, allow_nan=True)
        columns: Columns = dict(zip(numbered(dataset.data.shape[1]), dataset.data.T, strict=True))
    else:
        columns = dataset.columns()
    order = dataset.order or tuple(columns)
    return replace(dataset, data=columns, order=order)


def _ticker(progress: Progress | None) -> Callable[[], None]:
    """The number of steps is not known ahead, so the count slows as it nears the end."""
    steps = count()

    def tick() -> None:
        if progress:
            progress(int((_STEPS - 1) * (1 - 0.97 ** next(steps))), _STEPS)

    return tick


def card_search(
    table: BinnedTable,
    reference: Reference,
    settings: ScorecardSettings,
    controls: Controls,
    tick: Callable[[], None],
    detail: Detail = CardOutcome.detail,
) -> CardSearch:
    """The search for the card that is nearest the reference model, whatever its loss."""
    loss, cut_cost, entry_costs = distil(table, reference, detail.cut_cost_factor)
    bins = table.bins._replace(entry_costs=entry_costs)
    room = int(settings.most_columns or len(table.names))
    few, many = CUTS_PER_COLUMN
    few += detail.extra_cuts_per_column
    cuts = settings.max_items or min(few * room, max(MOST_CUTS, many * room))
    # The search counts a fixed column as one cut, so its others come off the budget here.
    cuts = max(len(controls.required), cuts - int((bins.counts[bins.fixed] - 2).clip(min=0).sum()))
    rows = float(bins.rows[0].sum())
    limits = Limits(
        max_cuts=int(min(cuts, detail.most_column_cuts * len(table.names))),
        cut_cost=cut_cost,
        min_rows=float(min(MIN_BAND_ROWS, rows / 10)),
        max_points=int(settings.max_points or detail.max_points),
        point=0.0,
        turn_cost=TURN_COST * max(1.0, 5 * cut_cost),
        sliver_rows=SLIVER_SHARE * rows,
        sliver_cost=SLIVER_COST * max(1.0, cut_cost),
    )
    required = np.array([name in controls.required for name in table.names])
    twins, sizes = twin_test(bins, table.weights), detail.point_sizes
    return CardSearch(
        bins, loss, limits, room, required, twins, tick, detail.most_column_cuts, sizes
    )


def _completed(table: BinnedTable, search: CardSearch, card: Candidate) -> tuple[Points, list[str]]:
    """The card's points, completed for each required column that earned none, and notes."""
    points, notes = search.points(card), []
    for column in np.flatnonzero(search.required).tolist():
        if column not in points and table.bins.fixed[column]:
            points[column] = np.zeros(table.bins.counts[column] + 1, np.int64)
            notes.append(f'"{table.names[column]}" earns no points here, in any of its bands.')
        elif column not in points:
            if (token := search.token_point(card, column)) is None:
                raise NeuronkitError(
                    f'"{table.names[column]}" is required, but no cut of it has rows on both sides.'
                )
            points[column] = token
            notes.append(
                f'"{table.names[column]}" is required but earns no points here, so it was given 1.'
            )
    if not points:
        flat: IntArray = np.zeros(table.bins.counts[0] + 1, np.int64)
        return {0: flat}, ["No column tells the rows apart, so they all get the same total."]
    return points, notes


def _runners_up(
    table: BinnedTable,
    search: CardSearch,
    best: Candidate,
    winner: Network,
    finish: Callable[[Points], Finished],
) -> Iterator[Network]:
    """Cards of the best sets of columns met while swapping out one or two of the best's."""
    for column in best.columns:
        if not search.required[column]:
            swapped = search.swapped(best, column)
            for second in swapped.columns:
                if not search.required[second]:
                    search.swapped(swapped, second)
    shown = {frozenset(winner.inputs.specs)}
    for columns in filter(None, sorted(search.tried, key=search.tried.__getitem__)):
        card = search.rounded(search.fitted(sorted(columns)), refill=False)
        points, _ = _completed(table, search, card)
        names = frozenset(table.names[column] for column in points)
        if names in shown:
            continue
        shown.add(names)
        try:
            yield finish(points).network
        except NeuronkitError:  # This card cannot meet both minimums of the decision rule.
            continue
