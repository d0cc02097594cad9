"""What a user can choose about a multilayer perceptron."""

from dataclasses import dataclass
from typing import Literal

from neuronkit.core.layers import Activation
from neuronkit.core.naming import listed
from neuronkit.kernels.mlp_units import HIDDEN_ACTIVATIONS
from neuronkit.learn.registry import is_count, is_size, require_settings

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
                isinstance(sizes, tuple) and all(map(is_count, sizes)),
                "a number of units for each hidden layer, such as (100,) or (32, 16)",
            ),
            "activation": (
                self.activation in HIDDEN_ACTIVATIONS,
                f"one of {listed(HIDDEN_ACTIVATIONS)}",
            ),
            "solver": (self.solver in SOLVERS, f"one of {listed(SOLVERS)}"),
            "learning_rate": (rate is None or (is_size(rate) and rate > 0), "above 0"),
            "momentum": (is_size(self.momentum, below=1), "at least 0 and below 1"),
            "weight_decay": (decay is None or is_size(decay), "0 or more"),
            "epochs": (self.epochs is None or is_count(self.epochs), "a whole number from 1"),
            "batch_size": (is_count(self.batch_size), "a whole number from 1"),
            "shuffle": (self.shuffle in (True, False), "True or False"),
            "patience": (
                self.patience in (None, "auto") or is_count(self.patience),
                'a whole number from 1, "auto" or None',
            ),
        }
        require_settings(self, rules)
