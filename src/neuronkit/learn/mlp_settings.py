"""What a user can choose about a multilayer perceptron."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal

from neuronkit.core.activations import Activation
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import listed
from neuronkit.kernels.mlp_units import HIDDEN_ACTIVATIONS

SOLVERS = ("adam", "sgd")


@dataclass(frozen=True, kw_only=True)
class MLPSettings:
    """`MLPClassifier` describes each of these. None leaves a number to suit the data."""

    hidden_layer_sizes: tuple[int, ...] = (100,)
    activation: Activation = "relu"
    solver: Literal["adam", "sgd"] = "adam"
    learning_rate: float | None = None
    momentum: float = 0.9
    weight_decay: float | None = None
    epochs: int | None = None
    batch_size: int = 200
    patience: int | Literal["auto"] | None = "auto"
    shuffle: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        sizes, rate, decay = self.hidden_layer_sizes, self.learning_rate, self.weight_decay
        rules = {
            "hidden_layer_sizes": (
                isinstance(sizes, tuple) and all(map(_is_count, sizes)),
                "a number of units for each hidden layer, such as (100,) or (32, 16)",
            ),
            "activation": (
                self.activation in HIDDEN_ACTIVATIONS,
                f"one of {listed(HIDDEN_ACTIVATIONS)}",
            ),
            "solver": (self.solver in SOLVERS, f"one of {listed(SOLVERS)}"),
            "learning_rate": (rate is None or (_is_below(rate, math.inf) and rate > 0), "above 0"),
            "momentum": (_is_below(self.momentum, 1), "at least 0 and below 1"),
            "weight_decay": (decay is None or _is_below(decay, math.inf), "0 or more"),
            "epochs": (self.epochs is None or _is_count(self.epochs), "a whole number from 1"),
            "batch_size": (_is_count(self.batch_size), "a whole number from 1"),
            "patience": (
                self.patience in (None, "auto") or _is_count(self.patience),
                'a whole number from 1, "auto" or None',
            ),
        }
        for name, (valid, wanted) in rules.items():
            if not valid:
                raise NeuronkitError(f"{name} is {getattr(self, name)!r}. It must be {wanted}.")


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def _is_below(value: object, limit: float) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < limit
