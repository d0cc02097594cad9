"""Laying code out in lines of a readable length."""

import re
from collections.abc import Iterable

from neuronkit.export.header import WIDTH

# A line may break after a comma or before an operator, but never inside quotes.
_PIECE = re.compile(
    r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|.)+?"""
    r"(?= (?:[-+]|&&|\|\||and|or|AND|OR) |(?<=,) |\Z)",
    re.DOTALL,
)


def packed(pieces: Iterable[str], width: int, separator: str = " ") -> list[str]:
    """Lines that each hold as many whole pieces as fit."""
    lines: list[str] = []
    for piece in pieces:
        if lines and len(lines[-1]) + len(separator) + len(piece) <= width:
            lines[-1] += separator + piece
        else:
            lines.append(piece)
    return lines


def wrapped(expression: str) -> list[str]:
    return packed((piece.strip() for piece in _PIECE.findall(expression)), WIDTH - 8)
