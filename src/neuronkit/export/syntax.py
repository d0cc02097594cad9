"""How code is spelled: expressions in each language, safe names, and lines of a readable length."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import TypeAlias, TypeVar

from neuronkit.core.columns import ColumnSpec, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.layers import LEAK, Activation
from neuronkit.core.naming import number_text

WIDTH = 96
_LONGEST_STEM = 32


class Identifiers:
    """Hands out plain ASCII names, each once. A prefix or a suffix keeps them from keywords."""

    def __init__(self, *reserved: str) -> None:
        self._taken = set(reserved)
        self._repeats: dict[tuple[str, str], Iterator[int]] = defaultdict(lambda: count(2))

    def make(self, text: str, pattern: str) -> str:
        """`make("Âge (years)", "{}_points")` is `age_years_points`."""
        plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
        stem = "_".join(re.findall("[a-z0-9]+", plain))[:_LONGEST_STEM].rstrip("_") or "x"
        if stem[0].isdigit() and pattern.startswith("{"):
            stem = f"x{stem}"
        return self.unique(stem, pattern)

    def unique(self, stem: str, pattern: str = "{}") -> str:
        """The stem as it is, or numbered if that is taken."""
        name = pattern.format(stem)
        while name in self._taken:
            name = pattern.format(f"{stem}_{next(self._repeats[stem, pattern])}")
        self._taken.add(name)
        return name


def checked_name(name: str) -> str:
    """The user's choice of a name for the model in code."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise NeuronkitError(
            f'The name "{name}" must start with a letter, and hold only letters, digits and _.'
        )
    return name


def one_line(text: str) -> str:
    """The text with every line break, control character and invisible mark made a space."""
    return "".join(letter if letter.isprintable() else " " for letter in text).rstrip()


def comment_text(text: str) -> str:
    """One line that opens, closes or continues no comment in any of the languages."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", one_line(text)).rstrip("\\ ")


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


# A condition, and the value if it is the first that holds.
Case: TypeAlias = tuple[str, str]

# Longer chains of one operator are bracketed, since parsers limit the depth of an expression.
_LONGEST_CHAIN = 50
_Item = TypeVar("_Item")


class Syntax(ABC):
    """The defaults are C's."""

    AND, OR, EQUAL = " && ", " || ", "=="
    ABSOLUTE, EXP, TANH = "fabs({})", "exp({})", "tanh({})"

    # Names that the language's own code uses, and no step may.
    reserved: Sequence[str] = ()

    @abstractmethod
    def cell(self, spec: ColumnSpec) -> str:
        """A column's value, once it has been read."""

    @abstractmethod
    def is_blank(self, spec: ColumnSpec) -> str: ...

    def among(self, spec: TextColumn, codes: Sequence[int]) -> str:
        """Whether the cell is one of the categories at these positions."""
        cell = self.cell(spec)
        return self.any_of([f"{cell} {self.EQUAL} {self.category(spec, code)}" for code in codes])

    def category(self, spec: TextColumn, code: int) -> str:
        return str(code)

    def label(self, position: int) -> str:
        return str(position)

    def text(self, text: str | None) -> str:
        """A piece of text as a result, or None for no value."""
        raise NotImplementedError

    def number(self, value: float) -> str:
        return number_text(value)

    def table_entry(self, value: float) -> str:
        """A fitted value such as a risk, on whose last digits no decision hangs."""
        return self.number(value)

    def earlier(self, signal: str, delay: int) -> str:
        """The value some ticks ago of the signal with this identifier."""
        raise NotImplementedError

    def tiredness(self, signal: str) -> str:
        raise NotImplementedError

    def choose(self, cases: Sequence[Case], otherwise: str) -> str:
        return "\n: ".join([*(f"{condition} ? {value}" for condition, value in cases), otherwise])

    def bit(self, condition: str) -> str:
        return condition

    def all_of(self, conditions: Sequence[str]) -> str:
        return chain(self.AND, conditions)

    def any_of(self, conditions: Sequence[str]) -> str:
        return chain(self.OR, conditions)

    def largest(self, values: Sequence[str]) -> str:
        """By comparisons alone, for languages that share no function for it."""
        cases = [
            (self.all_of([f"{value} >= {later}" for later in values[at + 1 :]]), value)
            for at, value in enumerate(values[:-1])
        ]
        return self.choose(cases, values[-1])

    def exp(self, exponent: str) -> str:
        return self.EXP.format(exponent)

    def weighted_sum(self, terms: Sequence[tuple[float, str]]) -> str:
        if len(terms) > _LONGEST_CHAIN:
            return self.sum_of(f"({self.weighted_sum(group)})" for group in _groups(terms))
        text = ""
        for weight, value in terms:
            if weight < 0:
                text += " - " if text else "-"
            elif text:
                text += " + "
            text += value if abs(weight) == 1 else f"{self.number(abs(weight))} * {value}"
        return text or "0"

    def sum_of(self, values: Iterable[str]) -> str:
        return self.weighted_sum([(1.0, value) for value in values])

    def minus(self, value: str, amount: float) -> str:
        sign = "+" if amount < 0 else "-"
        return f"{value} {sign} {self.number(abs(amount))}" if amount else value

    def activation(self, activation: Activation, margin: str) -> str:
        """A unit's output. Softmax is not here: it takes the whole layer."""
        match activation:
            case "step":
                return self.bit(f"{margin} >= 0")
            case "sigmoid":
                return f"1 / (1 + {self.exp(f'-{margin}')})"
            case "tanh":
                return self.TANH.format(margin)
            case "relu":
                return self.choose([(f"{margin} < 0", "0")], margin)
            case "leaky_relu":
                return self.choose([(f"{margin} < 0", f"{self.number(LEAK)} * {margin}")], margin)
        return margin


def chain(operator: str, operands: Sequence[str]) -> str:
    if len(operands) <= _LONGEST_CHAIN:
        return operator.join(operands)
    return chain(operator, [f"({operator.join(group)})" for group in _groups(operands)])


def _groups(items: Sequence[_Item]) -> list[Sequence[_Item]]:
    return [items[at : at + _LONGEST_CHAIN] for at in range(0, len(items), _LONGEST_CHAIN)]
