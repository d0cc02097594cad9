"""Numbers and tables as a reader wants to see them in plain text."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from neuronkit.core.naming import counted, number_text

# A millionth is the least risk that a card gives.
_MOST_DECIMALS = 4


def rounded(value: float, digits: int = 6) -> float:
    return float(f"{value:.{digits}g}")


def round_step(least: float, sizes: Sequence[float] = (1, 2, 5, 10)) -> float:
    """The smallest step from `least` up that is one of `sizes` times a power of ten."""
    decade = 10.0 ** math.floor(math.log10(least))
    return next(decade * size for size in sizes if decade * size >= least)


def short(value: float, digits: int = 6) -> str:
    """A typed number in full; a computed one to a few significant digits."""
    exact = number_text(value)
    return exact if len(exact.strip("-0.")) <= 12 else number_text(rounded(value, digits))


def factor(value: float, digits: int = 6) -> str:
    """As `short`, bracketed if negative, to stand in a product."""
    return f"({short(value, digits)})" if value < 0 else short(value, digits)


def percent(share: float, decimals: int = 1) -> str:
    """Never rounds up to a certainty or down to an impossibility."""
    least = 10.0**-decimals
    if 0 < share * 100 < least:
        return f"<{least:g}%"
    if 100 - least < share * 100 < 100:
        return f">{100 - least:g}%"
    return f"{share:.{decimals}%}"


def chance_text(share: float) -> str:
    """A whole percentage, but a small chance keeps two digits and a near certainty one of doubt."""
    if share in (0, 1) or 0.0995 <= share < 0.995:
        return f"{share:.0%}"
    digits = 2 if share < 0.5 else 1
    zeros = -math.floor(math.log10(rounded(100 * min(share, 1 - share), digits)))
    return percent(share, min(_MOST_DECIMALS, zeros + digits - 1))


_NUMERIC = re.compile(r"[-+<>]?[$€£¥₹]?[\d.,]+(e?[-+]?[\d.]+)?%?|-|\.\.\.|")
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
        # A Chinese letter takes two places in a terminal, and a combining accent none.
        width = max(map(cell_len, cells))
        gaps = ((cell, " " * (width - cell_len(cell))) for cell in cells)
        columns.append([gap + cell if numeric else cell + gap for cell, gap in gaps])
    return "\n".join((indent + "  ".join(line)).rstrip() for line in zip(*columns, strict=True))


def abridged_table(
    header: Sequence[str], rows: Sequence[Sequence[object]], total: int, noun: str, hint: str = ""
) -> str:
    """An indented table of some rows, and a line that counts the rest of the `total`."""
    return text_table(header, rows, "  ") + the_rest(total - len(rows), noun, hint)


def the_rest(count: int, noun: str, hint: str = "") -> str:
    """A line to end a list that leaves out this many."""
    return f"\n  ... and {counted(count, f'more {noun}')}{hint}" if count else ""


def sum_text(
    terms: Iterable[tuple[float, str]], number: Callable[[float], str] = short, minus: str = "-"
) -> str:
    """Weights and names as a person writes their sum: "-a + 2 × b". Weights of 0 are left out."""
    text = ""
    for weight, name in (term for term in terms if term[0]):
        if weight < 0:
            text += f" {minus} " if text else minus
        elif text:
            text += " + "
        text += name if abs(weight) == 1 else f"{number(abs(weight))} × {name}"
    return text or "0"


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return _CONTROL.sub(" ", text)
