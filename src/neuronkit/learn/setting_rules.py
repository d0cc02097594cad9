"""Checking a learner's settings."""

import math
from collections.abc import Mapping
from numbers import Integral, Real

from neuronkit.core.errors import NeuronkitError


def require_settings(settings: object, rules: Mapping[str, tuple[bool, str]]) -> None:
    """`rules` gives each setting's name, whether it is valid, and what it must be."""
    for name, (valid, wanted) in rules.items():
        if not valid:
            raise NeuronkitError(f"{name} is {getattr(settings, name)!r}. It must be {wanted}.")


def is_count(value: object) -> bool:
    return isinstance(value, (int, Integral)) and int(value) >= 1


def is_size(value: object, below: float = math.inf) -> bool:
    return isinstance(value, (float, Real)) and 0 <= float(value) < below
