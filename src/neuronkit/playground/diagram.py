"""A network of step neurons, as the page draws it."""

from typing import Any

from neuronkit.core.network import Network
from neuronkit.explain.layout import lay_out
from neuronkit.explain.words import rule, unit_lines

_MOST_NEURONS_DRAWN = 16


def shown(network: Network) -> dict[str, Any]:
    """The network in words and, unless it would be a tangle, as a diagram."""
    lines = unit_lines(network, None).splitlines()
    if not set(network.output_names) <= set(network.signal_names[len(network.inputs) :]):
        lines.append(rule(network))
    return {
        "words": [line.strip() for line in lines],
        "diagram": _diagram(network) if network.n_neurons <= _MOST_NEURONS_DRAWN else None,
    }


def _diagram(network: Network) -> dict[str, Any]:
    """A place is (column, height). A link has a place of its own in each column that it passes."""
    wiring = lay_out(network)
    home, rows = wiring.home, wiring.rows
    outputs = list(zip(network.output_signals, network.output_names, strict=True))
    thresholds = [float(value) for layer in network.layers for value in layer.thresholds]
    signals = zip(network.signal_names, [None] * len(network.inputs) + thresholds, strict=True)
    return {
        "nodes": [
            {
                "name": name,
                "place": (home[at], rows[home[at]][at]),
                "threshold": threshold,
                "outputs": [output for signal, output in outputs if signal == at],
            }
            for at, (name, threshold) in enumerate(signals)
        ],
        "links": [
            {
                **vars(link),
                "via": [
                    (column, rows[column][link.source])
                    for column in range(home[link.source] + 1, home[link.target])
                ],
            }
            for link in wiring.links
        ],
    }
