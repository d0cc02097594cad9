"""Learn "positive if at least M of these N hold", and prove that no list does better.

The problem is that of predictive checklists (Zhang and others, 2021).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.forward import run_columns
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.explain.text import percent, short
from neuronkit.kernels.branch_and_bound import Objective
from neuronkit.kernels.losses import LogLoss
from neuronkit.learn.cards.binning import bin_table
from neuronkit.learn.cards.calibration import answered_counts, with_fitted_risks
from neuronkit.learn.cards.checklist_items import Candidates, Item, binned_items, candidate_items
from neuronkit.learn.cards.checklist_search import ChecklistSearch
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.cards.decision import CardLearner, DecisionRule
from neuronkit.learn.cards.reference import fit_reference, reference_compiling
from neuronkit.learn.registry import Fit, Progress, Recount, is_count, is_size, require_settings

MAX_ITEMS = 30
WORK_LIMIT = 3e9
# A search finds its list early and spends the rest on a proof, which no fold needs.
_FOLD_WORK_SHARE, _LEAST_FOLD_WORK = 1 / 30, 1e8
# The best of many lists dodges some mistakes by luck: about this many times the log of their
# number. A minimum's margin allows for them. See benchmarks/minimums.py.
OPTIMISM = 0.5
_NOT_PROVEN = (
    "The search reached its work limit, so a better checklist may exist. For a proof, allow fewer "
    "items or columns, or raise the limit."
)


class _UnmetError(NeuronkitError):
    """No list meets the minimums."""


@dataclass(frozen=True)
class ChecklistSettings:
    """A step of `work_limit` is about the work of checking one item on 64 rows."""

    max_items: int = 5
    controls: Controls = field(default_factory=Controls)
    decision: DecisionRule = field(default_factory=DecisionRule)
    work_limit: float = WORK_LIMIT

    def __post_init__(self) -> None:
        fits = is_count(self.max_items) and self.max_items <= MAX_ITEMS
        works = is_size(self.work_limit) and self.work_limit >= 1
        rules = {
            "max_items": (fits, f"a whole number from 1 to {MAX_ITEMS}"),
            "work_limit": (works, "a number of steps, such as 1e10"),
        }
        require_settings(self, rules)
        if self.controls.bands:
            raise NeuronkitError(
                f"A checklist has no {setting('bands')}, since an item has one cut. "
                f"Offer it the cuts to choose from with {setting('cuts')}."
            )


@dataclass(frozen=True)
class ChecklistFit(Fit):
    """`cost` is the training errors, by row weight and price. No list is below `lower_bound`.

    Under a minimum sensitivity it is the false positives; under only a minimum specificity, the
    false negatives. `history` has the cost after each improvement. `verdict` is the proof's result.
    """

    cost: float
    lower_bound: float
    optimal: bool
    verdict: str
    candidates: tuple[Item, ...]
    history: tuple[float, ...]

    @property
    def summary(self) -> str:
        return self.verdict

    @property
    def gap(self) -> float:
        """The share of the cost that a better list might save."""
        return 0.0 if self.optimal else 1 - self.lower_bound / max(self.cost, 1e-300)


class ChecklistLearner(CardLearner[ChecklistSettings]):
    name, settings_type = "checklist", ChecklistSettings

    def learn(self, dataset: Dataset, progress: Progress | None = None) -> ChecklistFit:
        # Validation goes on to compare the list with the reference model.
        with reference_compiling():
            return learn_checklist(dataset, self.settings, progress)

    def learn_sample(self, sample: Dataset, recount: Recount, progress: Progress | None) -> Fit:
        fit = self.learn(sample, progress)
        inputs, rows = recount(fit.network.inputs, fit.network.weights)
        scored, network = np.asarray(rows.columns()["total"]), replace(fit.network, inputs=inputs)
        network = _with_risks(network, rows, scored, ~np.isnan(scored), self.decision)
        return replace(fit, network=network, verdict=fit.verdict.replace("training", "sampled"))

    def for_folds(self) -> Self:
        limit = self.settings.work_limit
        lighter = max(limit * _FOLD_WORK_SHARE, _LEAST_FOLD_WORK)
        return self.with_settings(work_limit=min(limit, lighter))

    def by_size(self, n_columns: int) -> tuple[str, dict[int, Self]]:
        sizes = range(max(1, len(self.settings.controls.required)), self.settings.max_items + 1)
        return "items", {size: self.with_settings(max_items=size) for size in sizes}


def learn_checklist(
    dataset: Dataset, settings: ChecklistSettings, progress: Progress | None = None
) -> ChecklistFit:
    dataset = dataset.of_two_classes("a checklist")
    columns = dataset.columns()
    dataset = replace(dataset, data=columns)
    controls = settings.controls.resolved(dataset, settings.max_items)
    dataset = _answerable(dataset, controls.allowed(columns))
    candidates, settings = candidate_items(dataset, controls), replace(settings, controls=controls)
    decision, reference = settings.decision, partial(_reference_scores, dataset, controls)

    def best(
        rule: DecisionRule, notes: Sequence[str], size: int = settings.max_items
    ) -> ChecklistFit:
        fit = _best_list(
            dataset, candidates, replace(settings, decision=rule, max_items=size), progress
        )
        return replace(fit, notes=(*notes, *fit.notes), reference=reference)

    if decision.minimums:
        return _meeting_minimums(dataset, candidates, settings, best)
    fit = best(decision, [])
    caught = run_columns(fit.network, dataset.columns()).fired()
    sensitivity = float(np.average(caught, weights=dataset.row_weights * dataset.answers))
    specificity = float(np.average(~caught, weights=dataset.row_weights * (1 - dataset.answers)))
    rare = decision.for_rare_outcome(dataset, specificity, sensitivity)
    return best(rare[0], [rare[1]]) if rare else fit


def _meeting_minimums(
    dataset: Dataset,
    candidates: Candidates,
    settings: ChecklistSettings,
    best: Callable[[DecisionRule, Sequence[str], int], ChecklistFit],
) -> ChecklistFit:
    """The best list with a margin. A table too small for a long list gets a shorter one."""
    decision = settings.decision

    def optimism(size: int) -> float:
        return OPTIMISM * math.log(math.comb(len(candidates.items), size))

    longest = size = min(settings.max_items, len(candidates.packed.blanks))
    while size > max(1, candidates.packed.required_columns) and not decision.unprovable(dataset):
        if max(decision.raised(dataset, optimism(size)).values()) <= 1:
            break
        size -= 1
    if size < longest:
        # A rule without exception is no luck, so it is kept whole.
        with suppress(_UnmetError):
            return best(replace(decision, min_sensitivity=1, min_specificity=1), [], longest)
    for shorter in range(size, longest):
        note = (
            f"The list was limited to {counted(shorter, 'item')}: with so few rows, a longer one "
            "would meet the minimum by luck, and miss it on new rows."
        )
        with suppress(_UnmetError):
            rule, _ = next(decision.with_margins(dataset, optimism(shorter)))
            return best(rule, [note], shorter)
    *stricter, plain = decision.with_margins(dataset, optimism(longest))
    for rule, notes in stricter:
        with suppress(_UnmetError):
            return best(rule, notes, settings.max_items)
    return best(*plain, settings.max_items)


def _best_list(
    dataset: Dataset, candidates: Candidates, settings: ChecklistSettings, progress: Progress | None
) -> ChecklistFit:
    """The list that is best on the training rows, under the decision rule just as it stands."""
    columns, positive, weights = dataset.columns(), dataset.answers == 1, dataset.row_weights
    prices = _prices(settings.decision, dataset)
    objective = _objective(settings.decision, prices, positive, weights)
    binned = binned_items(dataset, candidates.items, settings.controls)
    search = ChecklistSearch(
        candidates.packed,
        None if settings.decision.has_minimum else binned,
        objective,
        int(settings.max_items),
        int(settings.work_limit),
        progress,
    )
    best = search.run()
    items = [candidates.items[item] for item in best.items]
    network = _network(items, best.threshold, dataset, columns)
    outcome = run_columns(network, columns)
    wrong = (outcome.outputs[:, 0] != positive) | ~outcome.answered
    errors = np.bincount(positive, weights * wrong, 2).astype(np.float64)
    if best.cost >= objective.penalty:
        raise _unmet(settings, errors / dataset.class_weights(), search.finished)

    cost = lower_bound = float(prices @ errors)
    if not search.finished:
        # The search's costs include the tie-break between lists that meet a minimum.
        proven = search.lower_bound - settings.decision.has_minimum * weights.min() / 2
        if not (np.outer(prices, weights) % 1).any():
            proven = float(np.ceil(proven - 1e-6))
        # Rows that look alike get one answer, so one of their classes is wrong.
        unavoidable = np.minimum(prices[0] * binned.false_alarms, prices[1] * binned.misses)
        lower_bound = max(proven, float(unavoidable.sum()))
    optimal = lower_bound >= cost * (1 - 1e-9)
    notes = [] if optimal else [_NOT_PROVEN]
    notes += _doubts(dataset, settings.decision, cost, outcome.answered)
    return ChecklistFit(
        _with_risks(network, dataset, outcome.sums[:, 0], outcome.answered, settings.decision),
        cost,
        min(lower_bound, cost),
        optimal,
        _summary(search, cost, lower_bound, optimal),
        tuple(candidates.items),
        tuple(search.history),
        notes=tuple(notes),
    )


def _with_risks(
    network: Network, rows: Dataset, scored: FloatArray, answered: BoolArray, rule: DecisionRule
) -> Network:
    counts = answered_counts(answered, rows.answers, rows.observations)
    table = with_fitted_risks(network, np.nan_to_num(scored), rows.answers, counts).risks
    assert table is not None
    risks = rule.corrected(np.array(table.risks), rows)
    return replace(network, readout=rule.readout(rows)).with_risks(table.totals, risks)


def _reference_scores(dataset: Dataset, controls: Controls, columns: Columns) -> FloatArray:
    """A checklist has no use for the reference model itself, so it is fitted only when asked."""
    table = bin_table(controls.allowed(dataset.columns()), dataset.observations, controls)
    loss = LogLoss(dataset.answers.astype(np.float64), table.weights)
    return fit_reference(table, loss).model(columns)


def _answerable(dataset: Dataset, columns: Columns) -> Dataset:
    """Without rows that are blank throughout, which no list could get right."""
    given = np.zeros(len(dataset), bool)
    for name in columns:
        given |= ~dataset.unanswered(name)
        if given.all():
            return dataset
    if len(np.unique(dataset.answers[given])) < 2:
        raise NeuronkitError(
            "Every row of one class is blank in all allowed columns, and a blank row gets no "
            "prediction. Fill in the blanks, or allow more columns."
        )
    return dataset.take(np.flatnonzero(given))


def _doubts(
    dataset: Dataset, decision: DecisionRule, cost: float, answered: BoolArray
) -> Iterator[str]:
    constant_costs = _prices(decision, dataset) * dataset.class_weights()
    if not decision.has_minimum and cost >= constant_costs.min():
        yield (
            f'This checklist does no better than always answering "'
            f'{dataset.labels[1 - constant_costs.argmin()]}". If one kind of error matters more, '
            "give costs or a minimum sensitivity."
        )
    if unanswered := int((~answered).sum()):
        yield (
            f"Every column of the checklist is blank in {counted(unanswered, 'training row')}. "
            "Such rows get no prediction, and count as errors."
        )


def _prices(decision: DecisionRule, dataset: Dataset) -> FloatArray:
    """Of a false positive and a false negative. A minimum leaves the other measure to improve."""
    if decision.min_sensitivity is not None:
        return np.array([1.0, 0.0])
    if decision.min_specificity is not None:
        return np.array([0.0, 1.0])
    return np.array([decision.costs[0], decision.costs[1] * decision.odds_factor(dataset)])


def _objective(
    decision: DecisionRule, prices: FloatArray, positive: BoolArray, weights: FloatArray
) -> Objective:
    negatives, positives = float(weights[~positive].sum()), float(weights[positive].sum())
    # Errors without a price only break ties: all of them cost less than one row.
    tie_break = weights.min() / (2 * weights.sum())
    false_alarm_cost, miss_cost = np.where(prices > 0, prices, tie_break).tolist()
    return Objective(
        miss_cost=miss_cost,
        false_alarm_cost=false_alarm_cost,
        most_misses=positives * (1 - (decision.min_sensitivity or 0) + 1e-10),
        most_false_alarms=negatives * (1 - (decision.min_specificity or 0) + 1e-10),
        penalty=2 * (miss_cost * positives + false_alarm_cost * negatives),
    )


def _network(items: list[Item], threshold: int, dataset: Dataset, columns: Columns) -> Network:
    by_column = {item.column: item for item in items}
    used = [name for name in columns if name in by_column]
    inputs = Inputs(
        [dataset.spec(name, columns[name]) for name in used],
        [by_column[name] for name in used],
        dataset.order or tuple(columns),
    )
    sources = np.arange(len(items))
    layer = Layer(
        [dataset.target.name], sources, np.ones((1, len(items))), [threshold], tolerance=0
    )
    return Network(inputs, (layer,), dataset.readout(), "checklist")


def _summary(search: ChecklistSearch, cost: float, lower_bound: float, optimal: bool) -> str:
    candidates = counted(len(search.items.columns), "candidate item")
    if optimal:
        return (
            f"Proven optimal: no checklist of up to {search.max_items} of the {candidates} does "
            "better on the training rows."
        )
    covered = (
        f" No better list uses only the {search.columns_covered} most promising columns."
        if search.columns_covered > search.max_items
        else ""
    )
    return (
        f"Not proven optimal among the {candidates}: its training errors cost {short(cost)}, "
        f"against a lower bound of {short(lower_bound)} (a gap of "
        f"{percent(1 - lower_bound / cost, 0)}).{covered}"
    )


def _unmet(settings: ChecklistSettings, error_rates: FloatArray, proven: bool) -> NeuronkitError:
    wanted = " and ".join(f"{name} {least:g}" for name, least in settings.decision.minimums.items())
    specificity, sensitivity = 1 - error_rates
    return _UnmetError(
        f"No checklist of up to {counted(settings.max_items, 'item')} "
        f"{'has' if proven else 'found within the work limit has'} {wanted}: the nearest has "
        f"sensitivity {sensitivity:.3f} and specificity {specificity:.3f}. Lower a minimum, or "
        "allow more items or columns."
    )
