"""Lets NumPy-style docstrings share their entries, so that each is written once."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

Documented = TypeVar("Documented")

_ENTRY = re.compile(r"^(\w[\w, ]*?)(?: : .*)?\n(?: {4}.*\n)+", re.MULTILINE)
_ATTRIBUTES = "Attributes\n----------\n"


def composed(source: Any = None) -> Callable[[Documented], Documented]:
    """Complete the docstring of a class or a function.

    An entry that says only "As for `Source`." is replaced by that source's entries of its names.
    A class also gains the attributes that its bases document.
    """

    def filled(entry: re.Match[str]) -> str:
        known = _entries(_text(source))
        return "".join(dict.fromkeys(known.get(name, entry[0]) for name in entry[1].split(", ")))

    def compose(documented: Documented) -> Documented:
        text = _text(documented)
        if source is not None:
            text = re.sub(rf"(.+)\n    As for `{source.__name__}`\.\n", filled, text)
        for base in getattr(documented, "__mro__", ())[1:]:
            own, inherited = _entries(text), _entries(_text(base).partition(_ATTRIBUTES)[2])
            new = dict.fromkeys(entry for name, entry in inherited.items() if name not in own)
            if new and base.__module__.startswith("neuronkit."):
                if _ATTRIBUTES not in text:
                    text = text.replace("Examples\n---", f"{_ATTRIBUTES}\nExamples\n---")
                text = text.replace(_ATTRIBUTES, _ATTRIBUTES + "".join(new))
        documented.__doc__ = text
        return documented

    return compose


def _text(documented: object) -> str:
    return inspect.cleandoc(documented.__doc__ or "") + "\n"


def _entries(text: str) -> dict[str, str]:
    return {name: entry[0] for entry in _ENTRY.finditer(text) for name in entry[1].split(", ")}
