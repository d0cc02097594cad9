"""Threshold neurons, perceptrons and scorecards: set, learn, prove, watch and export them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neuronkit import plot
    from neuronkit.core import gates
    from neuronkit.core.errors import NeuronkitError, NeuronkitWarning
    from neuronkit.core.layers import Fatigue
    from neuronkit.core.model_file import load
    from neuronkit.core.network import Network
    from neuronkit.core.wiring import Delayed, MCPNeuron, Neuron, wire
    from neuronkit.estimators.cards import ChecklistClassifier, ScorecardClassifier
    from neuronkit.estimators.mlp import MLPClassifier, MLPRegressor
    from neuronkit.estimators.neurons import HebbClassifier, MPNeuronClassifier, Perceptron
    from neuronkit.estimators.outcome_cards import (
        OrdinalScorecardClassifier,
        ScorecardRegressor,
        SurvivalScorecard,
    )
    from neuronkit.learn.backpropagation import backpropagate
    from neuronkit.learn.cards.typed import card
    from neuronkit.logic import circuits, nets_in_time
    from neuronkit.logic.minimal import minimal_neuron
    from neuronkit.logic.separability import separable
    from neuronkit.logic.synthesis.search import synthesize
    from neuronkit.workflow.evaluating import evaluate, stability
    from neuronkit.workflow.fitting import fit_table
    from neuronkit.workflow.updating import recalibrate, refit

# Names load on first use, since scikit-learn and Numba take over a second to import.
_MODULES = {
    "circuits": "logic.circuits",
    "gates": "core.gates",
    "nets_in_time": "logic.nets_in_time",
    "plot": "plot",
}
_HOMES = {
    "ChecklistClassifier": "estimators.cards",
    "Delayed": "core.wiring",
    "Fatigue": "core.layers",
    "HebbClassifier": "estimators.neurons",
    "MCPNeuron": "core.wiring",
    "MLPClassifier": "estimators.mlp",
    "MLPRegressor": "estimators.mlp",
    "MPNeuronClassifier": "estimators.neurons",
    "Network": "core.network",
    "Neuron": "core.wiring",
    "NeuronkitError": "core.errors",
    "NeuronkitWarning": "core.errors",
    "OrdinalScorecardClassifier": "estimators.outcome_cards",
    "Perceptron": "estimators.neurons",
    "ScorecardClassifier": "estimators.cards",
    "ScorecardRegressor": "estimators.outcome_cards",
    "SurvivalScorecard": "estimators.outcome_cards",
    "backpropagate": "learn.backpropagation",
    "card": "learn.cards.typed",
    "evaluate": "workflow.evaluating",
    "fit_table": "workflow.fitting",
    "load": "core.model_file",
    "minimal_neuron": "logic.minimal",
    "recalibrate": "workflow.updating",
    "refit": "workflow.updating",
    "separable": "logic.separability",
    "stability": "workflow.evaluating",
    "synthesize": "logic.synthesis.search",
    "wire": "core.wiring",
}
__all__ = [
    "ChecklistClassifier", "Delayed", "Fatigue", "HebbClassifier", "MCPNeuron", "MLPClassifier",
    "MLPRegressor", "MPNeuronClassifier", "Network", "Neuron", "NeuronkitError", "NeuronkitWarning",
    "OrdinalScorecardClassifier", "Perceptron", "ScorecardClassifier", "ScorecardRegressor",
    "SurvivalScorecard", "backpropagate", "card", "circuits", "evaluate",
    "fit_table", "gates", "load", "minimal_neuron", "nets_in_time", "plot", "recalibrate",
    "refit", "separable", "stability", "synthesize", "wire",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"neuronkit.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(import_module(f"neuronkit.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'neuronkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
