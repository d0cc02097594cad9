"""What a network is made of, and what follows from that without running any rows."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal, TypeAlias

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.features import Number
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer, check_conventions, check_sources
from neuronkit.core.naming import made_unique
from neuronkit.core.readout import Bits, Readout

# The makers of networks that format 1 knows. Any other learner uses a name of its own.
Kind: TypeAlias = Literal[
    "neuron", "network", "logic", "mp-neuron", "perceptron", "mlp", "scorecard", "checklist"
]


@dataclass(frozen=True, eq=False, repr=False)
class Structure:
    """The data of a `Network`. Its signals are its inputs, and then its units in order.

    `kind` names the builder or learner that made it.
    """

    inputs: Inputs
    layers: tuple[Layer, ...]
    readout: Readout
    kind: Kind | str = "network"
    remark: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "layers", tuple(self.layers))
        check_sources(self.layers, self.layer_starts)
        check_conventions(self.layers, self.has_target)
        self.readout.check(self.layers, self.layer_starts[-1])

    @cached_property
    def layer_starts(self) -> tuple[int, ...]:
        """The signal index of each layer's first unit, then the number of signals."""
        sizes = (len(layer.units) for layer in self.layers)
        return tuple(accumulate(sizes, initial=len(self.inputs)))

    @cached_property
    def signal_names(self) -> tuple[str, ...]:
        units = (unit for layer in self.layers for unit in layer.units)
        return made_unique((*self.inputs.names, *units))

    @cached_property
    def output_signals(self) -> list[int]:
        if isinstance(self.readout, Bits):
            return list(self.readout.signals)
        return list(range(*self.layer_starts[-2:]))

    @property
    def output_names(self) -> tuple[str, ...]:
        return self.readout.names if isinstance(self.readout, Bits) else self.layers[-1].units

    @property
    def answer_name(self) -> str:
        """What a single answer is called."""
        return self.readout.target

    @property
    def is_card(self) -> bool:
        """It is a scorecard or a checklist."""
        return self.kind in ("scorecard", "checklist")

    @property
    def is_mlp(self) -> bool:
        return self.kind == "mlp"

    @property
    def has_target(self) -> bool:
        """It predicts a column of a table, and does not just give some of its signals."""
        return not isinstance(self.readout, Bits)

    @property
    def gives_probabilities(self) -> bool:
        """Its last layer gives each label's chance. A card's come from its table instead."""
        return bool(self.readout.labels) and self.layers[-1].activation in ("sigmoid", "softmax")

    @cached_property
    def is_bit(self) -> BoolArray:
        """Which signals are always 0 or 1. The inputs of a logic network are meant to be."""
        inputs = [self.kind == "logic" or not isinstance(f, Number) for f in self.inputs.features]
        steps = [layer.activation == "step" and not layer.bipolar for layer in self.layers]
        units = [step for step, layer in zip(steps, self.layers, strict=True) for _ in layer.units]
        return np.array(inputs + units, bool)

    @cached_property
    def is_bipolar(self) -> BoolArray:
        """Which signals are always -1 or 1."""
        units = [layer.bipolar for layer in self.layers for _ in layer.units]
        return np.array([False] * len(self.inputs) + units, bool)

    @property
    def input_levels(self) -> tuple[int, int]:
        """What false and true are in its truth table."""
        return (-1, 1) if any(layer.bipolar for layer in self.layers) else (0, 1)

    @cached_property
    def _output_bits(self) -> bool:
        return bool((self.is_bit | self.is_bipolar)[self.output_signals].all())

    @cached_property
    def tolerances(self) -> tuple[float, ...]:
        """Each layer's tolerance. For typed numbers it is the most that rounding can lose."""
        return tuple(map(self._tolerance, self.layers))

    def _tolerance(self, layer: Layer) -> float:
        if layer.activation != "step":
            return 0.0
        if layer.tolerance is not None:
            return layer.tolerance
        whole = not (layer.weights % 1).any() and not layer.fatigue
        exact = whole and self.is_bit[layer.sources].all()
        return 0.0 if exact else (len(layer.sources) + 3) * 2.0**-53

    @cached_property
    def stages(self) -> list[tuple[Layer, slice, float]]:
        """Each layer with its units' place among the signals, and its tolerance."""
        spans = map(slice, self.layer_starts, self.layer_starts[1:])
        return list(zip(self.layers, spans, self.tolerances, strict=True))

    @cached_property
    def chained(self) -> bool:
        """Each layer reads exactly the one before it, and the last layer is the output."""
        starts = (0, *self.layer_starts)
        return (
            self.output_signals == list(range(*starts[-2:]))
            and all(
                np.array_equal(layer.sources, np.arange(starts[at], starts[at + 1]))
                for at, layer in enumerate(self.layers)
            )
            and bool(self.layers)
        )

    @property
    def is_dense(self) -> bool:
        """It is a chain of weight matrices, and not a circuit that happens to lie in layers."""
        return self.chained and self.kind != "logic"

    @cached_property
    def feeds_forward(self) -> bool:
        """It is chained, and each unit's output follows from its own sum alone."""
        plain = not any(self.tolerances) and all(layer.plain for layer in self.layers)
        return self.chained and plain and not self.runs_in_time

    @cached_property
    def category_sums(self) -> dict[str, FloatArray]:
        """In a chained network, what each line of a text column's lookup adds to the first sums."""
        weights, lookups = self.layers[0].weights, self.inputs.lookups.items()
        return {name: lookup.values @ weights[:, lookup.inputs].T for name, lookup in lookups}

    @cached_property
    def runs_in_time(self) -> bool:
        return any(layer.delays is not None or layer.fatigue for layer in self.layers)

    @property
    def n_neurons(self) -> int:
        return self.layer_starts[-1] - len(self.inputs)

    @property
    def is_one_neuron(self) -> bool:
        """One neuron is all there is, it is the only output, and it has no memory."""
        only_output = self.output_signals == [len(self.inputs)]
        return self.n_neurons == 1 and only_output and not self.runs_in_time

    @property
    def depth(self) -> int:
        """The most neurons on a path from an input to an output within one tick."""
        depths = np.zeros(self.layer_starts[-1], int)
        for layer, span, _ in self.stages:
            now = layer.connected if layer.delays is None else layer.connected & (layer.delays == 0)
            depths[span] = 1 + (now * depths[layer.sources]).max(axis=1, initial=0)
        return int(depths[self.output_signals].max())

    @property
    def fan_in(self) -> int:
        return max((int(layer.connected.sum(axis=1).max()) for layer in self.layers), default=0)

    @property
    def largest_weight(self) -> float:
        return max((float(abs(layer.weights).max(initial=0)) for layer in self.layers), default=0)
