"""What must hold of a card after a person has edited its file."""

import numpy as np

from neuronkit.core.columns import Categories, Column, ColumnSpec, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Feature
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import listed, number_text
from neuronkit.core.network import CARDS, Network
from neuronkit.core.readout import Label


def check_card(network: Network) -> None:
    """A card is one step neuron. On a scorecard, each value falls in exactly one band."""
    if network.kind not in CARDS:
        return
    if network.n_neurons != 1 or not isinstance(network.readout, Label):
        raise NeuronkitError(f"A {network.kind} must be one neuron with two labels.")
    layer = network.neuron
    if layer.activation != "step" or layer.vetoes is not None or network.runs_in_time:
        raise NeuronkitError(f"A {network.kind} is a step neuron with no veto, delay or fatigue.")
    if network.kind == "checklist":
        return
    for spec in network.inputs.columns:
        features = [f for f in network.inputs.features if f.column == spec.name]
        inputs = Inputs([spec], features)
        values, words = _probes(spec, features)
        for word, holds in zip(words, inputs.encode({spec.name: values}), strict=True):
            if np.count_nonzero(holds) != 1:
                bands = listed(inputs.names[at] for at in np.flatnonzero(holds)) or "no band"
                raise NeuronkitError(
                    f'In column "{spec.name}", {word} falls in {bands}. Each value needs exactly '
                    "one band, so move a cut in both of the bands that meet at it."
                )


def _probes(spec: ColumnSpec, features: list[Feature]) -> tuple[Column, list[str]]:
    """A value of every sort that the features can tell apart, and the words for each."""
    if isinstance(spec, TextColumn):
        names = (*spec.categories, "\0")
        words = [*(f'"{name}"' for name in spec.categories), "a new category", "a blank"]
        return Categories(np.append(np.arange(len(names)), -1), names), words
    cuts = np.unique([0, *(cut for f in features if isinstance(f, Band) for _, cut in f.bounds)])
    values = np.concatenate([cuts, (cuts[1:] + cuts[:-1]) / 2, [cuts[0] - 1, cuts[-1] + 1]])
    return np.append(values, np.nan), [*map(number_text, values), "a blank"]
