"""Combinational circuits in the Berkeley Logic Interchange Format."""

import graphlib
from dataclasses import dataclass, field

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted
from neuronkit.logic.circuit_text import Line, lines_of
from neuronkit.logic.cubes import matching, rows_where_set, unpacked
from neuronkit.logic.function import BooleanFunction

MAX_GATES = 100_000

_SEQUENTIAL = (".latch", ".mlatch", ".clock", ".clock_event", ".cycle", ".start_kiss")
_HIERARCHICAL = (".subckt", ".gate", ".search", ".blackbox")
# Timing and labels, which leave the function as it is.
_REMARKS = (
    ".area", ".attr", ".cname", ".default_", ".delay", ".input_", ".max_input_load", ".output_",
    ".param", ".wire",
)  # fmt: skip


@dataclass
class _Gate:
    """It gives `value` where one of its patterns matches, and the opposite elsewhere."""

    line: Line
    sources: list[str]
    patterns: list[str] = field(default_factory=list)
    value: str = "1"

    def add(self, line: Line) -> None:
        symbols = "".join(line.words)
        pattern, value = symbols[:-1], symbols[-1]
        if len(pattern) != len(self.sources) or pattern.strip("01-") or value not in "01":
            raise line.error(
                f'"{line.text}" does not fit the .names of line {self.line.number}, which needs '
                f"{counted(len(self.sources), 'input')} (0, 1 or -) and one output (0 or 1)."
            )
        if self.patterns and value != self.value:
            raise line.error("the rows of one .names must all end in 1 or all end in 0.")
        self.patterns.append(pattern)
        self.value = value

    def rows(self, signals: dict[str, int], everywhere: int) -> int:
        covered = 0
        for pattern in self.patterns:
            rows = everywhere
            for source, symbol in zip(self.sources, pattern, strict=True):
                if symbol != "-":
                    rows &= signals[source] if symbol == "1" else signals[source] ^ everywhere
            covered |= rows
        return covered if self.value == "1" else covered ^ everywhere


@dataclass
class _Circuit:
    inputs: dict[str, Line] = field(default_factory=dict)
    outputs: dict[str, Line] = field(default_factory=dict)
    gates: dict[str, _Gate] = field(default_factory=dict)

    def declare(self, line: Line) -> _Gate | None:
        """Take in a directive, and return the gate that it opens, if any."""
        directive, names = line.directive or "", line.words[1:]
        if directive == ".names":
            return self._open_gate(line, names)
        if directive in (".inputs", ".outputs"):
            (self.inputs if directive == ".inputs" else self.outputs).update(
                dict.fromkeys(names, line)
            )
            line.require_size(len(self.inputs), len(self.outputs))
        elif directive in _SEQUENTIAL:
            raise line.error(
                f"{directive} makes the circuit sequential. Only combinational BLIF is read."
            )
        elif directive in _HIERARCHICAL:
            raise line.error(f"{directive} refers to another circuit. Flatten it into .names.")
        elif directive != ".model" and not directive.startswith(_REMARKS):
            raise line.error(f'"{line.text}" is not a BLIF directive.')
        return None

    def _open_gate(self, line: Line, names: list[str]) -> _Gate:
        if not names:
            raise line.error(".names needs the name of the signal that it defines.")
        if earlier := self.gates.get(names[-1]):
            raise line.error(f'"{names[-1]}" was already defined in line {earlier.line.number}.')
        if len(self.gates) == MAX_GATES:
            raise line.error(f"the circuit has more gates than the limit, {MAX_GATES:,}.")
        return self.gates.setdefault(names[-1], _Gate(line, names[:-1]))

    def signals(self, inputs: tuple[str, ...]) -> dict[str, int]:
        """The rows in which each signal is 1."""
        signals = dict(zip(inputs, rows_where_set(len(inputs)), strict=True))
        uses = [(name, gate.line) for gate in self.gates.values() for name in gate.sources]
        for name, line in (*self.outputs.items(), *uses):
            if name not in signals and name not in self.gates:
                raise line.error(f'"{name}" is not an input, and no .names defines it.')
        for name in inputs:
            if name in self.gates:
                raise self.gates[name].line.error(f'"{name}" is an input, so it cannot be defined.')
        everywhere = matching("-" * len(inputs))
        for name in self._in_order():
            if name in self.gates:
                signals[name] = self.gates[name].rows(signals, everywhere)
        return signals

    def _in_order(self) -> list[str]:
        reads = {name: gate.sources for name, gate in self.gates.items()}
        try:
            return list(graphlib.TopologicalSorter(reads).static_order())
        except graphlib.CycleError as error:
            loop = error.args[1]
            raise self.gates[loop[0]].line.error(
                f"{' -> '.join(loop[:20])} is a loop. Only combinational BLIF is read."
            ) from None


def parse_blif(text: str, file: str = "The BLIF") -> BooleanFunction:
    """Read the first model of a BLIF's text. `file` is its name in messages."""
    main, dont_cares = _Circuit(), _Circuit()
    circuit, gate = main, None
    for line in lines_of(text, file):
        if line.directive in (".end", ".e") or (line.directive == ".model" and main.gates):
            break
        if line.directive == ".exdc":
            circuit, gate = dont_cares, None
        elif line.directive:
            gate = circuit.declare(line)
        elif gate:
            gate.add(line)
        elif main.inputs or main.outputs:  # Before these, it is a title.
            raise line.error(f'"{line.text}" follows no .names line.')
    if not main.outputs:
        raise NeuronkitError(f"{file} has no .outputs line.")
    inputs, outputs = tuple(main.inputs), tuple(main.outputs)
    signals, free = main.signals(inputs), dont_cares.signals(inputs)
    values = unpacked([signals[name] for name in outputs], len(inputs))
    unwanted = [free[name] if name in dont_cares.gates else 0 for name in outputs]
    return BooleanFunction(inputs, outputs, values, ~unpacked(unwanted, len(inputs)))
