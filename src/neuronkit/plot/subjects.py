"""What a figure is of: the network in whatever the user passes, and rows to draw with it."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronkit.core.arrays import FloatArray, is_sparse
from neuronkit.core.cases import as_cases, is_frame
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import row_count
from neuronkit.core.naming import counted, find_name
from neuronkit.core.network import Network
from neuronkit.core.outputs import Outcome
from neuronkit.data.targets import model_target
from neuronkit.explain.text import sum_text
from neuronkit.plot.style import clipped, figure_number
from neuronkit.tables.cells import input_columns
from neuronkit.tables.frames import frame_table
from neuronkit.tables.reading import read_table
from neuronkit.tables.table import Table

MOST_SPARSE_CELLS = 100_000_000


@dataclass(frozen=True)
class Rows:
    """`truth` has each row's position among the classes, or its number. NaN is unknown."""

    columns: Columns
    truth: FloatArray | None = None

    def __len__(self) -> int:
        return row_count(self.columns)

    def sample(self, most: int) -> "Rows":
        if len(self) <= most:
            return self
        kept = np.sort(np.random.default_rng(0).choice(len(self), most, replace=False))
        columns = {name: column[kept] for name, column in self.columns.items()}
        return Rows(columns, None if self.truth is None else self.truth[kept])


def network_of(model: Any) -> Network:
    """Take a network, a fitted estimator, the result of a fit, or a verdict with a neuron."""
    if isinstance(model, Network):
        return model
    for name in ("network_", "network", "neuron"):
        if isinstance(found := getattr(model, name, None), Network):
            return found
    if hasattr(model, "get_params") and type(model).__module__.startswith("neuronkit."):
        raise NeuronkitError(f"This {type(model).__name__} has no network yet. Call fit first.")
    raise NeuronkitError(
        f"A {type(model).__name__} has no network to draw. Pass a Network or a fitted estimator."
    )


def class_names(network: Network, output: int = 0) -> tuple[str, ...]:
    """The answers that an output can give, or none if it gives a quantity."""
    return tuple(map(str, model_target(network, output=output).labels))


def legend_names(network: Network, output: int = 0) -> tuple[str, ...]:
    names = class_names(network, output)
    if not network.has_target:
        return f"quiet ({names[0].replace('-', '−')})", "fires (1)"
    if len(names) == 2:
        return tuple(f"{clipped(network.answer_name, 16)} = {name}" for name in names)
    return names


def output_place(network: Network, output: str | None) -> int:
    names = (network.answer_name,) if network.has_target else network.output_names
    return 0 if output is None else names.index(find_name(output, names, "output"))


def answers_of(network: Network, outcome: Outcome, output: int) -> FloatArray:
    """Each row's position among the classes."""
    found = network.classes(outcome) if network.has_target else outcome.outputs[:, output] > 0
    return found.astype(np.float64)


def firing_rule(
    network: Network, weights: FloatArray, names: Sequence[str], threshold: float
) -> str:
    """A typed neuron's inequality, over the named inputs."""
    terms = zip(weights, (clipped(name, 20) for name in names), strict=False)
    total = sum_text(terms, figure_number, "−")
    return (
        f"Fires where {total} {'>' if network.neuron.strict else '≥'} {figure_number(threshold)}."
    )


def read_rows(network: Network, X: Any, y: Any, output: int = 0) -> Rows:
    """`y` is the true answers or their column's name. A table may hold them under the target's."""
    table = read_table(X) if isinstance(X, str | os.PathLike) else X
    if isinstance(table, Table):
        columns: Columns = input_columns(table, network.inputs)
    else:
        columns = _columns(network, X)
        named = is_frame(X) or (isinstance(X, dict) and np.ndim(next(iter(X.values()))))
        table = frame_table(X) if named else None
    if not columns or not row_count(columns):
        raise NeuronkitError("There are no rows to draw, or the model reads no column.")
    if network.outputs[0].source == "sum":  # A card that gives only totals has no true ones.
        return Rows(columns)
    name = answer_name(network, output)
    if isinstance(y, str):
        if table is None:
            raise NeuronkitError(f'A matrix has no column "{y}". Give the answers as a list.')
        name = table.find(y)
    elif y is not None:
        table = frame_table({name: np.ravel(y)}, "y")
        if table.n_rows != row_count(columns):
            rows, answers = counted(row_count(columns), "row"), counted(table.n_rows, "answer")
            raise NeuronkitError(f"X has {rows}, but y has {answers}.")
    elif table is None or not table.has(name) or name in columns:
        return Rows(columns)
    truth, known = model_target(network, name, output).read(table)
    return Rows(columns, np.where(known, truth, np.nan))


def answer_name(network: Network, output: int = 0) -> str:
    return model_target(network, output=output).name


def _columns(network: Network, X: Any) -> Columns:
    if is_sparse(X) and math.prod(X.shape) > MOST_SPARSE_CELLS:
        raise NeuronkitError(
            f"A sparse matrix to draw is limited to {MOST_SPARSE_CELLS:,} cells, zeros included. "
            "Pass some of its rows."
        )
    cases = as_cases(X, network.inputs, nan_is_blank=network.card is not None)
    if cases.columns is not None:
        return cases.columns
    return dict(zip(network.inputs.order, cases.encoded(network.inputs).T, strict=True))
