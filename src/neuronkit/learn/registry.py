"""What a learner declares and returns, the list of learners, and the checking of their settings."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from numbers import Integral, Real
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeAlias, TypeVar

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import find_name
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import Target, TargetKind

if TYPE_CHECKING:
    from neuronkit.learn.cluster import Cluster
    from neuronkit.learn.shards import Shards

# Called with the work done and the most there can be. It may raise, to cancel.
Progress: TypeAlias = Callable[[int, int], None]
# Called with the stage of the work and the share of it that is done. It may raise, too.
Status: TypeAlias = Callable[[str, float], None]
# Given a card's inputs and points: those inputs as the whole table has them, and all its rows,
# merged by answer and by their one column, "total". That is NaN for a row with no prediction.
Recount: TypeAlias = Callable[[Inputs, FloatArray], tuple[Inputs, Dataset]]
Settings = TypeVar("Settings")

DEFAULT_MODELS: dict[TargetKind, str] = {
    "binary": "scorecard",
    "multiclass": "perceptron",
    "ordered": "scorecard",
    "number": "mlp",
    "survival": "scorecard",
}
# A built-in learner is imported only when it is chosen, since most load compiled kernels.
_LEARNERS: dict[str, "type[Learner[Any]] | str"] = {
    "scorecard": "cards.scorecard:ScorecardLearner",
    "checklist": "cards.checklist:ChecklistLearner",
    "mp-neuron": "mp_neuron:MPNeuronLearner",
    "hebb": "hebb:HebbLearner",
    "perceptron": "perceptron.learner:PerceptronLearner",
    "mlp": "mlp.learner:MLPLearner",
}


@dataclass(frozen=True)
class Fit:
    """What every learner returns. A subclass adds its own history or proof.

    `reference` gives, for rows of the same columns, the scores of the smooth model of all the
    columns that a card is measured against. For two classes they are logits.
    """

    network: Network
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    runners_up: tuple[Network, ...] = field(default=(), kw_only=True)
    reference: Callable[[Columns], FloatArray] | None = field(
        default=None, kw_only=True, compare=False, repr=False
    )

    @property
    def summary(self) -> str:
        """A sentence on how the learning went."""
        return ""

    def working(self, every_step: bool) -> object | None:
        """What a student would print to check the result by hand."""
        return None


@dataclass(frozen=True)
class Learner(ABC, Generic[Settings]):
    """A way to learn, with its settings. A subclass declares what it can do.

    Attributes
    ----------
    name : what `model` calls it.
    targets : the kinds of target that it takes.
    settings_type : a dataclass. Its fields, and those of any dataclass in it, are the options.
    presets : options that each stand for several others.
    streams : whether it has `learn_shards`, for tables larger than memory.
    samples : whether it has `learn_sample` for those instead.
    selects_columns : whether it uses only some columns, so that the folds' choices are worth
        reporting.
    """

    settings: Settings
    name: ClassVar[str]
    targets: ClassVar[tuple[TargetKind, ...]]
    settings_type: ClassVar[type[Any]]
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    streams: ClassVar[bool] = False
    samples: ClassVar[bool] = False
    selects_columns: ClassVar[bool] = False

    @abstractmethod
    def learn(self, dataset: Dataset, progress: Progress | None = None) -> Fit: ...

    def learn_on(self, cluster: "Cluster", dataset: Dataset, progress: Progress | None) -> Fit:
        """Learn with a cluster at hand. Most learners leave it to the folds."""
        return self.learn(dataset, progress)

    def learn_shards(
        self, shards: "Shards", cluster: "Cluster | None", progress: Progress | None
    ) -> Fit:
        raise NotImplementedError

    def learn_sample(self, sample: Dataset, recount: Recount, progress: Progress | None) -> Fit:
        """Learn a card's points from a sample, and what its totals mean from all the rows."""
        raise NotImplementedError

    @property
    def needs_row_order(self) -> bool:
        """Whether the rows must come in the table's order, which shards do not keep."""
        return False

    @property
    def minimums(self) -> Mapping[str, float]:
        """The least held-out results that the user asked for, by the name of the measure."""
        return {}

    def in_population(self, dataset: Dataset) -> Dataset:
        """The rows, standing for the population that the model is meant for."""
        return dataset

    def cautions(self, dataset: Dataset, network: Network) -> tuple[str, ...]:
        """Warnings about the final model that would take too long to work out in each fold."""
        return ()

    def for_folds(self) -> Self:
        """The same procedure, without work that validation has no use for."""
        return self

    def by_size(self, n_columns: int) -> tuple[str, dict[int, Self]]:
        """What a model's size counts, and this learner limited to each size."""
        raise NeuronkitError("Only a scorecard or a checklist has sizes to compare.")

    def with_settings(self, **changes: Any) -> Self:
        settings: Any = self.settings
        return replace(self, settings=replace(settings, **changes))

    @classmethod
    def options(cls) -> set[str]:
        parts = _parts(cls.settings_type)
        inner = (one.name for part in parts.values() for one in fields(part))
        own = (one.name for one in fields(cls.settings_type) if one.name not in parts)
        return {*own, *inner, *cls.presets}

    @classmethod
    def configured(cls, options: Mapping[str, Any], seed: int = 0) -> Self:
        """Sort the user's flat options into the settings."""
        if stray := [name for name in options if name not in cls.options()]:
            takers = _models_that(lambda learner: stray[0] in learner.options())
            raise NeuronkitError(
                f"{setting(stray[0])} is not an option of the {cls.name}."
                + (takers and f" It needs {takers}.")
            )
        given: dict[str, Any] = {"seed": seed} if "seed" in cls.options() else {}
        for name in filter(options.get, cls.presets):
            given |= cls.presets[name]
        given |= {name: value for name, value in options.items() if name not in cls.presets}
        for name, part in _parts(cls.settings_type).items():
            inner = [one.name for one in fields(part) if one.name in given]
            given[name] = part(**{key: given.pop(key) for key in inner})
        return cls(cls.settings_type(**given))

    @classmethod
    def require_target(cls, target: Target) -> None:
        if target.kind not in cls.targets:
            kinds = {target.kind, "multiclass" if target.kind == "ordered" else None}
            takers = _models_that(lambda learner: bool(kinds & {*learner.targets}))
            raise NeuronkitError(
                f'"{target.name}" {target.description}, which the {cls.name} cannot predict. '
                f"Use {takers}."
            )


LearnerType = TypeVar("LearnerType", bound=type[Learner[Any]])


def register(learner: LearnerType) -> LearnerType:
    """Offer a learner to `fit_table` under its name. It can be used as a class decorator."""
    _LEARNERS[learner.name] = learner
    return learner


def find_learner(name: str) -> type[Learner[Any]]:
    found = _LEARNERS[find_name(name, _LEARNERS, "model")]
    return resolve_name(f"neuronkit.learn.{found}") if isinstance(found, str) else found


def stage(status: Status | None, name: str) -> Progress | None:
    """A learner's progress, passed on as one stage of the work."""
    if status is None:
        return None
    status(name, 0.0)
    return lambda done, total: status(name, done / max(total, 1))


def require_settings(settings: object, rules: Mapping[str, tuple[bool, str]]) -> None:
    """`rules` gives each setting's name, whether it is valid, and what it must be."""
    for name, (valid, wanted) in rules.items():
        if not valid:
            raise NeuronkitError(
                f"{setting(name)} is {getattr(settings, name)!r}. It must be {wanted}."
            )


def is_count(value: object) -> bool:
    return isinstance(value, (int, Integral)) and int(value) >= 1


def is_size(value: object, below: float = math.inf) -> bool:
    return isinstance(value, (float, Real)) and 0 <= float(value) < below


def _parts(settings: type[Any]) -> dict[str, Any]:
    return {one.name: one.type for one in fields(settings) if is_dataclass(one.type)}


def _models_that(can: Callable[[type[Learner[Any]]], bool]) -> str:
    return " or ".join(setting("model", name) for name in _LEARNERS if can(find_learner(name)))
