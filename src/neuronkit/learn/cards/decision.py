"""From a two-class card's totals to its decision: costs, minimums, prevalence, and luck."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.forward import run_columns
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.core.readout import Readout
from neuronkit.data.dataset import Dataset, every_mix
from neuronkit.data.targets import TargetKind
from neuronkit.explain.text import chance_text, percent
from neuronkit.learn.registry import Learner, is_size, require_settings

# The standard errors by which a minimum is raised on the training rows. More meets it on new rows
# more often, and gives up more of the other measure. See benchmarks/minimums.py.
MARGIN = 1.5
# With no costs given, a threshold that catches less of the rarer class than this is no use.
LEAST_USEFUL_SENSITIVITY = 0.25
# A fit to this many rows or fewer is tested against shuffled answers, if it has at most one error
# in eight. More shuffles give a finer p-value, and each is a whole fit.
LUCK_ROWS, SHUFFLES, ENOUGH_MATCHES = 24, 40, 8

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class DecisionRule:
    """How a card's threshold is chosen.

    Attributes
    ----------
    false_positive_cost, false_negative_cost : float, optional
        The price of each mistake; one that is not given is 1. With neither, and no minimum, they
        are equal, unless one class is so rare that the base rate must set the threshold.
    min_sensitivity, min_specificity : float, optional
        The share of new positive rows to catch, or of new negative rows to clear.
    prevalence : float, optional
        The positive class's share of the population, if the table has another.

    Examples
    --------
    >>> DecisionRule(false_negative_cost=4).costs
    (1.0, 4)
    """

    false_positive_cost: float | None = None
    false_negative_cost: float | None = None
    min_sensitivity: float | None = None
    min_specificity: float | None = None
    prevalence: float | None = None

    def __post_init__(self) -> None:
        rules = {}
        for name in ("false_positive_cost", "false_negative_cost"):
            cost = getattr(self, name)
            rules[name] = (cost is None or (is_size(cost) and cost > 0), "a number above 0")
        for name in ("min_sensitivity", "min_specificity"):
            share = getattr(self, name)
            valid = share is None or (is_size(share) and share <= 1)
            rules[name] = (valid, "a share from 0 to 1, such as 0.8")
        valid = self.prevalence is None or (is_size(self.prevalence, 1) and self.prevalence > 0)
        rules["prevalence"] = (valid, "a share between 0 and 1, such as 0.02")
        require_settings(self, rules)
        if self.has_minimum and self.costs[0] != self.costs[1]:
            raise NeuronkitError(
                "Costs and a minimum sensitivity or specificity each set the threshold. Give one."
            )

    @property
    def costs(self) -> tuple[float, float]:
        """Of a false positive and of a false negative."""
        return self.false_positive_cost or 1.0, self.false_negative_cost or 1.0

    @property
    def minimums(self) -> dict[str, float]:
        wanted = {"sensitivity": self.min_sensitivity, "specificity": self.min_specificity}
        return {measure: least for measure, least in wanted.items() if least}

    @property
    def has_minimum(self) -> bool:
        return self.min_sensitivity is not None or self.min_specificity is not None

    # Prevalence

    def base_rate(self, dataset: Dataset) -> float:
        negatives, positives = dataset.class_weights()
        return self.prevalence or float(positives / (negatives + positives))

    def odds_factor(self, dataset: Dataset) -> float:
        """The population's odds over the table's: the prior correction (King and Zeng, 2001)."""
        if self.prevalence is None:
            return 1.0
        negatives, positives = dataset.class_weights()
        return float(self.prevalence / (1 - self.prevalence) * negatives / positives)

    def corrected(self, risks: FloatArray, dataset: Dataset) -> FloatArray:
        """The population's risks, from the table's."""
        if self.prevalence is None:
            return risks
        scaled = risks * self.odds_factor(dataset)
        return scaled / (scaled + 1 - risks)

    def readout(self, dataset: Dataset) -> Readout:
        """With the population's shares of the classes."""
        shares = dataset.class_weights() * [1, self.odds_factor(dataset)]
        return dataset.target.readout(shares)

    # The rule that the training rows are held to

    def for_rare_outcome(
        self, dataset: Dataset, specificity: float, sensitivity: float
    ) -> tuple[Self, str] | None:
        """The rule to use instead, and why, if the default one all but misses the rarer class."""
        chosen = self.has_minimum or self.false_positive_cost or self.false_negative_cost
        rate = self.base_rate(dataset)
        rarer = int(rate < 0.5)
        caught = sensitivity if rarer else specificity
        if chosen or caught >= LEAST_USEFUL_SENSITIVITY or rate == 0.5:
            return None
        side, cost, least = (
            ("above", "false_negative_cost", "min_sensitivity")
            if rarer
            else ("below", "false_positive_cost", "min_specificity")
        )
        note = (
            f"Waiting for a risk {side} 50% would catch {percent(caught, 0)} of the "
            f'"{dataset.labels[rarer]}" rows, so the threshold is where the risk passes the base '
            f"rate of {chance_text(rate)}. To choose it yourself, set {setting(cost)} or "
            f"{setting(least)}."
        )
        return replace(self, false_positive_cost=rate, false_negative_cost=1 - rate), note

    def raised(self, dataset: Dataset, optimism: float = 0.0) -> dict[str, float]:
        """The training results that should meet each minimum on new rows. They may exceed 1.

        Each is raised by `MARGIN` standard errors, as in Wilson's (1927) score test, and by the
        `optimism`: the number of mistakes that the search is likely to have dodged by luck.
        """
        cases = _class_sizes(dataset)
        return {
            measure: least
            + MARGIN * math.sqrt(least * (1 - least) / cases[measure])
            + optimism / cases[measure]
            for measure, least in self.minimums.items()
        }

    def unprovable(self, dataset: Dataset) -> list[str]:
        """The minimums that, one time in five, a worse card would pass without a single mistake."""
        cases = _class_sizes(dataset)
        return [name for name, least in self.minimums.items() if least ** cases[name] > 0.2]

    def with_margins(
        self, dataset: Dataset, optimism: float = 0.0
    ) -> Iterator[tuple[Self, list[str]]]:
        """Rules to try in turn, with notes: with the whole margin, with half of it, and none."""
        raised = self.raised(dataset, optimism)
        for share in (1, 0.5, 0) if raised else (1,):
            minimums: dict[str, Any] = {
                f"min_{measure}": least + share * (min(raised[measure], 1) - least)
                for measure, least in self.minimums.items()
            }
            doubts = dict.fromkeys(raised if share < 1 else (), "no card meets it with a margin")
            for measure in self.unprovable(dataset):
                label = dataset.labels[measure == "sensitivity"]
                doubts[measure] = f'there are too few "{label}" rows to show it'
            notes = [
                f"{setting(f'min_{measure}')} is met on the training rows, but may well be missed "
                f"on new ones: {why}."
                for measure, why in doubts.items()
            ]
            yield replace(self, **minimums), notes

    def choose(
        self,
        dataset: Dataset,
        totals: FloatArray,
        risks: FloatArray,
        positives: FloatArray,
        negatives: FloatArray,
    ) -> tuple[float, list[str]]:
        """The `threshold` for new rows, with margins or the base rate as needed, and notes."""
        *stricter, plain = self.with_margins(dataset)
        for rule, notes in stricter:
            with suppress(NeuronkitError):  # No threshold meets both minimums with these margins.
                return rule.threshold(totals, risks, positives, negatives), notes
        threshold = self.threshold(totals, risks, positives, negatives)
        flagged = totals >= threshold
        rare = self.for_rare_outcome(
            dataset, negatives @ ~flagged / negatives.sum(), positives @ flagged / positives.sum()
        )
        if rare and risks[0] < risks[-1]:
            threshold = rare[0].threshold(totals, risks, positives, negatives)
            return float(np.clip(threshold, totals[1], totals[-1])), [rare[1]]
        return threshold, plain[1]

    def threshold(
        self, totals: FloatArray, risks: FloatArray, positives: FloatArray, negatives: FloatArray
    ) -> float:
        """Pick from rising totals, given each one's risk and training rows.

        One more than the last total means that the card never says "positive".
        """
        if self.has_minimum:
            chosen = self._meeting_minimum(positives, negatives)
        else:
            false_alarm, miss = self.costs
            chosen = int(np.count_nonzero(risks * miss <= (1 - risks) * false_alarm * (1 + 1e-9)))
        return float(totals[chosen] if chosen < len(totals) else totals[-1] + 1)

    def _meeting_minimum(self, positives: FloatArray, negatives: FloatArray) -> int:
        """Meet the minimum, and do as well as possible on the other measure."""
        missed, cleared = np.append(0, positives.cumsum()), np.append(0, negatives.cumsum())
        sensitivity, specificity = 1 - missed / missed[-1], cleared / cleared[-1]
        sensitive = sensitivity >= (self.min_sensitivity or 0) - 1e-12
        allowed = np.flatnonzero(sensitive & (specificity >= (self.min_specificity or 0) - 1e-12))
        if not len(allowed):
            raise NeuronkitError(
                f"No threshold gives both sensitivity {self.min_sensitivity:g} and specificity "
                f"{self.min_specificity:g}: at that sensitivity, the best specificity is "
                f"{specificity[sensitive].max():.3f}. Lower one of them, or allow a larger card."
            )
        if self.min_sensitivity is None:
            return int(max(allowed, key=lambda at: (sensitivity[at], specificity[at])))
        return int(max(allowed, key=lambda at: (specificity[at], sensitivity[at])))


class CardLearner(Learner[Settings]):
    """What the learners of two-class cards share. Their settings have a `decision`."""

    targets: ClassVar[tuple[TargetKind, ...]] = ("binary",)
    samples = selects_columns = True

    @property
    def decision(self) -> DecisionRule:
        settings: Any = self.settings
        decision: DecisionRule = settings.decision
        return decision

    @property
    def minimums(self) -> Mapping[str, float]:
        return self.decision.minimums

    def in_population(self, dataset: Dataset) -> Dataset:
        if self.decision.prevalence is None:
            return dataset
        factors, rows = np.array([1, self.decision.odds_factor(dataset)]), dataset.class_weights()
        return replace(dataset, class_factors=factors * rows.sum() / (factors @ rows))

    def cautions(self, dataset: Dataset, network: Network) -> tuple[str, ...]:
        """A sequential permutation test (Besag and Clifford, 1991) of a tiny table's good fit."""
        weights = dataset.observations
        rows = np.arange(len(dataset))
        if dataset.weighting == "counts" and weights is not None:
            rows = rows.repeat(weights.clip(max=LUCK_ROWS + 1).astype(int))
        if len(rows) > LUCK_ROWS or network.readout.positive is None or every_mix(dataset, 3):
            return ()
        dataset = dataset.take(rows)
        dataset = replace(dataset, weights=None) if dataset.weighting == "counts" else dataset
        errors, lines = _errors_and_lines(network, dataset)
        if 8 * errors > len(rows) or errors >= np.bincount(dataset.answers).min():
            return ()
        learner, random = self.for_folds(), np.random.default_rng(0)
        shuffles = matches = 0
        while shuffles < SHUFFLES and matches < ENOUGH_MATCHES:
            shuffled = replace(dataset, answers=random.permutation(dataset.answers))
            shuffles += 1
            with suppress(NeuronkitError):  # No card meets the minimums, so it is no match.
                rival = learner.learn(shuffled).network
                matches += _errors_and_lines(rival, shuffled) <= (errors, lines)
        if not matches:
            return ()
        return (
            f"With only {counted(len(rows), 'row')}, so good a fit comes by luck about "
            f"{percent(matches / shuffles, 0)} of the time: {matches} of {shuffles} shuffles of "
            "the answers were fitted as well. Test the card on more rows.",
        )


def _class_sizes(dataset: Dataset) -> dict[str, float]:
    """The cases that each measure counts; under sampling weights, Kish's effective numbers."""
    sizes = dataset.class_weights()
    if dataset.weights is not None and dataset.weighting == "sampling":
        squares = (dataset.weights / sizes[dataset.answers]) ** 2
        if dataset.squares is not None:
            squares = dataset.squares / sizes[dataset.answers] ** 2
        sizes = 1 / np.bincount(dataset.answers, squares)
    return {"specificity": float(sizes[0]), "sensitivity": float(sizes[1])}


def _errors_and_lines(network: Network, dataset: Dataset) -> tuple[int, int]:
    """How well a card fits. Of two with as many errors, the one with fewer lines is better."""
    assert network.card is not None
    fired = run_columns(network, dataset.columns()).fired()
    wrong = (fired if network.card.direction > 0 else ~fired) != dataset.answers
    return int(np.count_nonzero(wrong & (dataset.row_weights > 0))), len(network.inputs)
