"""One C99 header in integers alone, for Arduino and other processors without floating point."""

from collections.abc import Callable, Sequence
from typing import Any

from neuronkit.core.columns import ColumnSpec, NumberColumn
from neuronkit.core.features import Number
from neuronkit.core.network import Network
from neuronkit.export.programs.c import CSyntax
from neuronkit.export.programs.chip import Chip, bits_for, for_chip
from neuronkit.export.programs.integers import blank_codes
from neuronkit.export.programs.program import Program
from neuronkit.export.programs.quantisation import (
    BLANK,
    LEAK_SHIFTS,
    QuantisedLayer,
    QuantisedNetwork,
)
from neuronkit.export.syntax import Syntax

# Units that are summed together, by the width of a weight. More would not fit an AVR's registers.
_LARGEST_GROUP = {8: 4, 16: 2}
# In bytes: an AVR's largest array, what its 16-bit addresses leave for all of a model's tables,
# and the most that a signal's bias, ends and shift take.
_AVR_ARRAY, _AVR_TABLES, _PER_SIGNAL = 2**15 - 1, 60_000, 13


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
    passing = dict.fromkeys(syntax.columns, "not used")
    passing |= {spec.name: "a category" for spec in syntax.texts}
    passing |= {column: own.words for column, own in syntax.formats.items()}
    return syntax.source(
        "integer.c.jinja",
        code,
        header=chip.header(code, *_usage(syntax)),
        chip=chip,
        value_bits=chip.value_bits,
        sum_type=syntax.sum_type,
        passing=passing,
        counter=_counter,
        quantised=quantised,
        **(_loops(quantised, code, syntax) if quantised else {"blank_rule": None}),
    )


def _type_for(size: float) -> str:
    bits = bits_for(size)
    return "int" if bits == 16 else f"int{bits}_t"


def _counter(count: int) -> str:
    return "uint8_t" if count < 2**8 else "uint16_t" if count < 2**16 else "uint32_t"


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


def _usage(syntax: CSyntax) -> list[str]:
    name, capitals = syntax.name, syntax.name.upper()
    new_state = f"static {name}_state state;  // all 0 before the first tick"
    passing = (
        "Pass each number as an integer, scaled and rounded as the enum below says. "
        f"A blank is {capitals}_BLANK. No value of {name}_value can overflow a sum."
    )
    if syntax.texts:
        passing += f" A category is its constant below, or {capitals}_UNSEEN for any other."
    return [
        syntax.example(f"{name}_value", new_state),
        passing,
        "Include this file from C, C++ or an Arduino sketch. There is nothing to link.",
    ]
