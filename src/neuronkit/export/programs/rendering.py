"""Filling in the templates beside this file."""

from collections.abc import Iterable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from neuronkit.export.header import WIDTH
from neuronkit.export.layout import packed, wrapped
from neuronkit.export.spelling import comment_text


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def _assigned(expression: str, start: str, end: str, brackets: str = "") -> str:
    """On one line if it fits. Otherwise a line for each case, wrapped at operators."""
    if len(start) + len(expression) <= WIDTH - 4 and expression.count("\n") <= 1:
        expression = expression.replace("\n", " ")
        return f"{start} {expression}{end}"
    lines = [line for case in expression.split("\n") for line in wrapped(case)]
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
        loader=PackageLoader("neuronkit.export", "programs"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        assigned=_assigned, bracketed=_items, comment=comment_text, repr=repr
    )
    return environment
