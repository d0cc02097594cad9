"""Logic expressions, parsed and never evaluated as Python. Safe for text from anyone.

Each subexpression is worked out for the whole truth table as soon as it is read.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import listed, made_unique
from neuronkit.logic.boolean_function import BooleanFunction, input_rows, require_size

MAX_LENGTH = 200_000
MAX_NESTING = 200
MAX_NUMBER = 10**9

# From the loosest to the tightest.
_IFF, _IMPLIES, _OR, _XOR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN = range(1, 11)


class _Operator(NamedTuple):
    level: int
    apply: Callable[..., NDArray[Any]]
    chains: bool = True


def _spelled(operators: dict[str, _Operator]) -> dict[str, _Operator]:
    return {word: operator for words, operator in operators.items() for word in words.split()}


_INFIX = _spelled(
    {
        "iff <-> <=> ↔": _Operator(_IFF, np.equal),
        "implies -> => →": _Operator(_IMPLIES, np.less_equal, chains=False),
        "or | || \N{LOGICAL OR}": _Operator(_OR, np.logical_or),
        "nor": _Operator(_OR, lambda left, right: ~(left | right), chains=False),
        "xor ^ ⊕": _Operator(_XOR, np.not_equal),
        "xnor": _Operator(_XOR, np.equal, chains=False),
        "and & && ∧ ·": _Operator(_AND, np.logical_and),
        "nand": _Operator(_AND, lambda left, right: ~(left & right), chains=False),
        "==": _Operator(_COMPARE, np.equal, chains=False),
        "!= ≠": _Operator(_COMPARE, np.not_equal, chains=False),
        ">= ≥": _Operator(_COMPARE, np.greater_equal, chains=False),
        "<= ≤": _Operator(_COMPARE, np.less_equal, chains=False),
        ">": _Operator(_COMPARE, np.greater, chains=False),
        "<": _Operator(_COMPARE, np.less, chains=False),
        "+": _Operator(_SUM, lambda left, right: np.add(left, right, dtype=np.int64)),
        "- −": _Operator(_SUM, lambda left, right: np.subtract(left, right, dtype=np.int64)),
        "* ×": _Operator(_PRODUCT, np.multiply),
    }
)
_PREFIX = _spelled(
    {
        "not": _Operator(_NOT, np.logical_not),
        "! ~ ¬": _Operator(_SIGN, np.logical_not),
        "- −": _Operator(_SIGN, lambda value: np.negative(value, dtype=np.int64)),
    }
)
_CONSTANTS = {"0": False, "false": False, "1": True, "true": True}
_PRIMES = ("'", "’")
_TOKEN = re.compile(
    r"#[^\n]*|[^\W\d]\w*(?:\[[0-9]+\])?|\d[\w.]*|<[-=]>|[-=]>|[<>=!]=|&&|\|\||\S|\n"
)


class _Token(NamedTuple):
    text: str
    line: int
    column: int

    @property
    def key(self) -> str:
        return self.text.lower()

    @property
    def is_name(self) -> bool:
        reserved = self.key in _INFIX or self.key in _PREFIX or self.key in _CONSTANTS
        return self.text[0].isidentifier() and not reserved

    def error(self, problem: str) -> NeuronkitError:
        shown = self.text[:40] if self.text.isprintable() else ascii(self.text)[1:-1]
        return NeuronkitError(f'Line {self.line}, column {self.column}: "{shown}" {problem}')


class _Value(NamedTuple):
    """One entry per row of the truth table. `root` is the last operator outside any bracket."""

    rows: NDArray[Any]
    token: _Token
    root: _Operator | None = None


class _Waiting(NamedTuple):
    """An operator that lacks its right side, or with None an open bracket."""

    token: _Token
    operator: _Operator | None
    operands: int


def parse_expression(text: str, inputs: Sequence[str] | None = None) -> BooleanFunction:
    """Read a logic expression. It is never run as Python, and no file is opened.

    Parameters
    ----------
    text : str
        Such as ``a & (b | !c)``. Several outputs are named, and set apart by ``;`` or new lines:
        ``s = a xor b; c = a & b``.
    inputs : sequence of str, optional
        The inputs in order. By default, in the order of their first use.

    Returns
    -------
    BooleanFunction

    Examples
    --------
    >>> parse_expression("a and not b").values.astype(int).tolist()
    [[0, 0, 1, 0]]
    """
    if len(text) > MAX_LENGTH:
        raise NeuronkitError(f"The expression is longer than the limit, {MAX_LENGTH:,} characters.")
    statements = [_split_name(statement) for statement in _statements(text)]
    if not statements:
        raise NeuronkitError("The expression is empty. Write one such as a & (b | !c).")
    used = _inputs_used(statements)
    names = used if inputs is None else tuple(inputs)
    if unknown := [name for name in used if name not in names]:
        raise NeuronkitError(f"The expression uses {listed(unknown)}, which the inputs leave out.")
    require_size(len(names), len(statements))
    known = dict(zip(names, input_rows(len(names)).T, strict=True))
    outputs = {}
    for target, body in statements:
        name = target.text if target else made_unique([*names, "output"])[-1]
        rows = _bits(_Reader(known).read(body))
        known[name] = outputs[name] = np.broadcast_to(rows, 2 ** len(names))
    values = np.array(list(outputs.values()))
    return BooleanFunction(names, tuple(outputs), values, np.ones_like(values))


def _statements(text: str) -> Iterator[list[_Token]]:
    """A new line ends a statement, except inside brackets or after an operator."""
    tokens: list[_Token] = []
    line, line_start, open_brackets = 1, 0, 0
    for match in _TOKEN.finditer(text):
        word = match[0]
        if word == ";" or (word == "\n" and open_brackets <= 0 and not _unfinished(tokens)):
            if tokens:
                yield tokens
            tokens, open_brackets = [], 0
        elif word != "\n" and word[0] != "#":
            tokens.append(_Token(word, line, match.start() - line_start + 1))
            open_brackets += (word == "(") - (word == ")")
        if word == "\n":
            line, line_start = line + 1, match.end()
    if tokens:
        yield tokens


def _unfinished(tokens: list[_Token]) -> bool:
    return bool(tokens) and (tokens[-1].key in _INFIX or tokens[-1].text == "=")


def _split_name(tokens: list[_Token]) -> tuple[_Token | None, list[_Token]]:
    if len(tokens) < 2 or tokens[1].text != "=":
        return None, tokens
    if not tokens[0].is_name:
        raise tokens[0].error("cannot be the name of an output.")
    if len(tokens) == 2:
        raise tokens[1].error("has nothing after it.")
    return tokens[0], tokens[2:]


def _inputs_used(statements: list[tuple[_Token | None, list[_Token]]]) -> tuple[str, ...]:
    inputs: dict[str, None] = {}
    outputs: set[str] = set()
    for target, body in statements:
        inputs |= {
            token.text: None for token in body if token.is_name and token.text not in outputs
        }
        if target is None:
            if len(statements) > 1:
                raise body[0].error("starts one of several outputs, so name it: carry = a & b.")
        elif target.text in outputs:
            raise target.error("is defined twice. Rename one.")
        elif target.text in inputs:
            raise target.error("is used before it is defined. Define it first, or rename it.")
        else:
            outputs.add(target.text)
    return tuple(inputs)


class _Reader:
    """The shunting-yard algorithm (Dijkstra, 1961). It never recurses, however deep the text."""

    def __init__(self, known: dict[str, NDArray[Any]]) -> None:
        self.known = known
        self.values: list[_Value] = []
        self.waiting: list[_Waiting] = []
        self.nesting = 0

    def read(self, tokens: list[_Token]) -> _Value:
        wants_value = True
        for token in tokens:
            wants_value = self._before_value(token) if wants_value else self._after_value(token)
        if wants_value:
            raise tokens[-1].error("has nothing after it.")
        self._finish_down_to(0)
        if self.waiting:
            raise self.waiting[-1].token.error("is never closed.")
        return self.values[0]

    def _before_value(self, token: _Token) -> bool:
        if token.text == "(" or token.key in _PREFIX:
            self.nesting += 1
            if self.nesting > MAX_NESTING:
                raise token.error(f"is nested deeper than the limit, {MAX_NESTING} levels.")
            self.waiting.append(_Waiting(token, _PREFIX.get(token.key), 1))
            return True
        self.values.append(_Value(self._operand(token), token))
        return False

    def _operand(self, token: _Token) -> NDArray[Any]:
        if token.is_name:
            return self.known[token.text]
        if token.key in _CONSTANTS:
            return np.array([_CONSTANTS[token.key]])
        if re.fullmatch("[0-9]{1,9}", token.text):
            return np.array([int(token.text)], np.int64)
        if token.text[0].isdigit():
            raise token.error(f"is neither a name nor a whole number below {MAX_NUMBER:,}.")
        raise token.error("stands where a name, 0, 1, a negation or a bracket should be.")

    def _after_value(self, token: _Token) -> bool:
        if token.text in _PRIMES:
            self.values.append(_Value(~_bits(self.values.pop()), token))
            return False
        if token.text == ")":
            self._finish_down_to(0)
            if not self.waiting:
                raise token.error("closes no bracket.")
            self.waiting.pop()
            self.nesting -= 1
            self.values[-1] = self.values[-1]._replace(root=None)
            return False
        if token.key not in _INFIX:
            raise token.error("stands where an operator should be, such as &, |, xor or ==.")
        operator = _INFIX[token.key]
        self._finish_down_to(operator.level)
        self.waiting.append(_Waiting(token, operator, 2))
        return True

    def _finish_down_to(self, level: int) -> None:
        while self.waiting:
            token, operator, count = self.waiting[-1]
            if operator is None or operator.level < level:
                return
            self.waiting.pop()
            self.nesting -= count == 1
            self.values[-count:] = [_applied(token, operator, self.values[-count:])]


def _applied(token: _Token, operator: _Operator, operands: list[_Value]) -> _Value:
    for operand in operands:
        inner = operand.root
        if inner is None:
            continue
        unchained = inner.level == operator.level and not (inner.chains and operator.chains)
        # Python and C disagree on what a >= 1 & b means.
        disputed = inner.level == _COMPARE and token.text in ("&", "|", "^")
        if unchained or disputed:
            raise token.error(f'beside "{operand.token.text}" can be read two ways. Add brackets.')
    logical = operator.level < _COMPARE or operator.apply is np.logical_not
    rows = operator.apply(*(_bits(value) if logical else value.rows for value in operands))
    if rows.dtype != bool and abs(rows).max() >= MAX_NUMBER:
        raise token.error(f"gives a number past the limit, {MAX_NUMBER:,}.")
    return _Value(rows, token, operator)


def _bits(value: _Value) -> NDArray[Any]:
    if value.rows.dtype != bool:
        raise value.token.error(
            "gives a number where true or false is needed. "
            "Write | for or and ! for not, or compare the number: a + b >= 1."
        )
    return value.rows
