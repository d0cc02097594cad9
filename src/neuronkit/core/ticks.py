"""Running a network in time, one row of inputs per tick."""

from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.evaluation import as_typed
from neuronkit.core.naming import find_name
from neuronkit.core.structure import Structure


@dataclass(frozen=True)
class Simulation:
    """Every signal at every tick. `simulation["heat"]` is one signal or output over time."""

    names: tuple[str, ...]
    signals: FloatArray
    output_names: tuple[str, ...]
    outputs: FloatArray

    def __getitem__(self, name: str) -> FloatArray:
        if name in self.output_names:
            return self.outputs[:, self.output_names.index(name)]
        return self.signals[:, self.names.index(find_name(name, self.names, "signal"))]


def simulate(network: Structure, encoded: FloatArray) -> Simulation:
    """Before the first tick every signal is 0 and no unit is tired."""
    ticks, n_inputs = encoded.shape
    # Row 0 is all of the time before the start.
    history = np.zeros((ticks + 1, network.layer_starts[-1]))
    history[1:, :n_inputs] = encoded
    tiredness = np.zeros(history.shape[1])
    with np.errstate(over="ignore", invalid="ignore"):
        for now in range(1, ticks + 1):
            for layer, span, tolerance in network.stages:
                when = now if layer.delays is None else np.maximum(now - layer.delays, 0)
                tired = tiredness[span] if layer.fatigue else None
                _, history[now, span] = layer.respond(
                    history[when, layer.sources], tolerance, tired
                )
                if layer.fatigue and tired is not None:
                    rise, recovery = layer.fatigue.rise, layer.fatigue.recovery
                    after = tired + np.where(history[now, span], rise, -recovery)
                    tired[:] = np.maximum(as_typed(after, tired + rise + recovery), 0.0)
    signals = history[1:]
    if not np.isfinite(signals).all():
        tick = int(np.isfinite(signals).all(axis=1).argmin())
        raise NeuronkitError(f"At tick {tick} a signal grows too large to compute.")
    if (
        all(layer.activation == "step" for layer in network.layers)
        and np.isin(encoded, (0, 1)).all()
    ):
        signals = signals.astype(np.int64)
    return Simulation(
        network.signal_names, signals, network.output_names, signals[:, network.output_signals]
    )
