"""A synthesisable Verilog-2001 module: combinational, or clocked for a net in time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from neuronkit.core.columns import ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.network import Network
from neuronkit.export.programs.chip import Chip, for_chip
from neuronkit.export.programs.integers import FixedPoint, blank_codes
from neuronkit.export.programs.program import Program, render
from neuronkit.export.programs.quantisation import (
    BLANK,
    LEAK_SHIFTS,
    POSITION_BITS,
    QuantisedLayer,
    QuantisedNetwork,
    Rescale,
)
from neuronkit.export.syntax import Identifiers, Syntax, checked_name

_NEVER = "1'b0"
_NUMBERS = (
    "A number is a whole number of WIDTH bits, in two's complement if SIGNED is 1. Set these "
    "parameters to hold every value that can come: with a WIDTH of 1, each input is a bit."
)
_CATEGORIES = "A category is its code below; any other code is a new category."
_IN_TIME = (
    "One clock cycle is one tick. Set the inputs, read the outputs, and then raise clk. "
    "A rising edge while reset is 1 clears all memory."
)


@dataclass(frozen=True)
class _Port:
    """`blank` is the name of its flag, unless the model has no rule for a blank."""

    spec: ColumnSpec
    stem: str
    format: FixedPoint | None
    blank: str | None


class _Wire(NamedTuple):
    """A signed wire. `bits` is a number or an expression."""

    name: str
    bits: int | str
    expression: str


class _Verilog(Syntax):
    def __init__(self, chip: Chip) -> None:
        names, inputs, formats = Identifiers(), chip.integers.inputs, chip.integers.formats
        self.quantised = isinstance(chip.integers, QuantisedNetwork)
        self.ports: dict[str, _Port] = {}
        for spec in inputs.columns:
            stem = names.make(spec.name, "{}")
            flag = None if spec.name in inputs.needed else f"blank_{stem}"
            self.ports[spec.name] = _Port(spec, stem, formats.get(spec.name), flag)
        self.reserved = [
            f"{role}_{port.stem}"
            for port in self.ports.values()
            for role in ("in", "value", "blank")
        ]

    def cell(self, spec: ColumnSpec) -> str:
        stem = self.ports[spec.name].stem
        return f"in_{stem}" if isinstance(spec, TextColumn) else f"value_{stem}"

    def is_blank(self, spec: ColumnSpec) -> str:
        port = self.ports[spec.name]
        codes = (
            blank_codes(spec, port.format) if isinstance(spec, NumberColumn) and port.format else []
        )
        tests = [f"{self.cell(spec)} == {self.number(code)}" for code in codes]
        tests += [port.blank] if port.blank else []
        return f"({self.any_of(tests)})" if tests[1:] else next(iter(tests), _NEVER)

    def number(self, value: float) -> str:
        if value == BLANK and self.quantised:
            return "BLANK"
        size = abs(int(value))
        digits = str(size) if size < 2**31 else f"64'sd{size}"
        return f"-{digits}" if value < 0 else digits

    def earlier(self, signal: str, delay: int) -> str:
        return f"past_{signal}[{delay}]"

    def tiredness(self, signal: str) -> str:
        return f"tiredness_{signal}"


def to_verilog(
    network: Network,
    *,
    name: str = "model",
    rows: Any = None,
    bits: int | None = None,
    report: Callable[[str], object] | None = None,
) -> str:
    """A Verilog module. `rows`, `bits` and `report` are those of `for_chip`."""
    module, chip = _module_name(checked_name(name)), for_chip(network, rows, bits, report)
    syntax, integers = _Verilog(chip), chip.integers
    code, ports = chip.program(syntax), syntax.ports.values()
    usage = [_NUMBERS]
    if any(isinstance(port.spec, TextColumn) for port in ports):
        usage.append(_CATEGORIES)
    if network.runs_in_time:
        usage.append(_IN_TIME)
    if isinstance(integers, QuantisedNetwork):
        quantised, (width, signed) = integers, (chip.value_bits, True)
        wires, clips = _quantised_wires(integers, code, syntax)
        sum_bits = integers.largest_output.bit_length() + 1
    else:
        quantised, (width, signed) = None, _number_format(chip)
        wires, clips = _exact_wires(code), ""
        sum_bits = integers.largest_sum(1).bit_length() + 1
    outputs = Identifiers(*(wire.name for wire in wires))
    return render(
        "model.v.jinja",
        header=chip.header(code, *usage),
        network=network,
        chip=chip,
        code=code,
        syntax=syntax,
        name=module,
        ports=ports,
        outputs={outputs.make(step.title, "out_{}"): step for step in code.results},
        can_be_blank=any(syntax.is_blank(port.spec) != _NEVER for port in ports),
        labels=network.readout.labels,
        width=width,
        signed=int(signed),
        sum_bits=sum_bits,
        wires=wires,
        quantised=quantised,
        clips=clips,
    )


def _module_name(name: str) -> str:
    """A backslash makes a name of what may be a keyword, such as xor."""
    return f"\\{name}" if name != "model" and name.isalnum() and name.islower() else name


def _number_format(chip: Chip) -> tuple[int, bool]:
    """A neuron set by hand takes bits unless told otherwise. A table's numbers get ample room."""
    size = max((own.largest * own.scale for own in chip.integers.formats.values()), default=0)
    if not size and not chip.model.has_target:
        return 1, False
    return (32 if size < 2**24 else 64), True


def _exact_wires(code: Program) -> list[_Wire]:
    return [
        _Wire(step.name, "SIGNAL_BITS" if step.kind == "bit" else "SUM_BITS", step.expression)
        for step in code.steps
    ]


def _quantised_wires(
    quantised: QuantisedNetwork, code: Program, syntax: _Verilog
) -> tuple[list[_Wire], str]:
    """The wires, which end in the last layer's levels, and the condition for `clipped`."""
    wires, clips, blank = [], [], syntax.number(BLANK)
    for at, (value, fill) in enumerate(zip(code.inputs, quantised.blank_levels, strict=True)):
        name = f"input_{at}"
        level, clip = _rescaled(name, quantised.rescale, at, syntax)
        if blank in value:
            level, clip = f"{name} == {blank} ? {fill}\n: {level}", f"{name} != {blank} && ({clip})"
        wires += [
            _Wire(name, "SIGNAL_BITS", value),
            _Wire(f"level_0_{at}", quantised.bits + 1, level),
        ]
        clips.append(clip)
    for number, layer in enumerate(quantised.layers, 1):
        width = 32 if layer is quantised.layers[-1] else quantised.bits + 1
        for unit in range(len(layer.biases)):
            own, clip = _unit_wires(layer, number, unit, syntax)
            wires += [*own[:-1], own[-1]._replace(name=f"level_{number}_{unit}", bits=width)]
            clips.append(clip)
    return wires, syntax.any_of([f"({clip})" for clip in clips if clip])


def _unit_wires(
    layer: QuantisedLayer, number: int, unit: int, syntax: _Verilog
) -> tuple[list[_Wire], str]:
    """As `QuantisedLayer.run`, for one unit. The last wire is its output."""
    weights, stem = layer.weights[unit].tolist(), f"{number}_{unit}"
    terms = [(weight, f"level_{number - 1}_{at}") for at, weight in enumerate(weights) if weight]
    wires = [
        _Wire(f"sum_{stem}", 32, syntax.minus(syntax.weighted_sum(terms), -layer.biases[unit]))
    ]
    if layer.rescale is None:
        return wires, ""
    if layer.leaky:
        total = wires[-1].name
        shrunk = " - ".join(f"(-{total} >>> {shift})" for shift in LEAK_SHIFTS)
        wires.append(_Wire(f"leaked_{stem}", 32, f"{total} < 0 ? -{shrunk} : {total}"))
    level, clip = _rescaled(wires[-1].name, layer.rescale, unit, syntax)
    wires.append(_Wire(f"position_{stem}", POSITION_BITS + 1, level))
    if layer.curve is not None:
        wires.append(_Wire("", 32, f"curve_{number}(position_{stem}[{POSITION_BITS - 1}:0])"))
    return wires, clip


def _rescaled(value: str, rescale: Rescale, at: int, syntax: _Verilog) -> tuple[str, str]:
    """The value's level, and the condition under which it is clipped."""
    low, high, shift = (int(part[at]) for part in (rescale.low, rescale.high, rescale.shift))
    below, above = f"{value} < {syntax.number(low)}", f"{value} > {syntax.number(high)}"
    level, top = syntax.minus(value, low), high - low
    if shift > 0:
        level, top = f"({level}) >>> {shift}", top >> shift
    elif shift < 0:
        level, top = f"({level}) <<< {-shift}", top << -shift
    ends = [(below, rescale.low_clips), (above, rescale.high_clips)]
    clip = syntax.any_of([test for test, clips in ends if clips])
    return syntax.choose([(below, "0"), (above, str(top))], level), clip
