"""Running a net in time over a table that has a row per tick."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core import forward
from neuronkit.core.columns import blanks
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.network import Network
from neuronkit.core.readout import Label
from neuronkit.tables.cells import model_columns
from neuronkit.tables.table import Table


def simulate_table(
    network: Network, table: Table, every_neuron: bool = False
) -> tuple[Table, dict[str, NDArray[Any]]]:
    """The rows that were run, and each output's column.

    Passing over a blank row would shift all later ticks, so only those at the end are dropped.
    """
    if isinstance(network.readout, Label) and not network.runs_in_time:
        raise NeuronkitError(
            f'This model predicts "{network.readout.target}" from each row on its own, and '
            "simulate would give its neurons' outputs, not its labels. Use predict."
        )
    end = table.n_rows
    while end and not any(table.text(end - 1, at).strip() for at in range(len(table.names))):
        end -= 1
    table = table if end == table.n_rows else table.take(np.arange(end))
    columns = model_columns(table, network.inputs.columns) or {"": np.zeros(end)}
    answerable = network.inputs.answerable(columns)
    if not answerable.all():
        row = int(answerable.argmin())
        name = next(name for name, column in columns.items() if blanks(column)[row])
        raise NeuronkitError(
            f"{table.place(row, name)} is blank. Every row is a tick, so write 0 for no signal."
        )
    run = forward.simulate(network, network.inputs.encode(columns))
    inner = run.names[len(network.inputs) :] if every_neuron else ()
    return table, {name: run[name] for name in (*run.output_names, *inner)}
