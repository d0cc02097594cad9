"""A network as one function of a language that has variables: C, Python or Verilog."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from neuronkit.core.layers import Fatigue
from neuronkit.core.network import Network
from neuronkit.export.steps import Arithmetic, Step, Units, result_steps, suits_loops, unanswerable
from neuronkit.export.syntax import WIDTH, Syntax, comment_text, packed, wrapped


@dataclass(frozen=True)
class Memory:
    """What is kept of a signal from tick to tick: its last `ticks` values, and any tiredness."""

    signal: str
    now: str
    ticks: int
    fatigue: Fatigue | None


@dataclass(frozen=True)
class Program:
    """With `inputs`, the template loops over the layers before `steps`.

    It then leaves the last layer in the arrays `sums`, `margins` and `outputs`.
    """

    unanswerable: str | None
    inputs: list[str]
    steps: list[Step]
    results: list[Step]
    memories: list[Memory]
    totals: list[str]  # sums that are not finite if anything overflowed


def program(network: Network, syntax: Syntax, *, loops: bool = True, reasons: int = 0) -> Program:
    arithmetic = Arithmetic(network, syntax)
    inputs = []
    if loops and suits_loops(network):
        inputs = arithmetic.input_values()
        units = range(len(network.layers[-1].units))
        last = Units(*([f"{array}[{unit}]" for unit in units] for array in Units._fields))
    else:
        last = arithmetic.write_out()
    results = result_steps(arithmetic, last, reasons)
    memories = _memories(arithmetic) if network.runs_in_time else []
    steps = arithmetic.needed_for(
        [*(step.expression for step in results), *(memory.now for memory in memories)]
    )
    sums = set(arithmetic.sums.values())
    totals = [step.name for step in steps if step.name in sums]
    return Program(unanswerable(network.inputs, syntax), inputs, steps, results, memories, totals)


def _memories(arithmetic: Arithmetic) -> list[Memory]:
    network = arithmetic.network
    longest: dict[int, int] = {}
    fatigues: dict[int, Fatigue] = {}
    for layer, span, _ in network.stages:
        if layer.delays is not None:
            for signal, delay in zip(layer.sources.tolist(), layer.delays.tolist(), strict=True):
                longest[signal] = max(delay, longest.get(signal, 0))
        if layer.fatigue:
            fatigues |= dict.fromkeys(range(span.start, span.stop), layer.fatigue)
    return [
        Memory(arithmetic.stems[signal], now, longest.get(signal, 0), fatigues.get(signal))
        for signal, now in enumerate(arithmetic.signals)
        if longest.get(signal) or signal in fatigues
    ]


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def _assigned(expression: str, start: str, end: str, brackets: str = "") -> str:
    """On one line if it fits. Otherwise a line for each case, wrapped at operators."""
    if len(start) + len(expression) <= WIDTH - 4 and expression.count("\n") <= 1:
        expression = expression.replace("\n", " ")
        return f"{start} {expression}{end}"
    lines = [line for case in expression.split("\n") for line in wrapped(case)]
    if len(lines) == 1:
        return f"{start} {lines[0]}{end}"
    body = "\n    ".join(lines)
    return f"{start} (\n    {body}\n){end}" if brackets else f"{start}\n    {body}{end}"


def _items(items: Iterable[object], brackets: str, start: int = 8) -> str:
    texts = list(map(str, items))
    if sum(map(len, texts)) + 2 * len(texts) + start <= WIDTH:
        return brackets[0] + ", ".join(texts) + brackets[1]
    lines = packed((f"{text}," for text in texts), WIDTH - 12)
    return brackets[0] + "".join(f"\n    {line}" for line in lines) + "\n" + brackets[1]


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("neuronkit.export", "programs"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        assigned=_assigned, bracketed=_items, comment=comment_text, repr=repr
    )
    return environment
