"""Laying code out in lines of a readable length."""

import re
from collections.abc import Iterable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from neuronkit.export.header import WIDTH
from neuronkit.export.spelling import comment_text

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


def expression_lines(expression: str, room: int) -> list[str]:
    """One line if that fits in `room`. Otherwise a line for each case, wrapped at operators."""
    if len(expression) <= room and expression.count("\n") <= 1:
        return [expression.replace("\n", " ")]
    return [line for case in expression.split("\n") for line in wrapped(case)]


def wrapped(expression: str) -> list[str]:
    return packed((piece.strip() for piece in _PIECE.findall(expression)), WIDTH - 8)


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def _assigned(expression: str, start: str, end: str, brackets: str = "") -> str:
    lines = expression_lines(expression, WIDTH - 4 - len(start))
    if len(lines) == 1:
        return f"{start} {lines[0]}{end}"
    body = "\n    ".join(lines)
    return f"{start} (\n    {body}\n){end}" if brackets else f"{start}\n    {body}{end}"


def _items(items: Iterable[object], brackets: str, start: int = 8) -> str:
    texts = list(map(str, items))
    if sum(map(len, texts)) + 2 * len(texts) + start <= WIDTH:
        return brackets[0] + ", ".join(texts) + brackets[1]
    lines = packed((f"{text}," for text in texts), WIDTH - 12)
    return brackets[0] + "".join(f"\n    {line}" for line in lines) + "\n" + brackets[1]


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("neuronkit.export"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        assigned=_assigned, bracketed=_items, comment=comment_text, repr=repr
    )
    return environment
