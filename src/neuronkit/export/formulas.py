"""The formulas of one row of a workbook, and the lists of constants that they read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from xlsxwriter.utility import xl_range_abs

from neuronkit.core.columns import BEYOND, ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import number_text
from neuronkit.core.network import Network
from neuronkit.core.readout import LabelValue
from neuronkit.export import cell_rules
from neuronkit.export.steps import Arithmetic, Step, Units, result_steps, suits_loops, unanswerable
from neuronkit.export.syntax import Case, Syntax

SHEET = "Lists"
MOST_COLUMNS = 16_384


@dataclass
class Lists:
    """Rows of constants for formulas to refer to, so that no user's text enters a formula."""

    rows: list[tuple[str, Sequence[LabelValue]]] = field(default_factory=list)

    def add(self, title: str, values: Sequence[LabelValue]) -> str:
        """The range that will hold these values."""
        if len(values) >= MOST_COLUMNS:
            raise too_large(f'"{title}" needs {len(values):,} columns', f"{MOST_COLUMNS:,}")
        self.rows.append((title, values))
        row = len(self.rows) - 1
        return f"{SHEET}!{xl_range_abs(row, 1, row, max(len(values), 1))}"


def too_large(need: str, limit: str) -> NeuronkitError:
    return NeuronkitError(
        f"This model is too large for a workbook: {need}, and a spreadsheet takes {limit}. "
        "Export it to python or c."
    )


# A spreadsheet takes 64 nested functions, and 255 arguments to one.
_MOST_NESTED, _MOST_ARGUMENTS = 24, 200
_ANSWERED = "row_answered"


@dataclass(frozen=True)
class SheetRow:
    """Each step is a column, and its formula reads the others by their steps' names.

    `typed` has no formulas: that is where a person types.
    """

    typed: list[Step]
    results: list[Step]
    points: list[Step]
    note: Step
    working: list[Step]


class _Sheet(Syntax):
    """A cell that has been read holds a number, "" for a blank, or else "new" or "bad"."""

    EQUAL = "="
    ABSOLUTE, TANH, EXP = "ABS({})", "TANH({})", "EXP(MAX(MIN({}, 700), -700))"
    reserved = (_ANSWERED,)

    def __init__(self, network: Network, lists: Lists) -> None:
        self.places = {name: at for at, name in enumerate(network.inputs.specs)}
        self.lists = lists
        self.labels = lists.add("labels", network.readout.labels)

    def cell(self, spec: ColumnSpec) -> str:
        return f"read{self.places[spec.name]}"

    def is_blank(self, spec: ColumnSpec) -> str:
        return f'{self.cell(spec)} = ""'

    def among(self, spec: TextColumn, codes: Sequence[int]) -> str:
        if len(codes) < 5:
            return super().among(spec, codes)
        return f"ISNUMBER(MATCH({self.cell(spec)}, {{{','.join(map(str, codes))}}}, 0))"

    def label(self, position: int) -> str:
        return f"INDEX({self.labels}, {position + 1})"

    def text(self, text: str | None) -> str:
        return '""' if text is None else f"INDEX({self.lists.add('reason', [text])}, 1)"

    def number(self, value: float) -> str:
        return super().number(value).upper()

    def choose(self, cases: Sequence[Case], otherwise: str) -> str:
        if len(cases) <= _MOST_NESTED:
            return (
                "".join(f"IF({test}, {value}, " for test, value in cases)
                + otherwise
                + ")" * len(cases)
            )
        early, late = cases[: len(cases) // 2], cases[len(cases) // 2 :]
        any_early = self.any_of([test for test, _ in early])
        first = self.choose(early[:-1], early[-1][1])
        return f"IF({any_early}, {first}, {self.choose(late, otherwise)})"

    def bit(self, condition: str) -> str:
        return f"IF({condition}, 1, 0)"

    def all_of(self, conditions: Sequence[str]) -> str:
        return _call("AND", conditions)

    def any_of(self, conditions: Sequence[str]) -> str:
        return _call("OR", conditions)

    def largest(self, values: Sequence[str]) -> str:
        return _call("MAX", values)


def _call(function: str, arguments: Sequence[str]) -> str:
    if len(arguments) > _MOST_ARGUMENTS:
        arguments = [
            *arguments[: _MOST_ARGUMENTS - 1],
            _call(function, arguments[_MOST_ARGUMENTS - 1 :]),
        ]
    return f"{function}({', '.join(arguments)})" if arguments[1:] else arguments[0]


def sheet_row(network: Network, lists: Lists, reasons: int = 0) -> SheetRow:
    syntax, specs = _Sheet(network, lists), network.inputs.columns
    arithmetic = Arithmetic(network, syntax)
    looped = suits_loops(network)
    results = result_steps(
        arithmetic, _matrices(arithmetic, lists) if looped else arithmetic.write_out(), reasons
    )
    # A range reads the steps between its ends without naming them.
    steps = (
        arithmetic.steps if looped else arithmetic.needed_for(step.expression for step in results)
    )
    keys = [Step(f"key{at}", _key(f"typed{at}"), spec.name) for at, spec in enumerate(specs)]
    keys += [
        Step(f"plain{at}", _plain_letters(spec, f"key{at}"), spec.name)
        for at, spec in enumerate(specs)
        if isinstance(spec, TextColumn)
    ]
    for at, spec in enumerate(specs):
        if isinstance(spec, TextColumn) and spec.cased:
            keys.append(Step(f"spelt{at}", _key(f"typed{at}", keep_case=True), spec.name))
            keys.append(Step(f"cased{at}", _with_case(spec, at, lists), spec.name))
    no_number = lists.add("blank among numbers", cell_rules.NUMBER_BLANKS)
    reads = [
        Step(
            f"read{at}",
            _category(spec, f"cased{at}" if spec.cased else f"plain{at}", lists),
            spec.name,
        )
        if isinstance(spec, TextColumn)
        else Step(
            f"read{at}",
            _number(spec, at, cell_rules.end_cuts(spec, network.inputs), no_number, lists),
            spec.name,
        )
        for at, spec in enumerate(specs)
    ]
    answered, note = _checks(network, syntax, lists)

    def guarded(own: list[Step]) -> list[Step]:
        return [replace(one, expression=f'IF({_ANSWERED}, {one.expression}, "")') for one in own]

    return SheetRow(
        typed=[Step(f"typed{at}", "", spec.name) for at, spec in enumerate(specs)],
        results=guarded(results),
        points=guarded([step for step in steps if step.name in arithmetic.points]),
        note=Step("note", note, "note"),
        working=[
            *keys,
            *reads,
            Step(_ANSWERED, answered),
            *guarded([step for step in steps if step.name not in arithmetic.points]),
        ],
    )


def _matrices(arithmetic: Arithmetic, lists: Lists) -> Units:
    """Each layer's outputs lie side by side, so a unit's sum is one SUMPRODUCT."""
    network, syntax = arithmetic.network, arithmetic.syntax
    values = zip(network.inputs.names, arithmetic.input_values(), strict=True)
    last = Units([], [], [arithmetic.add(name, "in", value) for name, value in values])
    for layer in network.layers:
        sources = f"{last.outputs[0]}:{last.outputs[-1]}"
        sums = [
            arithmetic.add(name, "sum", f"SUMPRODUCT({sources}, {lists.add(name, weights)})")
            for name, weights in zip(layer.units, layer.weights.tolist(), strict=True)
        ]
        margins = [
            arithmetic.add(name, "margin", syntax.minus(total, threshold))
            for name, total, threshold in zip(
                layer.units, sums, layer.thresholds.tolist(), strict=True
            )
        ]
        if layer.activation == "softmax":
            outputs = arithmetic.softmax(layer, margins)
        else:
            outputs = [
                arithmetic.add(name, "out", syntax.activation(layer.activation, margin))
                for name, margin in zip(layer.units, margins, strict=True)
            ]
        last = Units(sums, margins, outputs)
    return last


def _key(typed: str, *, keep_case: bool = False) -> str:
    """The cell as lower-case text, with a decimal point and English truths in any locale."""
    text = typed
    for letter in cell_rules.SPACES | cell_rules.INVISIBLE:
        spelt = f"CHAR({ord(letter)})" if letter.isascii() else f'"{letter}"'
        plain = '" "' if letter in cell_rules.SPACES else '""'
        text = f"SUBSTITUTE({text}, {spelt}, {plain})"
    text = f"TRIM({text})" if keep_case else f"LOWER(TRIM({text}))"
    return (
        f'IF(ISERROR({typed}), "", IF(ISLOGICAL({typed}), IF({typed}, "true", "false"), '
        f'IF(ISNUMBER({typed}), SUBSTITUTE({typed} & "", ",", "."), {text})))'
    )


def _plain_letters(spec: TextColumn, key: str) -> str:
    """The key without a full stop after a word, and with full-width letters made plain."""
    has_stop = f'AND(RIGHT({key}) = ".", _xlfn.UNICODE(RIGHT(" " & " " & {key}, 2)) >= 97)'
    text = f"LEFT({key}, LEN({key}) - {has_stop})"
    wide = cell_rules.full_widths(cell_rules.category_codes(spec)).items()
    for old, new in [(old, new) for old, new in wide if new.isalnum() and not old.isupper()]:
        text = f'SUBSTITUTE({text}, "{old}", "{new}")'
    return text


def _with_case(spec: TextColumn, at: int, lists: Lists) -> str:
    """The key with its letter case, if that counts for it."""
    text = f"LEFT(spelt{at}, LEN(plain{at}))"
    for old, new in cell_rules.full_widths(cell_rules.cased_keys(spec), keep_case=True).items():
        if new.isalnum():
            text = f'SUBSTITUTE({text}, "{old}", "{new}")'
    cased = lists.add(f"{spec.name}: letter case counts", spec.cased)
    return f"IF(SUMPRODUCT(--EXACT({cased}, plain{at})), {text}, plain{at})"


def _number(
    spec: NumberColumn, at: int, ends: tuple[float, float] | None, no_number: str, lists: Lists
) -> str:
    typed, key, blanks = f"typed{at}", f"key{at}", [no_number]
    if spec.missing:
        blanks.append(lists.add(f"{spec.name}: blank", cell_rules.own_blanks(spec)))
    is_blank = " + ".join(f"SUMPRODUCT(--EXACT({listed}, {key}))" for listed in blanks)
    # NUMBERVALUE alone may read a date or a percentage, so the marks among the digits are checked.
    marks = f"MID({key}, 2, 999)"
    for digit in range(10):
        marks = f'SUBSTITUTE({marks}, "{digit}", "")'
    plain = (
        f'AND(ISNUMBER(FIND(LEFT({key}), "0123456789+-.")), ISNUMBER(FIND(RIGHT({key}), '
        f'"0123456789.")), OR({marks} = {{"",".","e",".e","e+",".e+","e-",".e-"}}))'
    )
    value = f'IF({plain}, IFERROR(_xlfn.NUMBERVALUE({key}, ".", ","), "bad"), "bad")'
    if cell_rules.has_thousands_points(spec):
        value = f'IF(LEFT(RIGHT("000" & {key}, 4)) = ".", "bad", {value})'
    for sign, cut, beyond in (("<", ends[0], -BEYOND), (">", ends[1], BEYOND)) if ends else ():
        limit = f'_xlfn.NUMBERVALUE(MID({key}, 2, 99), ".", ",")'
        past = f'IFERROR(IF({limit} {sign}= {cut!r}, {beyond:G}, "bad"), "bad")'
        value = f'IF(AND(LEFT({key}) = "{sign}", LEN({key}) > 1), {past}, {value})'
    truths = cell_rules.truths(spec)
    for truth in sorted(set(truths.values())):
        words = ",".join(f'"{word}"' for word in truths if truths[word] == truth)
        value = f"IF(OR({key} = {{{words}}}), {truth:g}, {value})"
    number = f"IF(ISNUMBER({typed}), {typed}, {value})"
    if not spec.missing and spec.unit != "%":
        return f'IF(ISNUMBER({typed}), {typed}, IF({is_blank}, "", {value}))'
    if codes := cell_rules.blank_numbers(spec):
        listed = lists.add(f"{spec.name}: blank numbers", codes)
        is_blank += f" + ISNUMBER(MATCH({number}, {listed}, 0))"
    if spec.largest_fraction < math.inf:
        allowed = [
            f"ABS({number}) <= {spec.largest_fraction!r}",
            f'LEFT({key}) = "<"',
            f'LEFT({key}) = ">"',
        ]
        allowed += [f'{key} = "{number_text(code)}"' for code in spec.special]
        number = f'IF(IFERROR(OR({", ".join(allowed)}), FALSE), {number}, "bad")'
    return f'IF({is_blank}, "", {number})'


def _category(spec: TextColumn, key: str, lists: Lists) -> str:
    """The category's position. EXACT, unlike MATCH, takes * and ? as themselves."""
    codes = {cell_rules.folded(own): code for own, code in cell_rules.category_codes(spec).items()}
    for capital, small in cell_rules.lower_cases(codes).items():
        if capital.lower() != small or len(small) > 1:
            key = f'SUBSTITUTE({key}, "{capital}", "{small}")'

    def lookup(title: str, table: dict[str, int], match: str) -> str:
        keys = lists.add(f"{spec.name}: {title}", list(table))
        numbers = lists.add("category number", [code + 1 for code in table.values()])
        return f"SUMPRODUCT({match.replace('KEYS', keys)} * {numbers})"

    found = [lookup("spellings", codes, f"EXACT(KEYS, {key})")] if codes else ["0"]
    if padded := {
        cell_rules.padded(own): code for own, code in codes.items() if cell_rules.is_decimal(own)
    }:
        zeros = f'LEFT(KEYS & REPT("0", LEN({key})), MAX(LEN({key}), 1))'
        found.append(lookup("padded", padded, f"EXACT({zeros}, {key}) * (LEN({key}) >= LEN(KEYS))"))
    blanks = lists.add(f"{spec.name}: blank", cell_rules.text_blanks(spec))
    number = " + ".join(found)
    return f'IF(SUMPRODUCT(--EXACT({blanks}, {key})), "", IF({number}, {number} - 1, "new"))'


def _checks(network: Network, syntax: _Sheet, lists: Lists) -> tuple[str, str]:
    """Whether the row gets a prediction, and what to tell the person who typed it."""
    inputs, count = network.inputs, len(network.inputs.columns)
    if not count:
        return "TRUE", '""'
    read, names = f"read0:read{count - 1}", lists.add("columns", list(inputs.specs))
    all_blank = "FALSE" if inputs.answers_blank_rows else f"COUNTBLANK({read}) = {count}"
    too_blank = {0: all_blank, count: f"COUNTBLANK({read}) > 0"}.get(
        len(inputs.needed), unanswerable(inputs, syntax)
    )
    rest = f'IF(OR({_ANSWERED}, COUNTBLANK({read}) = {count}), "", "Fill in the blanks.")'
    for mark, words in (("new", " is a new category."), ("bad", " is not a number.")):
        rest = f'IFERROR(INDEX({names}, MATCH("{mark}", {read}, 0)) & "{words}", {rest})'
    return f'AND(COUNTIF({read}, "bad") = 0, NOT({too_blank}))', rest
