"""How well a model did, whatever it predicts. Results are plain data and hold no row.

Each kind of target has one subclass of `Results`, named in `_KINDS`. Folds, subgroups, pairing,
risk groups and every display work through its methods, and never ask which kind they hold.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import run_columns
from neuronkit.core.network import Network
from neuronkit.core.outputs import Outcome
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import Target, TargetKind
from neuronkit.evaluation.metrics import Z_95, Estimate, Influenced, Sample, normal_interval
from neuronkit.evaluation.predictions import Predictions
from neuronkit.explain.text import Section

_KINDS: dict[TargetKind, str] = {
    "binary": "classes:TwoClassResults",
    "multiclass": "classes:ClassResults",
    "ordered": "grades:GradeResults",
    "number": "quantities:NumberResults",
    "survival": "survival:SurvivalResults",
}
NO_BETTER_THAN_CHANCE = (
    "This model is no better than chance: on held-out rows, guessing could have done as well. "
    "Do not use it."
)


class Measure(NamedTuple):
    """One figure in words.

    A `brief` one is in the short output of `fit`. Those with the same `panel` make one table of
    subgroups, and one with none is in no such table.
    """

    name: str
    value: str
    interval: str = ""
    gloss: str = ""
    brief: bool = True
    panel: str = ""


@dataclass(frozen=True)
class Results(ABC):
    """What every kind of results has.

    A kind sets `headline`, the figure that two models are compared by; `foretold` and `groups`,
    the headings over a card's expected outcome and its pooled totals; `charts`, the report's
    template whose `figures` macro draws it; and `methods`, its measures and their sources.
    `compares_totals` says that a card's headline needs only its totals, and not its table.
    `brief_groups` puts the pooled totals in the short output of `fit`.

    Attributes
    ----------
    rows, unanswered : int
        The rows that were measured, and those too blank to predict.
    """

    rows: int
    unanswered: int
    headline: ClassVar[str]
    foretold: ClassVar[str] = "estimate"
    groups: ClassVar[str] = "Risk groups"
    compares_totals: ClassVar[bool] = True
    brief_groups: ClassVar[bool] = True
    charts: ClassVar[str] = ""
    methods: ClassVar[str]

    # Measuring. Except in `predict`, every entry has an answer and some weight.

    @staticmethod
    @abstractmethod
    def predict(network: Network, outcome: Outcome, truth: NDArray[Any]) -> dict[str, Any]:
        """The `scores` of `Predictions`, and any `decided` and `values`."""

    @classmethod
    @abstractmethod
    def of(cls, found: Predictions, target: Target, unanswered: int) -> Self: ...

    @staticmethod
    def compared(found: Predictions) -> NDArray[Any]:
        """The one number for each row that `headline_of` needs."""
        return found.scores

    @staticmethod
    def compared_smooth(scores: FloatArray, truth: NDArray[Any]) -> NDArray[Any]:
        """As `compared`, from the scores of a card's smooth model."""
        return scores

    @staticmethod
    @abstractmethod
    def headline_of(found: Predictions, compared: NDArray[Any]) -> Influenced | None:
        """The `headline` figure, where more is better. None if these rows do not define it."""

    @staticmethod
    @abstractmethod
    def observed(found: Predictions) -> Estimate:
        """What happened to these rows, on the scale of their expected outcome."""

    @staticmethod
    def cutoffs(found: Predictions, direction: int) -> tuple[Any, ...]:
        """What each total would do as a card's threshold. Each record has `cells()`."""
        return ()

    @staticmethod
    def line_figures(lines: Sequence[Predictions]) -> Sequence[Mapping[str, Any]]:
        """Further fields of `LineEvidence`, for lines that share out the rows."""
        return [{}] * len(lines)

    @staticmethod
    def curve(found: Predictions) -> Any:
        """How these rows fared over time, if the outcome has a time."""
        return None

    # Showing

    @property
    def when(self) -> str:
        """The time that `observed` speaks of, such as "by 365 days", if there is one."""
        return ""

    @property
    def telling_rows(self) -> int:
        """The rows that carry the evidence, where there are no classes to count."""
        return self.rows + self.unanswered

    def outcome_lines(self, readout: Any) -> list[str]:
        """How the outcome was read, where no list of classes says so."""
        return []

    @abstractmethod
    def measures(self) -> list[Measure]: ...

    def tables(self) -> list[Section]:
        """Whatever else there is to see."""
        return []

    def shown(self, outcome: float) -> str:
        """An expected or observed outcome, as text."""
        return f"{outcome:,.0f}" if 1e3 <= abs(outcome) < 1e15 else f"{outcome:.4g}"

    @property
    @abstractmethod
    def beats_chance(self) -> bool: ...

    def cautions(self) -> list[str]:
        """What must be said if these are a model's held-out results."""
        return [] if self.beats_chance else [NO_BETTER_THAN_CHANCE]

    def doubts(self) -> list[str]:
        """What must be said if these are a finished model's results on another table."""
        if self.beats_chance or self.headline_text is None:
            return []
        return [
            "On these rows the model is not shown to be better than chance. If they are many, "
            "check that their columns are coded as in training."
        ]

    @property
    def headline_text(self) -> str | None:
        """The `headline` figure as it is printed, if the rows define it."""
        return next((one.value for one in self.measures() if one.name == self.headline), None)

    def exhaustive(self) -> Self:
        """These results for a table of every possible case, which is no sample."""
        return self


@dataclass(frozen=True)
class Comparison:
    """Two models on the same rows.

    Attributes
    ----------
    other : str
        What the model is compared with.
    measure : str
        The figure's name, such as "AUC".
    rows : int
        The rows that both models answered.
    value, other_value : float
        The figure for each model.
    difference : Estimate
        The first less the second, with a paired interval.
    p_value : float
        Of the two-sided test that they are equal. For the AUC it is DeLong's.

    Examples
    --------
    >>> from neuronkit import evaluate, gates
    >>> table = {"x1": [0, 0, 1, 1], "x2": [0, 1, 0, 1], "y": [0, 0, 0, 1]}
    >>> evaluate(gates.AND(), table, "y", against=gates.NOR()).comparison.difference.value
    1.0
    """

    other: str
    measure: str
    rows: int
    value: float
    other_value: float
    difference: Estimate
    p_value: float


def results_type(target: Target) -> type[Results]:
    found: type[Results] = resolve_name(f"neuronkit.evaluation.{_KINDS[target.kind]}")
    return found


def direction(network: Network) -> int:
    """A card's scores are its totals times this, so that they rise with the outcome."""
    return network.card.direction if network.card else 1


def predictions_of(network: Network, dataset: Dataset) -> Predictions:
    outcome = run_columns(network, dataset.columns())
    counts = dataset.weights if dataset.weighting == "counts" else None
    made = results_type(dataset.target).predict(network, outcome, dataset.answers)
    sample = Sample(dataset.population_weights, dataset.groups, counts)
    found = Predictions(dataset.answers, outcome.answered, sample, **made)
    if outcome.answered.all():
        return found
    values = {name: np.where(found.answered, own, 0) for name, own in found.values.items()}
    return replace(found, scores=np.where(found.answered, found.scores, 0), values=values)


def results_of(found: Predictions, target: Target) -> Results:
    usable = found.usable()
    if not len(usable):
        raise NeuronkitError(
            "No row has both an answer and a prediction, so there is nothing to judge."
        )
    return results_type(target).of(usable, target, found.sample[~found.answered].n_rows)


def paired(found: Predictions, own: NDArray[Any], rival: NDArray[Any]) -> Predictions:
    """Only what `compare` needs, so that condensing can keep more of it."""
    own, rival = (np.where(found.answered, one, 0) for one in (own, rival))
    return replace(found, scores=own, rival=rival, decided=None, values={})


def compare(pairs: Predictions, target: Target, other: str) -> Comparison | None:
    """The difference in the headline figure, whose influence values are the differences too."""
    kind, found = results_type(target), pairs.usable()
    if not len(found) or found.rival is None:
        return None
    own, rival = (kind.headline_of(found, one) for one in (found.scores, found.rival))
    if own is None or rival is None:
        return None
    gap = Influenced(own.value - rival.value, own.influence - rival.influence)
    # The variance that the folds' models add to one figure does not cancel in a difference.
    plain = replace(found.sample, inflation=1.0)
    added = (found.sample.inflation - 1) * plain.variance(own.influence)
    inflation = 1 + min(1.0, added / (plain.variance(gap.influence) or 1))
    difference = normal_interval(gap, replace(plain, inflation=inflation))
    error = (difference.high - difference.value) / Z_95
    p_value = math.erfc(abs(gap.value) / error / math.sqrt(2)) if error else float(not gap.value)
    rows = found.sample.n_rows
    return Comparison(other, kind.headline, rows, own.value, rival.value, difference, p_value)
