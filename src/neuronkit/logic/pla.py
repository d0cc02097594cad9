"""The Berkeley PLA format, as the espresso minimiser defines it."""

import re
from dataclasses import dataclass, field

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted, listed, made_unique
from neuronkit.logic.circuit_text import Line, lines_of
from neuronkit.logic.cubes import Cube, marked, require_agreement
from neuronkit.logic.function import BooleanFunction

# A type lists the sets that the file gives: f is on, r is off and d is don't-care.
_TYPES = ("f", "r", "fd", "fr", "dr", "fdr")
# These tell a minimiser how to work, and leave the function as it is.
_HINTS = (".model", ".name", ".pair", ".phase")
_SYNONYMS = str.maketrans("234xX", "-~1--", "|")


@dataclass
class _Pla:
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
            line.require_size(self.counts.get(".i", 0), self.counts.get(".o", 0))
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


def parse_pla(text: str, file: str = "The PLA") -> BooleanFunction:
    """Read a PLA's text. `file` is its name in messages."""
    pla = _Pla()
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
    return _function(pla, file)


def _function(pla: _Pla, file: str) -> BooleanFunction:
    n_inputs, n_outputs = pla.counts[".i"], pla.counts[".o"]
    inputs, outputs = pla.named(".ilb", n_inputs, "x"), pla.named(".ob", n_outputs, "y")
    on, off, free = (
        marked(pla.cubes if letter in pla.sets else [], n_inputs, n_outputs, symbol)
        for letter, symbol in ("f1", "r0", "d-")
    )
    require_agreement(pla.cubes, on & off, outputs, f"{file}: lines")
    if "r" not in pla.sets:
        off = ~(on | free)
    elif "f" not in pla.sets:
        on = ~(off | free)
    # Readers differ on a row that is both given and don't-care. Keeping it suits them all.
    return BooleanFunction(inputs, outputs, on, np.logical_or(on, off))
