"""The McCulloch–Pitts neuron, set by hand."""

from collections.abc import Mapping, Sequence
from numbers import Integral

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs, numbered
from neuronkit.core.layers import Activation, Layer
from neuronkit.core.naming import number_text
from neuronkit.core.network import Network
from neuronkit.core.readout import Bits


class MCPNeuron(Network):
    """A neuron that fires when the weighted sum of its inputs is at least its threshold.

    A positive weight excites and a negative one inhibits. An input in `veto`, by name or by
    position from 0, stops the neuron whenever it is not 0. A new name there adds an input.

    >>> bouncer = MCPNeuron({"guests": 1, "vips": 2, "police": -2}, threshold=3)
    >>> bouncer.weighted_sum([2, 1, 0]), bouncer.activate([2, 1, 0]), bouncer.activate([2, 1, 1])
    (4, 1, 0)
    """

    def __init__(
        self,
        weights: Sequence[float] | Mapping[str, float],
        threshold: float,
        *,
        veto: Sequence[str | int] | str | int = (),
        activation: Activation = "step",
        name: str = "output",
    ) -> None:
        named = _named(weights)
        vetoes = [veto] if isinstance(veto, str | int) else veto
        vetoing = [_veto_name(item, named) for item in vetoes]
        named |= {source: 0.0 for source in vetoing if source not in named}
        if not named:
            raise NeuronkitError("A neuron needs at least one input.")
        layer = Layer(
            [name],
            np.arange(len(named)),
            [[_number(weight, f'weight of "{source}"') for source, weight in named.items()]],
            [_number(threshold, "threshold")],
            activation,
            vetoes=[[source in vetoing for source in named]],
        )
        inputs = Inputs.numbers(list(named))
        super().__init__(inputs, (layer,), Bits((name,), (len(named),)), "neuron")

    def __repr__(self) -> str:
        names, layer = self.inputs.names, self.neuron
        weights = [number_text(weight) for weight in self.weights]
        if names == numbered(len(names)):
            arguments = [f"[{', '.join(weights)}]"]
        else:
            pairs = (f"{name!r}: {weight}" for name, weight in zip(names, weights, strict=True))
            arguments = [f"{{{', '.join(pairs)}}}"]
        arguments.append(f"threshold={number_text(self.threshold)}")
        if layer.vetoes is not None:
            arguments.append(f"veto={[names[at] for at in np.flatnonzero(layer.vetoes)]}")
        if layer.activation != "step":
            arguments.append(f"activation={layer.activation!r}")
        return f"MCPNeuron({', '.join(arguments)})"


def _named(weights: Sequence[float] | Mapping[str, float]) -> dict[str, float]:
    if hasattr(weights, "items"):
        return {str(source): weight for source, weight in weights.items()}
    if np.ndim(np.array(weights, object)) != 1:
        raise NeuronkitError("Give the weights as a list, or as a dictionary by input name.")
    return dict(zip(numbered(len(weights)), weights, strict=True))


def _veto_name(item: str | int, named: Mapping[str, float]) -> str:
    if not isinstance(item, Integral):
        return str(item)
    if not 0 <= item < len(named):
        raise NeuronkitError(f"Veto position {item} is not from 0 to {len(named) - 1}.")
    return list(named)[item]


def _number(value: float, what: str) -> float:
    try:
        # Through text, a float32 0.1 stays the 0.1 that was typed.
        return float(str(value) if isinstance(value, np.floating) else value)
    except (TypeError, ValueError, OverflowError):
        raise NeuronkitError(f"The {what} must be a number, not {value!r}.") from None
