"""A network of step units on bits, in the Berkeley Logic Interchange Format (BLIF).

BLIF has no weights, only sums of products. A neuron is one `.names` table of its prime implicants
(Muroga, 1971) while those are few. A wider one is a tree of full adders (Warners, 1998), which
grows only with the binary digits of its weights.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from neuronkit.core.columns import NumberColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Number
from neuronkit.core.network import Network
from neuronkit.explain.words import title
from neuronkit.export.programs.integers import InexactError, WholeNetwork, whole_network
from neuronkit.export.syntax import Identifiers, checked_name, comment_text, one_line

# A neuron past either limit becomes adders. Higher limits keep more neurons as one table each, but
# a table can double in length with each source.
_MOST_IMPLICANTS = 256
_MOST_SOURCES = 256


class _Literal(NamedTuple):
    """A signal with the value that counts: "1", or "0" for its opposite."""

    signal: str
    value: str = "1"

    def symbol(self, holds: bool) -> str:
        return "1" if holds == (self.value == "1") else "0"


_Term = tuple[int, _Literal]


def to_blif(network: Network, *, name: str = "model") -> str:
    """One combinational model, whose ports keep the network's names where BLIF allows them."""
    scaled = _on_bits(network)
    whole = scaled.network
    # In whole numbers, an input of 1 may be given as 10 or 100.
    ones = [10 ** scaled.formats[one.column].decimals for one in whole.inputs.features]
    ones += [1] * whole.n_neurons
    writer = _Writer()
    signals = dict(enumerate(map(writer.new_name, whole.inputs.names)))
    inputs, outputs, copies = list(signals.values()), [], []
    for wanted, signal in zip(whole.output_names, whole.output_signals, strict=True):
        own_input = signal < len(inputs) and wanted == whole.inputs.names[signal]
        outputs.append(inputs[signal] if own_input else writer.new_name(wanted))
        if signals.setdefault(signal, outputs[-1]) != outputs[-1]:
            copies.append((signals[signal], outputs[-1]))
    for layer, span, _ in whole.stages:
        sources = [signals[source] for source in layer.sources.tolist()]
        for at, signal in enumerate(range(span.start, span.stop)):
            if signal not in signals:
                signals[signal] = writer.new_name(layer.units[at])
            sizes = zip(layer.sources.tolist(), layer.weights[at].tolist(), strict=True)
            weights = [
                (signals[source], int(size) * ones[source]) for source, size in sizes if size
            ]
            vetoes = [sources[place] for place in layer.vetoing(at)]
            writer.neuron(signals[signal], weights, int(layer.thresholds[at]), vetoes)
    for source, output in copies:
        writer.table([source], output, ["1"])
    header = [f"{title(network)}, exported by neuronkit. Every signal is 0 or 1."]
    if network.readout.labels:
        header.append(f"The output is 1 for {network.readout.subject}.")
    lines = [
        *(f"# {comment_text(line)}" for line in header),
        f".model {checked_name(name)}",
        " ".join([".inputs", *inputs]),
        " ".join([".outputs", *outputs]),
        *writer.lines,
        ".end",
    ]
    return "\n".join(lines) + "\n"


def _on_bits(network: Network) -> WholeNetwork:
    """The network in whole numbers, or the reason that it is no Boolean circuit."""
    for feature in network.inputs.features:
        spec = network.inputs.specs[feature.column]
        bit = isinstance(spec, NumberColumn) and {spec.low, spec.high} <= {None, 0, 1}
        if not bit or not isinstance(feature, Number):
            raise NeuronkitError(
                f'BLIF takes inputs of 0 or 1, and "{feature.column}" is a column of other values. '
                "Export this model to verilog or c."
            )
    gives_bits = not network.has_target or len(network.readout.labels) == 2
    if not gives_bits or not network.is_bit[len(network.inputs) :].all():
        raise NeuronkitError(
            "BLIF takes neurons and answers of 0 or 1, and this model has others. "
            "Export it to verilog or c."
        )
    try:
        return whole_network(network)
    except InexactError as reason:
        raise NeuronkitError(
            f"BLIF takes whole or typed weights, but {reason}. Export this model to verilog or c."
        ) from None


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names = Identifiers()

    def new_name(self, wanted: str) -> str:
        """A space ends a name, # starts a comment, a backslash joins lines, and a dot commands."""
        return self._names.unique(re.sub(r"[\s#\\]|^\.", "_", one_line(wanted)) or "_")

    def table(self, sources: Sequence[str], output: str, cubes: Sequence[str]) -> None:
        self.lines.append(" ".join([".names", *sources, output]))
        self.lines += [f"{cube} 1".lstrip() for cube in cubes]

    def neuron(
        self, name: str, weights: Sequence[tuple[str, int]], threshold: int, vetoes: Sequence[str]
    ) -> None:
        if vetoes:
            unvetoed = self.new_name(f"{name}_sum")
            self.neuron(unvetoed, weights, threshold, ())
            return self.table([unvetoed, *vetoes], name, ["1" + "0" * len(vetoes)])
        rule = " ".join(f"{weight:+d}*{source}" for source, weight in weights) or "0"
        self.lines.append(f"# {name} = ({rule} >= {threshold})")
        # A negative weight is a positive one on the signal's opposite, with a higher threshold.
        threshold -= sum(weight for _, weight in weights if weight < 0)
        terms = [
            (abs(size), _Literal(source, "1" if size > 0 else "0")) for source, size in weights
        ]
        terms.sort(key=lambda term: -term[0])
        total = sum(size for size, _ in terms)
        if not 0 < threshold <= total:
            return self.table([], name, [""] if threshold <= 0 else [])
        if len(terms) <= _MOST_SOURCES:
            cubes = list(islice(_prime_implicants(terms, threshold, total), _MOST_IMPLICANTS + 1))
            if len(cubes) <= _MOST_IMPLICANTS:
                return self.table([literal.signal for _, literal in terms], name, cubes)
        return self._adders(name, terms, threshold, total)

    def _adders(self, name: str, terms: Sequence[_Term], threshold: int, total: int) -> None:
        """The sum plus 2^k - threshold carries into digit k just when it reaches the threshold."""
        n_digits, one = total.bit_length(), self.new_name(f"{name}_one")
        self.table([], one, [""])
        addends = [*terms, (2**n_digits - threshold, _Literal(one))]
        carries: list[_Literal] = []
        for place in range(n_digits):
            column = deque([*(literal for size, literal in addends if size >> place & 1), *carries])
            carries = []
            while len(column) > 1:
                bits = [column.popleft() for _ in range(min(3, len(column)))]
                carries.append(self._counting(f"{name}_carry", bits, (2, 3)))
                if column:
                    column.append(self._counting(f"{name}_sum", bits, (1, 3)))
        # The whole is below 2^(k + 1), so at most one of the last carries is 1.
        cubes = ["-" * at + "1" + "-" * (len(carries) - at - 1) for at in range(len(carries))]
        self.table([carry.signal for carry in carries], name, cubes)

    def _counting(self, stem: str, bits: Sequence[_Literal], counts: Sequence[int]) -> _Literal:
        """A new signal that is 1 when the number of bits that hold is one of `counts`."""
        cubes = [
            "".join(bit.symbol(bool(row >> at & 1)) for at, bit in enumerate(bits))
            for row in range(2 ** len(bits))
            if row.bit_count() in counts
        ]
        output = self.new_name(stem)
        self.table([bit.signal for bit in bits], output, cubes)
        return _Literal(output)


def _prime_implicants(terms: Sequence[_Term], needed: int, total: int) -> Iterator[str]:
    """Minimal sets of terms that reach `needed`. They come largest first, and sum to `total`."""
    if needed <= 0:
        yield "-" * len(terms)
    elif needed <= total:
        (size, literal), *rest = terms
        for symbol, left in ((literal.value, needed - size), ("-", needed)):
            for cube in _prime_implicants(rest, left, total - size):
                yield symbol + cube
