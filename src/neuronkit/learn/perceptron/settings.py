"""What a user can choose about a perceptron."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, TypeAlias

from neuronkit.core.readout import LabelValue
from neuronkit.learn.registry import is_count, is_size, require_settings

ClassWeight: TypeAlias = Mapping[LabelValue, float] | Literal["balanced"] | None
Start: TypeAlias = Literal["zeros", "random"] | Sequence[float]

TEXTBOOK: Mapping[str, Any] = {
    "patience": None,
    "shuffle": False,
    "scale": False,
    "average": False,
    "margin": None,
    "multiclass": "one-vs-rest",
    "start": "random",
}


@dataclass(frozen=True, kw_only=True)
class PerceptronSettings:
    """`Perceptron` describes each of these."""

    learning_rate: float = 0.1
    epochs: int = 100
    patience: int | Literal["auto"] | None = "auto"
    shuffle: bool = True
    scale: bool = True
    average: bool = True
    margin: float | None = 0.0
    multiclass: Literal["joint", "one-vs-rest"] = "joint"
    class_weight: ClassWeight = None
    start: Start = "zeros"
    seed: int = 0

    @staticmethod
    def textbook(**changes: Any) -> "PerceptronSettings":
        """The classroom rule: raw inputs, rows in order, a small random start, the last weights."""
        return PerceptronSettings(**{**TEXTBOOK, **changes})

    @property
    def is_textbook(self) -> bool:
        return self.margin is None and not self.scale and not self.average

    @property
    def typed_start(self) -> bool:
        """The weights stay short decimals, so a sum can land exactly on the threshold."""
        return self.is_textbook and not (isinstance(self.start, str) and self.start == "random")

    def __post_init__(self) -> None:
        rules = {
            "learning_rate": (
                is_size(self.learning_rate) and 1e-12 <= self.learning_rate <= 1e12,
                "from 1e-12 to 1e12",
            ),
            "epochs": (is_count(self.epochs), "a whole number from 1"),
            "patience": (
                self.patience in (None, "auto") or is_count(self.patience),
                'a whole number from 1, "auto" or None',
            ),
            "shuffle": (self.shuffle in (True, False), "True or False"),
            "scale": (self.scale in (True, False), "True or False"),
            "average": (self.average in (True, False), "True or False"),
            "margin": (self.margin is None or is_size(self.margin), "0 or more, or None"),
            "multiclass": (self.multiclass in ("joint", "one-vs-rest"), '"joint" or "one-vs-rest"'),
            "class_weight": (
                _is_class_weight(self.class_weight),
                '"balanced", or a weight of 0 or more for each label, such as {"yes": 5}',
            ),
            "start": (_is_start(self.start), '"zeros", "random", or the weights and then the bias'),
        }
        require_settings(self, rules)


def _is_class_weight(value: object) -> bool:
    if value is None or isinstance(value, str):
        return value in (None, "balanced")
    return isinstance(value, Mapping) and all(map(is_size, value.values()))


def _is_start(value: Any) -> bool:
    if isinstance(value, str):
        return value in ("zeros", "random")
    return hasattr(value, "__len__") and all(
        isinstance(number, Real) and math.isfinite(number) for number in value
    )
