"""Readers for the Berkeley PLA format, as Espresso defines it, and for combinational BLIF."""

import graphlib
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import counted, find_name, listed, made_unique
from neuronkit.logic.boolean_function import (
    MAX_INPUTS,
    BooleanFunction,
    Cube,
    marked,
    matching,
    require_agreement,
    require_size,
    rows_where_set,
    unpacked,
)
from neuronkit.tables.table import shortened

# A PLA's type lists the sets that the file gives: f is on, r is off and d is don't-care.
_TYPES = ("f", "r", "fd", "fr", "dr", "fdr")
_SET_SYMBOLS = {"f": "1", "r": "0", "d": "-"}
# These tell a minimiser how to work, and leave the function as it is.
_HINTS = (".model", ".name", ".pair", ".phase")
_SYNONYMS = str.maketrans("234xX", "-~1--", "|")

MAX_GATES = 100_000
# The inputs, and the outputs, of a file from which some outputs are picked.
MAX_PORTS = 100_000
_SEQUENTIAL = (".latch", ".mlatch", ".clock", ".clock_event", ".cycle", ".start_kiss")
_HIERARCHICAL = (".subckt", ".gate", ".search", ".blackbox")
# Timing and labels, which leave the function as it is.
_REMARKS = (
    ".area", ".attr", ".cname", ".default_", ".delay", ".input_", ".max_input_load", ".output_",
    ".param", ".wire",
)  # fmt: skip


class Line(NamedTuple):
    file: str
    number: int
    words: list[str]

    @property
    def directive(self) -> str | None:
        return self.words[0].lower() if self.words[0][0] == "." else None

    @property
    def text(self) -> str:
        return shortened(" ".join(self.words))

    def error(self, problem: str) -> NeuronkitError:
        return NeuronkitError(f"{self.file}, line {self.number}: {problem}")

    def require_size(self, n_inputs: int, n_outputs: int, picking: bool) -> None:
        """Refuse at the line that passes a limit, and leave the rest of the file unread."""
        if picking:
            if max(n_inputs, n_outputs) > MAX_PORTS:
                raise self.error(f"there are more inputs or outputs than the limit, {MAX_PORTS:,}.")
            return
        fix = f"Pick outputs that read at most {MAX_INPUTS} inputs with {setting('outputs')}."
        try:
            require_size(n_inputs, max(n_outputs, 1), fix)
        except NeuronkitError as error:
            raise self.error(str(error)) from None


def lines_of(text: str, file: str) -> Iterator[Line]:
    """The lines that say something. One that ends in a backslash is joined to the next."""
    words: list[str] = []
    start = 0
    for number, raw in enumerate(io.StringIO(text, newline=None), 1):
        content = raw.partition("#")[0].rstrip()
        start = start if words else number
        words += content.removesuffix("\\").split()
        if words and not content.endswith("\\"):
            yield Line(file, start, words)
            words = []
    if words:
        yield Line(file, start, words)


def _picked(wanted: Sequence[str] | None, outputs: Collection[str]) -> tuple[str, ...]:
    return tuple(
        outputs if wanted is None else (find_name(one, outputs, "output") for one in wanted)
    )


def _kept_inputs(
    inputs: Collection[str], cone: Collection[str], outputs: Sequence[str], file: str
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The inputs and any note. A file past the limit keeps only those in the outputs' cone."""
    require_size(0, len(outputs))
    if len(inputs) <= MAX_INPUTS:
        return tuple(inputs), ()
    kept = tuple(name for name in inputs if name in cone)
    cone_has = f"{len(kept):,} of the {len(inputs):,} inputs of {file} lead to {listed(outputs)}"
    if len(kept) > MAX_INPUTS:
        raise NeuronkitError(
            f"{cone_has}, and the limit is {MAX_INPUTS}. Pick fewer or other outputs."
        )
    return kept, (f"Only {cone_has}, so the rest are left out.",)


# PLA


@dataclass
class _Pla:
    picking: bool
    counts: dict[str, int] = field(default_factory=dict)
    names: dict[str, Line] = field(default_factory=dict)
    cubes: list[Cube] = field(default_factory=list)
    sets: str = "fd"
    # The start of a cube that goes on in the next line.
    unfinished: tuple[Line, str] | None = None

    def declare(self, line: Line) -> None:
        directive, value = line.directive, " ".join(line.words[1:])
        if directive in (".i", ".o", ".p"):
            if not re.fullmatch("[0-9]{1,18}", value):
                raise line.error(f"{directive} needs one whole number.")
            if self.counts.setdefault(directive, int(value)) != int(value):
                raise line.error(f"{directive} was already given as {self.counts[directive]}.")
            line.require_size(self.counts.get(".i", 0), self.counts.get(".o", 0), self.picking)
        elif directive in (".ilb", ".ob"):
            self.names.setdefault(directive, line._replace(words=[])).words.extend(line.words[1:])
        elif directive == ".type":
            if value.lower() not in _TYPES:
                raise line.error(f"the type must be one of {listed(_TYPES)}.")
            self.sets = value.lower()
        elif directive not in _HINTS:
            raise line.error(f'"{line.text}" is not part of a PLA whose inputs are 0 or 1.')

    def add(self, line: Line) -> None:
        symbols = "".join(line.words).translate(_SYNONYMS)
        if not self.sized:
            if symbols.strip("01-~"):
                return  # a title
            raise line.error("a cube comes before .i and .o, which count the inputs and outputs.")
        start, before = self.unfinished or (line, "")
        self.unfinished = start, before + symbols
        symbols, n_inputs = before + symbols, self.counts[".i"]
        inputs, outputs = symbols[:n_inputs], symbols[n_inputs:]
        if inputs.strip("01-") or outputs.strip("01-~"):
            raise line.error(
                f'"{line.text}" is not a cube. An input is 0, 1 or -; an output is 0, 1, - or ~.'
            )
        if len(outputs) == self.counts[".o"]:
            self.cubes.append(Cube(start.number, inputs, outputs))
            self.unfinished = None
        elif len(outputs) > self.counts[".o"]:
            self.require_whole_cube()

    @property
    def sized(self) -> bool:
        return ".i" in self.counts and ".o" in self.counts

    def require_whole_cube(self) -> None:
        if self.unfinished:
            line = self.unfinished[0]
            raise line.error(
                f'"{line.text}" does not have {counted(self.counts[".i"], "input")} and '
                f"{counted(self.counts['.o'], 'output')}, as .i and .o say."
            )

    def named(self, directive: str, count: int, letter: str) -> tuple[str, ...]:
        """Those that the file leaves unnamed are numbered."""
        given = self.names[directive].words if directive in self.names else []
        if len(given) > count:
            raise self.names[directive].error(f"{directive} has {len(given)} names, not {count}.")
        return made_unique([*given, *(f"{letter}{at + 1}" for at in range(len(given), count))])


def parse_pla(
    text: str, file: str = "The PLA", outputs: Sequence[str] | None = None
) -> BooleanFunction:
    """Read a PLA's text, or only some of its `outputs`. `file` is its name in messages."""
    pla = _Pla(picking=outputs is not None)
    ended = False
    for line in lines_of(text, file):
        if line.directive is None:
            pla.add(line)
            continue
        pla.require_whole_cube()
        if ended := line.directive in (".e", ".end"):
            break
        pla.declare(line)
    pla.require_whole_cube()
    if not pla.sized or not pla.counts[".o"]:
        raise NeuronkitError(f"{file} needs .i and .o lines that count its inputs and outputs.")
    if not ended and len(pla.cubes) < pla.counts.get(".p", 0):
        raise NeuronkitError(
            f"{file} stops after {len(pla.cubes)} of the {pla.counts['.p']} cubes that .p "
            "announces. If nothing is missing, end it with .e."
        )
    return _pla_function(pla, file, outputs)


def _pla_function(pla: _Pla, file: str, wanted: Sequence[str] | None) -> BooleanFunction:
    all_inputs = pla.named(".ilb", pla.counts[".i"], "x")
    all_outputs = pla.named(".ob", pla.counts[".o"], "y")
    outputs, inputs, cubes = _picked(wanted, all_outputs), all_inputs, pla.cubes
    notes: tuple[str, ...] = ()
    if wanted is not None:
        meant = {_SET_SYMBOLS[letter] for letter in pla.sets}
        places = list(map(all_outputs.index, outputs))
        cubes = [cube._replace(outputs=_at(cube.outputs, places)) for cube in cubes]
        cubes = [cube for cube in cubes if not meant.isdisjoint(cube.outputs)]
        columns = zip(all_inputs, *(cube.inputs for cube in cubes), strict=True)
        cone = {name for name, *symbols in columns if set(symbols) - {"-"}}
        inputs, notes = _kept_inputs(all_inputs, cone, outputs, file)
        places = list(map(all_inputs.index, inputs))
        cubes = [cube._replace(inputs=_at(cube.inputs, places)) for cube in cubes]
    on, off, free = (
        marked(cubes if letter in pla.sets else [], len(inputs), len(outputs), symbol)
        for letter, symbol in _SET_SYMBOLS.items()
    )
    require_agreement(cubes, on & off, outputs, f"{file}: lines")
    if "r" not in pla.sets:
        off = ~(on | free)
    elif "f" not in pla.sets:
        on = ~(off | free)
    # Readers differ on a row that is both given and don't-care. Keeping it suits them all.
    return BooleanFunction(inputs, outputs, on, np.logical_or(on, off), notes)


def _at(symbols: str, places: Sequence[int]) -> str:
    return "".join(symbols[at] for at in places)


# BLIF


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
    picking: bool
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
            line.require_size(len(self.inputs), len(self.outputs), self.picking)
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

    def cone(self, inputs: Collection[str], outputs: Collection[str]) -> list[str]:
        """The signals that lead to these outputs, sources first. The whole circuit is checked."""
        uses = [(name, gate.line) for gate in self.gates.values() for name in gate.sources]
        for name, line in (*self.outputs.items(), *uses):
            if name not in inputs and name not in self.gates:
                raise line.error(f'"{name}" is not an input, and no .names defines it.')
        for name in inputs:
            if name in self.gates:
                raise self.gates[name].line.error(f'"{name}" is an input, so it cannot be defined.')
        order, needed = self._in_order(), set(outputs)
        for name in reversed(order):
            if name in needed and name in self.gates:
                needed.update(self.gates[name].sources)
        return [name for name in order if name in needed]

    def signals(self, inputs: Sequence[str], cone: Sequence[str]) -> dict[str, int]:
        """The rows in which each signal of the cone is 1."""
        signals = dict(zip(inputs, rows_where_set(len(inputs)), strict=True))
        everywhere = matching("-" * len(inputs))
        for name in cone:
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


def parse_blif(
    text: str, file: str = "The BLIF", outputs: Sequence[str] | None = None
) -> BooleanFunction:
    """Read a BLIF's first model, or only some of its `outputs`. `file` is its name in messages."""
    main, dont_cares = _Circuit(outputs is not None), _Circuit(outputs is not None)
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
    outputs = _picked(outputs, main.outputs)
    cone, free_cone = main.cone(main.inputs, outputs), dont_cares.cone(main.inputs, outputs)
    inputs, notes = _kept_inputs(main.inputs, {*outputs, *cone, *free_cone}, outputs, file)
    signals, free = main.signals(inputs, cone), dont_cares.signals(inputs, free_cone)
    values = unpacked([signals[name] for name in outputs], len(inputs))
    unwanted = [free[name] if name in dont_cares.gates else 0 for name in outputs]
    return BooleanFunction(inputs, outputs, values, ~unpacked(unwanted, len(inputs)), notes)
