"""A network of step neurons, laid out in columns for the page to draw."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from neuronkit.core.network import Network


class _Path(NamedTuple):
    source: int
    target: int
    weight: float
    delay: int
    veto: bool


def diagram(network: Network) -> dict[str, Any]:
    """A place is (column, height). A path has a place of its own in each column that it passes."""
    paths = list(_paths(network))
    columns = _columns(network, paths)
    heights = _heights(columns, paths)
    outputs = list(zip(network.output_signals, network.output_names, strict=True))
    thresholds = [float(value) for layer in network.layers for value in layer.thresholds]
    return {
        "nodes": [
            {
                "name": name,
                "place": (columns[at], heights[columns[at]][at]),
                "threshold": threshold,
                "outputs": [output for signal, output in outputs if signal == at],
            }
            for at, (name, threshold) in enumerate(
                zip(network.signal_names, [None] * len(network.inputs) + thresholds, strict=True)
            )
        ],
        "paths": [
            path._asdict()
            | {
                "via": [
                    (column, heights[column][path.source])
                    for column in range(columns[path.source] + 1, columns[path.target])
                ]
            }
            for path in paths
        ],
    }


def _paths(network: Network) -> Iterator[_Path]:
    for layer, span, _ in network.stages:
        for unit, at in np.argwhere(layer.connected).tolist():
            yield _Path(
                int(layer.sources[at]),
                span.start + unit,
                float(layer.weights[unit, at]),
                0 if layer.delays is None else int(layer.delays[at]),
                layer.vetoes is not None and bool(layer.vetoes[unit, at]),
            )


def _columns(network: Network, paths: list[_Path]) -> list[int]:
    """Each neuron comes after all the earlier signals that it reads."""
    columns = [0] * len(network.inputs) + [1] * network.n_neurons
    for path in paths:
        if path.source < path.target:
            columns[path.target] = max(columns[path.target], columns[path.source] + 1)
    return columns


def _heights(columns: list[int], paths: list[_Path]) -> list[dict[int, float]]:
    """Where each signal is in each column, as a neuron or in passing, near what feeds it."""
    heights: list[dict[int, float]] = []
    for column in range(max(columns) + 1):
        left = heights[-1] if heights else {}
        wished = {
            path.source: left[path.source]
            for path in paths
            if columns[path.source] < column < columns[path.target]
        }
        for signal in np.flatnonzero(np.equal(columns, column)).tolist():
            feeding = [left[p.source] for p in paths if p.target == signal and p.source in left]
            wished[signal] = fmean(feeding or [0])
        order = sorted(wished, key=wished.__getitem__)
        sizes = np.array([1.0 if columns[signal] == column else 0.5 for signal in order])
        centres = sizes.cumsum() - sizes / 2 - sizes.sum() / 2
        heights.append(dict(zip(order, centres.tolist(), strict=True)))
    return heights
