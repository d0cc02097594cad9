"""Whether one neuron can tell the classes of a table apart."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.cases import is_frame
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.layers import Layer
from neuronkit.core.naming import listed
from neuronkit.core.network import Network
from neuronkit.core.readout import Label, LabelValue
from neuronkit.data.preparing import labelled_rows, unanswered_notes
from neuronkit.data.targets import (
    ClassTarget,
    answer_vector,
    class_target,
    label_text,
    vector_classes,
    vector_name,
)
from neuronkit.logic.margin_program import Plane
from neuronkit.logic.planes import plane_or_proof
from neuronkit.logic.points import Points, lost_in_encoding, matrix_points, table_points
from neuronkit.logic.proof import Verdict
from neuronkit.tables.cells import read_categories
from neuronkit.tables.frames import frame_table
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
    classes, codes = vector_classes(answer_vector(y, n_rows).ravel())
    labels = classes.tolist()
    if len(labels) > 2 and positive is None:
        raise NeuronkitError(
            f"y has the classes {listed(labels)}, and a neuron tells two apart. "
            f"Set one against the rest with {setting('positive')}."
        )
    if len(labels) == 1 and labels[0] in (0, 1):
        labels, codes = [type(labels[0])(bit) for bit in (0, 1)], codes + int(labels[0])
    target = ClassTarget(tuple(labels), vector_name(y))
    if positive is None:
        positive = _default_positive(target, codes)
    return _verdict(points, target, codes[points.positions], positive, time_limit)


def table_verdicts(
    table: Table,
    target: str,
    positive: str | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    time_limit: float = TIME_LIMIT,
) -> dict[str, Verdict]:
    """The verdict for each positive class: one for two classes, else each against the rest."""
    classes = ClassTarget(read_categories(table, target).names, table.find(target))
    if not classes.labels:
        raise NeuronkitError(f'{table.name} has no row with a value for "{classes.name}".')
    if positive is None and len(classes.labels) > MAX_CLASSES:
        raise NeuronkitError(
            f'"{classes.name}" {classes.description}, and the limit is {MAX_CLASSES}. '
            f"Choose another target, or one class with {setting('positive')}."
        )
    labelled, dataset, n_unanswered = labelled_rows(table, classes, None)
    points = table_points(labelled, [classes.name, *ignore], categorical)
    points = replace(points, notes=(*points.notes, *unanswered_notes(classes.name, n_unanswered)))
    positives = classes.labels
    if positive is not None:
        positives = (classes.against_the_rest(positive)[0].labels[1],)
    elif len(positives) <= 2:
        positives = (_default_positive(classes, dataset.answers),)
    codes = dataset.answers[points.positions]
    return {label_text(one): _verdict(points, classes, codes, one, time_limit) for one in positives}


def _default_positive(target: ClassTarget, codes: IntArray) -> LabelValue:
    counts = np.bincount(codes, minlength=len(target.labels)).tolist()
    return class_target(target.name, target.labels, counts, None).labels[-1]


def _verdict(
    points: Points, classes: ClassTarget, codes: IntArray, positive: LabelValue, time_limit: float
) -> Verdict:
    if not time_limit > 0:
        raise NeuronkitError(f"The time limit must be above 0 seconds, not {time_limit}.")
    two, place = classes.against_the_rest(positive)
    target, pair, fires = two.name, two.labels, codes == place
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
