"""The one integer network that both the integer C and the Verilog are written from.

It is exact where that is possible. Otherwise it is quantised, and checked against the model.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.cases import as_cases
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.forward import run_columns
from neuronkit.core.naming import counted, number_text
from neuronkit.core.network import Network
from neuronkit.core.outputs import Outcome
from neuronkit.export.header import header_lines
from neuronkit.export.programs.integers import (
    InexactError,
    WholeNetwork,
    whole_columns,
    whole_network,
)
from neuronkit.export.programs.program import Program, program
from neuronkit.export.programs.quantisation import QuantisedNetwork, quantise
from neuronkit.export.steps import Step, input_values, unanswerable
from neuronkit.export.syntax import Syntax
from neuronkit.tables.cells import input_columns
from neuronkit.tables.reading import read_table
from neuronkit.tables.table import Table

# The loss is the share of decisions that change, or for a number its error over its spread.
# 8 bits are chosen up to the first; beyond the second, any width is refused.
GOOD_LOSS, MOST_LOSS = 0.005, 0.01
# A rare answer could vanish within those shares, so each may lose this many times as much.
_EACH_ANSWER = 5
# Fewer rows cannot show a loss as small as GOOD_LOSS.
_ENOUGH_ROWS = 200
# More rows than this add memory and time, but no certainty. A wide network gets fewer.
_MOST_ROWS, _MOST_VALUES = 100_000, 10_000_000

_SCORE = "score is the last unit's sum minus its threshold; of several units, the winner's. "
_CLIPPED = (
    "clipped is 1 if a value lay well beyond any that the export was made for. The nearest value "
    "that fits took its place, so the answer may differ from the model's."
)


@dataclass(frozen=True)
class Agreement:
    """How close the integers come to the model.

    Attributes
    ----------
    loss : float
        Comparable with `GOOD_LOSS` and `MOST_LOSS`.
    words : str
        The finding, to follow "it".
    """

    loss: float
    words: str


@dataclass(frozen=True)
class Chip:
    """A model in integers, and what the user should know about it.

    Attributes
    ----------
    model : Network
    integers : WholeNetwork or QuantisedNetwork
    report : str
        Whether it is exact, or how well it agrees with the model.
    """

    model: Network
    integers: WholeNetwork | QuantisedNetwork
    report: str

    @property
    def value_bits(self) -> int:
        """The width of a signed input that holds every known value with room to spare."""
        integers = self.integers
        sizes = [2 * own.largest * own.scale for own in integers.formats.values()]
        sizes += [len(getattr(spec, "categories", ())) for spec in integers.inputs.columns]
        if isinstance(integers, QuantisedNetwork):
            sizes += abs(np.append(integers.rescale.low, integers.rescale.high)).tolist()
        return bits_for(max(sizes, default=0) + 1)

    def program(self, syntax: Syntax) -> Program:
        """For a quantised network, the template works out `outputs`, `best` and `clipped`."""
        integers = self.integers
        if isinstance(integers, QuantisedNetwork):
            inputs, results = integers.inputs, _quantised_results(self.model, integers, syntax)
            values = input_values(inputs, syntax)
            return Program(unanswerable(inputs, syntax), values, [], results, [], [])
        code = program(integers.network, syntax, loops=False)
        steps = {step.title: step for step in code.results}
        for at, (name, table) in enumerate(integers.tables.items(), len(self.model.outputs)):
            expression = _looked_up(table, steps["total"].expression, syntax)
            plain = name in ("prediction", "risk")
            steps[name] = Step(name if plain else f"output{at}", expression, name)
        return replace(code, results=[steps[output.name] for output in self.model.outputs])

    def scale(self, result: Step) -> str:
        """What the model's result is multiplied by, in words. Empty if it is not."""
        integers = self.integers
        if result.kind != "number":
            return ""
        if isinstance(integers, QuantisedNetwork):
            scale = integers.output_scale
        else:
            scale = integers.scales[result.title]
        return "" if scale == 1 else f"times {number_text(scale)}"

    def header(self, code: Program, *usage: str) -> list[str]:
        """The lines of the comment at the top of the file."""
        titles = [step.title for step in code.results]
        notes = [self.report]
        if isinstance(self.integers, QuantisedNetwork):
            titles = titles[:1] if self.model.readout.labels else titles[:-1]
            notes.append(_SCORE + _CLIPPED if self.model.readout.labels else _CLIPPED)
        return header_lines(self.model, titles, *notes, *usage)


def bits_for(size: float) -> int:
    """The narrowest of C's signed types, from 16 bits, that holds this size."""
    for bits in (16, 32, 64):
        if size < 2 ** (bits - 1):
            return bits
    raise NeuronkitError(
        "This model's numbers need more than 64 bits as integers. Give its columns in larger "
        "units, or its weights and cuts with fewer digits."
    )


def for_chip(
    network: Network,
    rows: Any = None,
    bits: int | None = None,
    report: Callable[[str], object] | None = None,
) -> Chip:
    """The model in integers.

    Parameters
    ----------
    network : Network
    rows : path, data frame, matrix or dict, optional
        Typical cases. They show each column's decimals and range, and check the result.
    bits : {8, 16}, optional
        The width of quantised weights. By default 8, if enough rows show that it is good enough.
    report : callable, optional
        Is given the sentence that says how well the integers agree with the model.

    Examples
    --------
    >>> from neuronkit import MCPNeuron
    >>> print(for_chip(MCPNeuron([1, 1], 2)).report)
    The export is exact for values that are whole once scaled.
    """
    if bits not in (None, 8, 16):
        raise NeuronkitError(f"{setting('bits')} must be 8 or 16, not {bits}.")
    columns = None if rows is None else _answerable_rows(network, rows)
    try:
        whole = whole_network(network, columns)
    except InexactError as error:
        _require_quantisable(network, str(error), has_rows=columns is not None)
        assert columns is not None
        chip = _quantised(network, columns, bits)
    else:
        chip = _exact(network, whole, columns)
    if report:
        report(chip.report)
    return chip


def _exact(network: Network, whole: WholeNetwork, columns: Columns | None) -> Chip:
    report = "The export is exact for values that are whole once scaled."
    if columns is None or network.runs_in_time:
        return Chip(network, whole, report)
    found = _answers(
        whole.network, run_columns(whole.network, whole_columns(columns, whole.formats))
    )
    if not network.readout.labels:
        names = ["total"] if network.card else [output.name for output in network.outputs]
        found = found / [whole.scales[name] for name in names[: found.shape[1]]]
    agreement = _agreement(network, columns, found)
    if agreement.loss > MOST_LOSS:
        raise NeuronkitError(
            f"In integers this model {agreement.words}, as their last decimals decide. "
            "Give the columns in smaller units, or export it without integers."
        )
    return Chip(network, whole, f"{report} It {agreement.words}.")


def _answerable_rows(network: Network, rows: Any) -> Columns:
    if isinstance(rows, str | os.PathLike):
        rows = read_table(rows)
    if isinstance(rows, Table):
        columns: Columns = input_columns(rows, network.inputs)
    else:
        columns = as_cases(rows, network.inputs, nan_is_blank=True).columns or {}
    kept = np.flatnonzero(network.inputs.answerable(columns))
    if not len(kept):
        raise NeuronkitError(f"{setting('rows')} holds no row that the model can answer.")
    most = min(_MOST_ROWS, max(_MOST_VALUES // network.layer_starts[-1], _ENOUGH_ROWS))
    if len(kept) > most:
        kept = np.random.default_rng(0).choice(kept, most, replace=False)
    return {name: column[kept] for name, column in columns.items()}


def _require_quantisable(network: Network, reason: str, *, has_rows: bool) -> None:
    start = f"This model cannot be exact in integers, since {reason}."
    if network.card:
        raise NeuronkitError(f"{start} Round the card's points in its model file.")
    softmax = [layer for layer in network.layers if layer.activation == "softmax"]
    if network.readout.labels:
        softmax = [layer for layer in softmax if layer is not network.layers[-1]]
    plain = all(layer.plain for layer in network.layers) and len(network.inputs) > 0
    if not (plain and network.chained) or network.runs_in_time or softmax:
        raise NeuronkitError(
            f"{start} Nor can it be quantised: that takes layers that each read the one before, "
            "with no veto, delay, fatigue, strict or bipolar unit, and softmax only to choose a "
            "label. Export it to c without integers."
        )
    if not has_rows:
        raise NeuronkitError(
            f"{start} To quantise it, give typical rows, such as its training table, with "
            f"{setting('rows')}."
        )


def _quantised(network: Network, columns: Columns, bits: int | None) -> Chip:
    few = len(next(iter(columns.values()))) < _ENOUGH_ROWS
    for width in [bits] if bits else [16] if few else [8, 16]:
        quantised = quantise(network, columns, width)
        answers = quantised.run(whole_columns(columns, quantised.formats))
        labelled = bool(network.readout.labels)
        found = answers.classes if labelled else answers.outputs / quantised.output_scale
        agreement = _agreement(network, columns, found)
        if agreement.loss <= GOOD_LOSS:
            break
    if agreement.loss > MOST_LOSS:
        fix = (
            f"Try {setting('bits', 16)}."
            if width == 8
            else "A few extreme values, in training or in the rows, can stretch a column's range "
            "this far: correct them and fit again, or export it to c without integers."
        )
        raise NeuronkitError(
            f"Quantised to {width} bits, the export {agreement.words}, which is too poor. {fix}"
        )
    report = f"Quantised to {width} bits, the export {agreement.words}."
    if few:
        report += f" Fewer than {_ENOUGH_ROWS} rows say little about other cases."
    chip = Chip(network, quantised, report)
    if chip.value_bits > 32:
        name, _ = max(quantised.formats.items(), key=lambda item: item[1].largest * item[1].scale)
        raise NeuronkitError(
            f'A quantised model takes 32-bit inputs, and the values and codes of "{name}" need '
            "more. Give that column in larger units, or its codes with fewer digits."
        )
    return chip


def _answers(network: Network, outcome: Outcome) -> IntArray | FloatArray:
    """Positions among the labels, or else a column for each number that the answer rests on."""
    if network.readout.labels:
        return network.classes(outcome)
    return outcome.sums if network.card else outcome.outputs


def _agreement(network: Network, columns: Columns, found: IntArray | FloatArray) -> Agreement:
    wanted = _answers(network, run_columns(network, columns))
    if network.readout.labels:
        return _same_decisions(wanted, found, network.readout.labels)
    if not network.is_bit[network.output_signals].all():
        return _close_numbers(wanted, found)
    same = np.isclose(wanted, found).all(axis=1)
    return _same_decisions(np.ones_like(same), same, ())


def _same_decisions(wanted: Any, found: Any, labels: Iterable[object]) -> Agreement:
    changed = wanted != found
    loss, total = float(changed.mean()), len(changed)
    percent = np.floor(1000 * (total - changed.sum()) / total) / 10
    words = (
        f"agrees with the model on {total - changed.sum():,} of {counted(total, 'row')} "
        f"({number_text(percent)}%)"
    )
    rare = ""
    for place, label in enumerate(labels):
        own = changed[wanted == place]
        # One row on a boundary is forgiven, unless it is the only one.
        lost = own.sum() - (len(own) > 1)
        if (share := lost / max(len(own), 1) / _EACH_ANSWER) > max(loss, GOOD_LOSS):
            kept = f"{len(own) - own.sum():,} of the {len(own):,}"
            loss, rare = share, f', and on {kept} that it calls "{label}"'
    return Agreement(loss, words + rare)


def _close_numbers(wanted: IntArray | FloatArray, found: IntArray | FloatArray) -> Agreement:
    errors = abs(found - wanted)
    typical, spread = np.sqrt((errors**2).mean(axis=0)), wanted.std(axis=0)
    # An output that never varies is measured against its own size.
    size = np.maximum(abs(wanted[0]), 1e-3)
    loss = float((typical / np.where(spread > 1e-12 * size, spread, size)).max())
    return Agreement(
        loss,
        f"differs from the model by {typical.max():.2g} (root mean square) on "
        f"{counted(len(wanted), 'row')}, which is {loss:.2%} of the predictions' standard "
        f"deviation, and by at most {errors.max():.2g}",
    )


def _quantised_results(network: Network, quantised: QuantisedNetwork, syntax: Syntax) -> list[Step]:
    clipped = Step("clipped", "clipped", "clipped", "bit")
    if labels := network.readout.labels:
        label, winner = ("best", "best") if labels[2:] else ("outputs[0] >= 0", "0")
        score = Step("score", f"outputs[{winner}]", "score")
        return [Step("prediction", label, "prediction", "label"), score, clipped]
    signals = [output for output in network.outputs if output.source == "signal"]
    results = []
    for output, offset in zip(signals, quantised.offsets.tolist(), strict=True):
        name = f"output{output.place}" if signals[1:] else output.name
        step = Step(name, syntax.minus(f"outputs[{output.place}]", -offset), output.name)
        is_bit = network.is_bit[network.output_signals[output.place]]
        results.append(replace(step, kind="bit") if is_bit else step)
    return [*results, clipped]


def _looked_up(table: dict[int, int], total: str, syntax: Syntax) -> str:
    """The table's entries, joined by straight lines and rounded to the nearest."""
    number = syntax.number
    lowest, highest = min(table), max(table)
    cases = [(f"{total} <= {number(lowest)}", number(table[lowest]))]
    for (low, below), (high, above) in pairwise(table.items()):
        value, gap = number(above), high - low
        if gap > 1 and above != below:
            rise = f"({syntax.minus(total, low)}) * {number(abs(above - below))} + {gap // 2}"
            value = f"{number(below)} {'+' if above > below else '-'} ({rise}) / {number(gap)}"
        cases.append((f"{total} <= {number(high)}", value))
    last = number(table[highest])
    return syntax.choose(cases[:-1] if cases[-1][1] == last else cases, last)
