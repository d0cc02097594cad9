"""Telling the caller how far a fit has come."""

from collections.abc import Callable
from typing import TypeAlias

from neuronkit.learn.examples import Progress

# Called with the stage of the work and the share of it that is done. It may raise, to cancel.
Status: TypeAlias = Callable[[str, float], None]


def stage(status: Status | None, name: str) -> Progress | None:
    """A learner's progress, passed on as one stage of the work."""
    if status is None:
        return None
    status(name, 0.0)
    return lambda done, total: status(name, done / max(total, 1))
