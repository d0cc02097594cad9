"""What the page needs to know before it can draw its menus."""

from typing import Any

from neuronkit.export.targets import TARGETS
from neuronkit.kernels.mlp_units import HIDDEN_ACTIVATIONS
from neuronkit.playground import card, limits, neuron, point_samples, timed


def catalogue(asked: None) -> dict[str, Any]:
    return {
        "limits": {name: value for name, value in vars(limits).items() if name.isupper()},
        "exports": {name: {"keepsTime": one.keeps_time} for name, one in TARGETS.items()},
        "neurons": neuron.PRESETS,
        "samples": {name: sample.title for name, sample in point_samples.SAMPLES.items()},
        "activations": HIDDEN_ACTIVATIONS,
        "nets": timed.LESSONS,
        "tables": card.SAMPLE_TITLES,
    }


def ping(asked: None) -> None:
    """An empty request, to time the others against."""
