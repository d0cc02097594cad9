"""One C99 header in integers alone, for Arduino and other processors without floating point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from neuronkit.core.columns import ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.features import Number
from neuronkit.core.network import Network
from neuronkit.export.programs.c import CSyntax, quoted
from neuronkit.export.programs.chip import Chip, bits_for, for_chip
from neuronkit.export.programs.integers import blank_codes
from neuronkit.export.programs.program import Program, render
from neuronkit.export.programs.quantisation import (
    BLANK,
    LEAK_SHIFTS,
    QuantisedLayer,
    QuantisedNetwork,
)
from neuronkit.export.syntax import Identifiers, Syntax

# Units that are summed together, by the width of a weight. More would not fit an AVR's registers.
_LARGEST_GROUP = {8: 4, 16: 2}
# In bytes: an AVR's largest array, what its 16-bit addresses leave for all of a model's tables,
# and the most that a signal's bias, ends and shift take.
_AVR_ARRAY, _AVR_TABLES, _PER_SIGNAL = 2**15 - 1, 60_000, 13


@dataclass(frozen=True)
class _Field:
    type: str
    name: str
    expression: str
    remark: str


class _IntegerC(CSyntax):
    def __init__(self, network: Network, chip: Chip, name: str) -> None:
        super().__init__(network, name)
        integers = chip.integers
        self.formats, self.blank = integers.formats, f"{name.upper()}_BLANK"
        self.summed: set[str] = set()
        self.quantised = isinstance(integers, QuantisedNetwork)
        if isinstance(integers, QuantisedNetwork):
            self.sum_type = _type_for(integers.largest_output)
        else:
            self.sum_type = _type_for(integers.largest_sum(2 ** (chip.value_bits - 1) - 1))
            features = integers.inputs.features
            self.summed = {one.column for one in features if isinstance(one, Number)}

    def cell(self, spec: ColumnSpec) -> str:
        """Widened before it is multiplied, since an AVR's int has 16 bits."""
        cell = super().cell(spec)
        return f"({self.sum_type}){cell}" if spec.name in self.summed else cell

    def is_blank(self, spec: ColumnSpec) -> str:
        codes = blank_codes(spec, self.formats[spec.name]) if isinstance(spec, NumberColumn) else []
        cell = super().cell(spec)
        tests = [f"{cell} == {code}" for code in (self.blank, *codes)]
        return f"({self.any_of(tests)})" if codes else tests[0]

    def number(self, value: float) -> str:
        return self.blank if value == BLANK and self.quantised else str(int(value))

    def largest(self, values: Sequence[str]) -> str:
        return Syntax.largest(self, values)


def to_integer_c(
    network: Network, name: str, rows: Any, bits: int | None, report: Callable[[str], object] | None
) -> str:
    chip = for_chip(network, rows, bits, report)
    syntax = _IntegerC(network, chip, name)
    quantised = chip.integers if isinstance(chip.integers, QuantisedNetwork) else None
    code = chip.program(syntax)
    texts = [spec for spec in network.inputs.columns if isinstance(spec, TextColumn)]
    passing = dict.fromkeys(syntax.columns, "not used")
    passing |= {spec.name: "a category" for spec in texts}
    passing |= {column: own.words for column, own in syntax.formats.items()}
    usage = _usage(network, name, bool(texts))
    return render(
        "integer.c.jinja",
        header=chip.header(code, *usage),
        network=network,
        code=code,
        syntax=syntax,
        name=name,
        NAME=name.upper(),
        value_bits=chip.value_bits,
        sum_type=syntax.sum_type,
        passing=passing,
        texts=texts,
        labels=[quoted(str(label)) for label in network.readout.labels],
        fields=_fields(chip, code, syntax.sum_type),
        counter=_counter,
        quantised=quantised,
        **(_loops(quantised, code, syntax) if quantised else {"blank_rule": None}),
    )


def _type_for(size: float) -> str:
    bits = bits_for(size)
    return "int" if bits == 16 else f"int{bits}_t"


def _counter(count: int) -> str:
    return "uint8_t" if count < 2**8 else "uint16_t" if count < 2**16 else "uint32_t"


def _fields(chip: Chip, code: Program, sum_type: str) -> list[_Field]:
    names, fields = Identifiers(), []
    for step in code.results:
        name = names.make(step.title, "out_{}") if step.name.startswith("output") else step.name
        expression = f"(int){step.expression}" if step.kind == "bit" else step.expression
        remark = "a place among the labels" if step.kind == "label" else chip.scale(step)
        fields.append(
            _Field(sum_type if step.kind == "number" else "int", name, expression, remark)
        )
    return fields


def _loops(quantised: QuantisedNetwork, code: Program, syntax: _IntegerC) -> dict[str, object]:
    """What the template needs to loop over the inputs and the layers."""
    inputs = quantised.inputs
    specs = [inputs.specs[feature.column] for feature in inputs.features]
    cells = [syntax.cell(spec) for spec in specs]
    blanks = [f"{cell} == {syntax.blank}" for cell in cells]
    # Inputs that are just their cells are read from the row in the loop, which also finds blanks.
    # Written out one by one, they would take more flash than their weights.
    bare = all(
        value in (cell, syntax.choose([(blank, syntax.blank)], cell))
        for value, cell, blank in zip(code.inputs, cells, blanks, strict=True)
    )
    rules = {syntax.all_of(blanks): "all", syntax.any_of(blanks): "any"} if bare else {}
    fills = any(isinstance(one, Number) and one.blank is not None for one in inputs.features)
    order = {column: place for place, column in enumerate(syntax.columns)}
    places = [order[spec.name] for spec in specs]
    groups = [_group_size(layer, quantised.bits) for layer in quantised.layers]
    weights = [
        layer.weights.reshape(-1, group, layer.weights.shape[1]).transpose(0, 2, 1).ravel().tolist()
        for layer, group in zip(quantised.layers, groups, strict=True)
    ]
    sizes = [len(own) * quantised.bits // 8 for own in weights]
    signals = len(inputs) + sum(len(layer.biases) for layer in quantised.layers)
    return {
        "bare": bare,
        "blank_rule": rules.get(code.unanswerable or ""),
        "fills": fills,
        "places": places if bare and places != list(range(len(places))) else None,
        "groups": groups,
        "widest": max(layer.weights.shape[1] for layer in quantised.layers),
        "weights": weights,
        "leak_shifts": LEAK_SHIFTS,
        "fits_avr": max(sizes) <= _AVR_ARRAY and sum(sizes) + _PER_SIGNAL * signals <= _AVR_TABLES,
    }


def _group_size(layer: QuantisedLayer, bits: int) -> int:
    sizes = range(1, _LARGEST_GROUP[bits] + 1)
    return max(size for size in sizes if len(layer.biases) % size == 0)


def _usage(network: Network, name: str, has_text: bool) -> list[str]:
    capitals = name.upper()
    call = f"{name}_step(&state, " if network.runs_in_time else f"{name}_predict("
    example = [
        f"    {name}_value row[{capitals}_COLUMNS] = {{ ... }};  // in the order of the enum below",
        f"    {name}_result result;",
        f"    if ({call}row, &result) == {capitals}_OK) ...",
    ]
    if network.runs_in_time:
        example.insert(0, f"    static {name}_state state;  // all 0 before the first tick")
    passing = (
        "Pass each number as an integer, scaled and rounded as the enum below says. "
        f"A blank is {capitals}_BLANK. No value of {name}_value can overflow a sum."
    )
    if has_text:
        passing += f" A category is its constant below, or {capitals}_UNSEEN for any other."
    return [
        "\n".join(example),
        passing,
        "Include this file from C, C++ or an Arduino sketch. There is nothing to link.",
    ]
