"""Whether one neuron can tell the classes of a table apart."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neuronkit.core.arrays import BoolArray, IntArray
from neuronkit.core.cases import is_frame
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted, find_name, listed
from neuronkit.core.network import Network
from neuronkit.core.readout import Label, LabelValue
from neuronkit.logic.margin_program import Plane
from neuronkit.logic.planes import plane_or_proof
from neuronkit.logic.points import Points, lost_in_encoding, matrix_points, table_points
from neuronkit.logic.proof import Verdict
from neuronkit.tables.cells import read_categories
from neuronkit.tables.frames import frame_table
from neuronkit.tables.storage import cell_text
from neuronkit.tables.table import Table

TIME_LIMIT = 60.0
MAX_CLASSES = 100


def separable(
    X: Any, y: Any, positive: LabelValue | None = None, *, time_limit: float = TIME_LIMIT
) -> Verdict:
    """A neuron that gets every row right, or a proof that none can.

    `X` is a matrix or a frame, and `y` its rows' classes or the name of the frame's column for
    them. With more than two classes, `positive` is set against the rest. The verdict is unknown
    after `time_limit` seconds, or if the classes are too close for floating point.

    >>> bits = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> separable(bits, [0, 0, 0, 1]).neuron.predict(bits).tolist()
    [0, 0, 0, 1]
    >>> separable(bits, [0, 1, 1, 0]).proof.point.tolist()
    [0.5, 0.5]
    """
    framed = isinstance(X, Mapping) or is_frame(X)
    if isinstance(y, str) and not framed:
        raise NeuronkitError(f'A matrix has no column "{y}". Give the classes as a list.')
    if framed:
        table = frame_table(X)
        exclude = [table.find(y)] if isinstance(y, str) else []
        if exclude:
            y = X[list(X.keys() if isinstance(X, Mapping) else X.columns)[table.position(y)]]
        points, n_rows = table_points(table, exclude), table.n_rows
    else:
        points = matrix_points(X)
        n_rows = len(points.matrix)
    labels, codes = _classes(y, n_rows)
    name = getattr(y, "name", None)
    target = name if name and isinstance(name, str) else "y"
    if len(labels) > 2 and positive is None:
        raise NeuronkitError(
            f"y has the classes {listed(labels)}, and a neuron tells two apart. "
            "Set one against the rest with positive=."
        )
    return _verdict(points, target, labels, codes[points.positions], positive, time_limit)


def table_verdicts(
    table: Table,
    target: str,
    positive: str | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    time_limit: float = TIME_LIMIT,
) -> dict[str, Verdict]:
    """The verdict for each positive class: one for two classes, else each against the rest."""
    target = table.find(target)
    classes = read_categories(table, target)
    known = classes.codes >= 0
    if not known.any():
        raise NeuronkitError(f'{table.name} has no row with a value for "{target}".')
    if positive is None and len(classes.names) > MAX_CLASSES:
        raise NeuronkitError(
            f'"{target}" has {len(classes.names):,} classes, and the limit is {MAX_CLASSES}. '
            "Choose another target, or one class with --positive."
        )
    points = table_points(
        table if known.all() else table.take(known), [target, *ignore], categorical
    )
    if not known.all():
        note = f'Left out {counted(int((~known).sum()), "row")} with no "{target}".'
        points = replace(points, notes=(*points.notes, note))
    names = classes.names[-1:] if len(classes.names) <= 2 else classes.names
    codes = classes.codes[known][points.positions]
    return {
        name: _verdict(points, target, classes.names, codes, name, time_limit)
        for name in (names if positive is None else [find_name(positive, classes.names, "class")])
    }


def _classes(y: Any, n_rows: int) -> tuple[Sequence[LabelValue], IntArray]:
    vector = np.asarray(y)
    if vector.shape not in ((n_rows,), (n_rows, 1)):
        raise NeuronkitError(
            f"X has {counted(n_rows, 'row')}, so y needs one class for each, "
            f"but its shape is {vector.shape}."
        )
    try:
        distinct, codes = np.unique(vector.ravel(), return_inverse=True)
        labels = [one.item() if isinstance(one, np.generic) else one for one in distinct]
    except TypeError:
        labels = [None]
    if not all(isinstance(label, LabelValue) and label == label for label in labels):
        raise NeuronkitError("y must be all numbers or all text. Drop the rows with no class.")
    return labels, codes


def _verdict(
    points: Points,
    target: str,
    labels: Sequence[LabelValue],
    codes: IntArray,
    positive: LabelValue | None,
    time_limit: float,
) -> Verdict:
    if not time_limit > 0:
        raise NeuronkitError(f"The time limit must be above 0 seconds, not {time_limit}.")
    pair = _two_labels(labels, positive)
    fires: BoolArray = np.array([label == pair[1] for label in labels])[codes]
    found = plane_or_proof(points.matrix, fires, points.inputs.names, time_limit)
    if isinstance(found, Plane):
        sources = np.arange(len(points.inputs))
        layer = Layer([target], sources, [found.weights], [found.threshold], tolerance=0)
        neuron = Network(points.inputs, (layer,), Label(target, pair), "neuron")
        same = ["Every row has the same class."] * bool(fires.all() or not fires.any())
        return Verdict(neuron, notes=(*points.notes, *same))
    if found is None:
        reason = f"The classes are too close for floating point, or {time_limit:g} s was too short."
        return Verdict(notes=(*points.notes, reason))
    if points.from_table and (loss := lost_in_encoding(found, points.inputs)):
        return Verdict(notes=(*points.notes, loss))
    rows = list(found.rows)
    numbers = None if points.row_numbers is None else tuple(points.row_numbers[rows].tolist())
    proof = replace(
        found,
        rows=tuple(points.positions[rows].tolist()),
        target=target,
        labels=(str(pair[0]), str(pair[1])),
        row_numbers=numbers,
    )
    return Verdict(proof=proof, notes=points.notes)


def _two_labels(
    labels: Sequence[LabelValue], positive: LabelValue | None
) -> tuple[LabelValue, LabelValue]:
    """The label of a quiet neuron, then that of a firing one."""
    if len(labels) == 1 and not isinstance(labels[0], str) and labels[0] in (0, 1):
        labels = [type(labels[0])(bit) for bit in (0, 1)]
    if positive is None:
        positive = labels[-1]
    elif positive in labels:
        positive = labels[labels.index(positive)]
    else:
        texts = list(map(cell_text, labels))
        positive = labels[texts.index(find_name(cell_text(positive), texts, "class"))]
    others = [label for label in labels if label != positive]
    return (others[0] if len(others) == 1 else f"not {positive}"), positive
