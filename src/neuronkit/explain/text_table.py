"""Aligned columns of plain text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_NUMERIC = re.compile(r"[-+<>]?[\d.,]+(e?[-+]?[\d.]+)?%?|-|\.\.\.|")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Section:
    """A heading, with a table under it if it has rows."""

    heading: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.heading, text_table(self.header, self.rows, "  ")]))


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> str:
    """Columns of numbers align right, and all others left. An empty header is left out."""
    body = [[printable(str(cell)).replace("\n", " ") for cell in row] for row in rows]
    lines = [[printable(title).replace("\n", " ") for title in header], *body] if header else body
    columns = []
    for cells in zip(*lines, strict=True):
        numeric = all(map(_NUMERIC.fullmatch, cells[1:] if header else cells))
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return "\n".join((indent + "  ".join(line)).rstrip() for line in zip(*columns, strict=True))


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return _CONTROL.sub(" ", text)
