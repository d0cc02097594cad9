"""Choosing a learner, and sorting the user's flat options into its settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from importlib import import_module
from typing import Any, Protocol

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import find_name
from neuronkit.core.network import Network
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.cards.decision import DecisionRule
from neuronkit.learn.examples import Examples, Progress

# Each model's module, learner and settings. Only the chosen one is imported.
MODELS = {
    "scorecard": ("cards.scorecard", "learn_scorecard", "ScorecardSettings"),
    "checklist": ("cards.checklist", "learn_checklist", "ChecklistSettings"),
    "mp-neuron": ("mp_neuron", "learn_mp_neuron", "MPNeuronSettings"),
    "perceptron": ("perceptron.fitting", "learn_perceptron", "PerceptronSettings"),
    "mlp": ("mlp.fitting", "learn_mlp", "MLPSettings"),
}
_NESTED = {"controls": Controls, "decision": DecisionRule}


class Fit(Protocol):
    """What every learner returns, beside its own history and proofs."""

    @property
    def network(self) -> Network: ...

    @property
    def notes(self) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Learner:
    model: str
    learn: Callable[[Examples, Any, Progress | None], Fit]
    settings: Any

    def __call__(self, examples: Examples, progress: Progress | None = None) -> Fit:
        return self.learn(examples, self.settings, progress)

    def with_settings(self, **changes: Any) -> "Learner":
        return replace(self, settings=replace(self.settings, **changes))


def choose_learner(
    model: str | None, n_classes: int, options: Mapping[str, Any], seed: int
) -> Learner:
    """By default: a scorecard for two classes, a perceptron for more, and an MLP for numbers."""
    default = {0: "mlp", 2: "scorecard"}.get(n_classes, "perceptron")
    model = find_name(model or default, MODELS, "model")
    if not n_classes and model != "mlp":
        raise NeuronkitError(f"A {model} predicts classes. To predict a number, use --model mlp.")
    learn, settings = _parts(model)
    given = dict(options)
    if "seed" in _names(settings):
        given["seed"] = seed
    build = (
        settings.textbook if model == "perceptron" and given.pop("textbook", False) else settings
    )
    if stray := [name for name in given if name not in _options_of(model)]:
        takers = " or ".join(f"--model {one}" for one in MODELS if stray[0] in _options_of(one))
        raise NeuronkitError(
            f'"{stray[0]}" is not an option of the {model}.' + (takers and f" It needs {takers}.")
        )
    for name, part in _NESTED.items():
        if name in _names(settings):
            given[name] = part(**{key: given.pop(key) for key in _names(part) if key in given})
    return Learner(model, learn, build(**given))


def _parts(model: str) -> tuple[Any, Any]:
    module, learn, settings = MODELS[model]
    home = import_module(f"neuronkit.learn.{module}")
    return getattr(home, learn), getattr(home, settings)


def _names(settings: Any) -> list[str]:
    return [field.name for field in fields(settings)]


def _options_of(model: str) -> set[str]:
    own = _names(_parts(model)[1])
    nested = (name for part in own if part in _NESTED for name in _names(_NESTED[part]))
    return {*own, *nested, *(["textbook"] if model == "perceptron" else [])} - _NESTED.keys()
