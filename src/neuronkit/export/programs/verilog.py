"""A synthesisable Verilog-2001 module: combinational, or clocked for a net in time."""

from dataclasses import dataclass

from neuronkit.core.columns import ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.features import Band, Number
from neuronkit.core.network import Network
from neuronkit.export import cells
from neuronkit.export.header import header_lines
from neuronkit.export.programs.integers import WholeNetwork, scaled, whole_network
from neuronkit.export.programs.program import program, render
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
    scale: int
    blank: str | None


class _Verilog(Syntax):
    def __init__(self, whole: WholeNetwork) -> None:
        names, inputs = Identifiers(), whole.network.inputs
        self.ports: dict[str, _Port] = {}
        for spec in inputs.columns:
            stem = names.make(spec.name, "{}")
            flag = None if spec.name in inputs.needed else f"blank_{stem}"
            self.ports[spec.name] = _Port(spec, stem, whole.column_scales.get(spec.name, 1), flag)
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
        codes = cells.blank_numbers(spec) if isinstance(spec, NumberColumn) else []
        whole = [float(scaled(code, port.scale)) for code in codes]
        tests = [f"{self.cell(spec)} == {self.number(code)}" for code in whole if not code % 1]
        tests += [port.blank] if port.blank else []
        return f"({self.any_of(tests)})" if tests[1:] else next(iter(tests), _NEVER)

    def number(self, value: float) -> str:
        size = abs(int(value))
        return "-" * int(value < 0) + (str(size) if size < 2**31 else f"64'sd{size}")

    def earlier(self, signal: str, delay: int) -> str:
        return f"past_{signal}[{delay}]"

    def tiredness(self, signal: str) -> str:
        return f"tiredness_{signal}"


def to_verilog(network: Network, *, name: str = "model") -> str:
    whole = whole_network(network)
    syntax = _Verilog(whole)
    code = program(whole.network, syntax, loops=False)
    results = [step for step in code.results if step.name != "risk"]
    ports = syntax.ports.values()
    has_text = any(isinstance(port.spec, TextColumn) for port in ports)
    usage = [_NUMBERS, *[_CATEGORIES] * has_text, *[_IN_TIME] * network.runs_in_time]
    outputs = Identifiers(*(step.name for step in code.steps))
    width, signed = _number_format(whole)
    return render(
        "model.v.jinja",
        header=header_lines(network, (step.title for step in results), *usage),
        network=network,
        code=code,
        syntax=syntax,
        name=_module_name(checked_name(name)),
        ports=ports,
        outputs={outputs.make(step.title, "out_{}"): step for step in results},
        can_be_blank=any(syntax.is_blank(port.spec) != _NEVER for port in ports),
        labels=network.readout.labels,
        sum_scale=whole.sum_scale,
        width=width,
        signed=int(signed),
        sum_bits=_sum_bits(whole.network),
    )


def _module_name(name: str) -> str:
    """A backslash makes a name of what may be a keyword, such as xor."""
    return f"\\{name}" if name != "model" and name.isalnum() and name.islower() else name


def _number_format(whole: WholeNetwork) -> tuple[int, bool]:
    """A neuron set by hand takes bits unless told otherwise. A table's numbers get ample room."""
    network = whole.network
    features = network.inputs.features
    sizes = [abs(cut) for band in features if isinstance(band, Band) for _, cut in band.bounds]
    sizes += [abs(one.blank) for one in features if isinstance(one, Number) and one.blank]
    for spec in network.inputs.columns:
        if isinstance(spec, NumberColumn):
            ends = (end for end in (spec.low, spec.high) if end is not None)
            sizes += [abs(end) * whole.column_scales[spec.name] for end in ends]
    if not sizes and network.kind in ("neuron", "network", "logic"):
        return 1, False
    return (32 if max(sizes, default=0) < 2**24 else 64), True


def _sum_bits(network: Network) -> int:
    """The bits that a sum needs beyond a signal's, with its threshold and tiredness taken off."""
    reach = 0.0
    for layer in network.layers:
        sizes = abs(layer.weights).sum(axis=1) + abs(layer.thresholds)
        fatigue = layer.fatigue.rise + layer.fatigue.recovery if layer.fatigue else 0
        reach = max(reach, sizes.max() + fatigue)
    return int(reach).bit_length() + 1
