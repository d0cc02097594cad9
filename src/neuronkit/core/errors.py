"""What neuronkit raises and warns, and how a message names a setting."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

# Spells a setting, given its Python name and a value or None.
Spelling: TypeAlias = Callable[[str, object], str]


class NeuronkitError(ValueError):
    """A mistake in the user's input. The message gives the place, the cause and the fix.

    Examples
    --------
    >>> from neuronkit import gates
    >>> gates.at_least(4, 3)
    Traceback (most recent call last):
    neuronkit.core.errors.NeuronkitError: At least 4 of 3 inputs: k must be from 0 to 3.
    """


class NeuronkitWarning(UserWarning):
    """The work finished, but the user should know something about the result.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", NeuronkitWarning)  # Stop instead.
    """


def _as_keyword(name: str, value: object) -> str:
    return name if value is None else f"{name}={value!r}"


_spelling = ContextVar[Spelling]("spelling", default=_as_keyword)


def setting(name: str, value: object = None) -> str:
    """A setting, with any value, as the user would give it: a keyword, an option or a control.

    >>> setting("min_sensitivity"), setting("model", "mlp")
    ('min_sensitivity', "model='mlp'")
    """
    return _spelling.get()(name, value)


@contextmanager
def settings_spelled(spelling: Spelling) -> Iterator[None]:
    """The command line and the playground each run their work inside this."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)
