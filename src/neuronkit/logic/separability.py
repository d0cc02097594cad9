"""Whether one neuron can tell the classes of a table apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import IntArray, is_sparse, require_finite
from neuronkit.core.cases import is_frame
from neuronkit.core.columns import FEWEST_CASES, NumberColumn, blanks
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.features import OneOf
from neuronkit.core.inputs import Inputs, numbered
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted, listed
from neuronkit.core.network import Network
from neuronkit.core.readout import Label, LabelValue
from neuronkit.data.dataset import Dataset
from neuronkit.data.preparing import labelled_rows, unanswered_notes, with_typed
from neuronkit.data.targets import (
    ClassTarget,
    answer_vector,
    class_target,
    label_text,
    vector_classes,
    vector_name,
)
from neuronkit.logic.margin_program import Plane
from neuronkit.logic.proof import Proof, Verdict
from neuronkit.logic.separating_plane import plane_or_proof
from neuronkit.tables.cells import read_categories, read_numbers
from neuronkit.tables.frames import frame_table
from neuronkit.tables.inference import TypedColumns, declared_for, type_columns
from neuronkit.tables.meanings import Declared
from neuronkit.tables.storage import NumberCells
from neuronkit.tables.table import Table

TIME_LIMIT = 60.0
MAX_CLASSES = 100
MAX_CELLS = 250_000_000


@dataclass(frozen=True)
class _Points:
    """The rows as a neuron would see them, and where in the user's data each came from."""

    inputs: Inputs
    matrix: NDArray[Any]
    positions: IntArray
    row_numbers: IntArray | None = None
    notes: tuple[str, ...] = ()
    from_table: bool = False


def separable(
    X: Any, y: Any, positive: LabelValue | None = None, *, time_limit: float = TIME_LIMIT
) -> Verdict:
    """Find a neuron that gets every row right, or prove that none can.

    Parameters
    ----------
    X : matrix, data frame or mapping of columns
        The rows. A frame may hold categories and blanks, and is typed as `fit_table` types it.
    y : array-like or str
        Each row's class, or the name of the frame's column for it.
    positive : label, optional
        The class on which the neuron fires. With more than two, it is set against the rest.
    time_limit : float, default 60
        The seconds after which the verdict is unknown.

    Returns
    -------
    Verdict
        True with a `neuron`, or false with a `proof`. It is unknown if time runs out or the
        classes are too close for floating point.

    Examples
    --------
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
    else:
        points = _matrix_points(X)
    n_rows = table.n_rows if framed else len(points.matrix)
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
    if framed:
        points = _table_points(table, Dataset({}, codes, target), exclude)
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
    points = _table_points(labelled, dataset, [classes.name, *ignore], categorical)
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
    points: _Points, classes: ClassTarget, codes: IntArray, positive: LabelValue, time_limit: float
) -> Verdict:
    if not time_limit > 0:
        raise NeuronkitError(f"The time limit must be above 0 seconds, not {time_limit}.")
    two, place = classes.against_the_rest(positive)
    target, pair, fires = two.name, two.labels, codes == place
    found = plane_or_proof(points.matrix, fires, points.inputs.names, time_limit)
    if isinstance(found, Plane):
        sources = np.arange(len(points.inputs))
        layer = Layer([target], sources, [found.weights], [found.threshold], tolerance=0)
        readout = Label(target, pair, one_vs_rest=two.one_vs_rest)
        neuron = Network(points.inputs, (layer,), readout, "neuron")
        same = ["Every row has the same class."] if fires.all() or not fires.any() else []
        return Verdict(neuron, notes=(*points.notes, *same))
    if found is None:
        reason = f"The classes are too close for floating point, or {time_limit:g} s was too short."
        return Verdict(notes=(*points.notes, reason))
    if points.from_table and (loss := _lost_in_encoding(found, points.inputs)):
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


def _matrix_points(data: Any) -> _Points:
    if is_sparse(data):
        _require_room(*data.shape)
        data = data.toarray()
    try:
        matrix = np.asarray(data)
        matrix = matrix if matrix.dtype.kind in "biufc" else matrix.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise NeuronkitError(
            "X must be equally long rows of numbers. For text or blanks, pass a data frame."
        ) from None
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind == "c":
        raise NeuronkitError(
            f"X must have rows and columns of real numbers, but its shape is {matrix.shape}."
        )
    require_finite(matrix)
    return _Points(Inputs.numbers(numbered(matrix.shape[1])), matrix, np.arange(len(matrix)))


def _table_points(
    table: Table, dataset: Dataset, exclude: Sequence[str], categorical: Sequence[str] = ()
) -> _Points:
    """The table typed as `fit` types it, less the rows in which every input is blank."""
    declared = declared_for(table, Declared(categorical))
    typed = TypedColumns()
    for name, found in type_columns(table, exclude, declared).items():
        if isinstance(found, str) and table.is_frame and table.cells(name).kind == "number":
            # The caller chose a frame's columns of numbers, whatever their names.
            typed.columns[name], typed.meanings[name] = (
                read_numbers(table, name),
                NumberColumn(name),
            )
        else:
            # A proof is about these very rows, so even a rare category keeps its own input.
            typed.add(name, found, declared, np.full(table.n_rows, float(FEWEST_CASES)))
    dataset = with_typed(dataset, table.name, typed)
    notes = [f'Left out the column "{name}": {why}.' for name, why in dataset.left_out.items()]
    given = np.flatnonzero(~np.all(list(map(blanks, dataset.columns().values())), axis=0))
    if not len(given):
        raise NeuronkitError(f"Every input of {table.name} is blank.")
    if len(given) < table.n_rows:
        notes.append(
            f"Left out {counted(table.n_rows - len(given), 'row')} with every input blank."
        )
        dataset = dataset.take(given)
    inputs = dataset.covering_inputs()
    _require_room(table.n_rows, len(inputs))
    numbers = None if table.is_frame else table.row_numbers[given]
    matrix = inputs.encode(dataset.columns())
    stored = [table.cells(one.name) for one in inputs.columns if isinstance(one, NumberColumn)]
    if all(isinstance(one, NumberCells) and one.values.dtype == np.float32 for one in stored):
        matrix = matrix.astype(np.float32)  # so that 0.1 still counts as typed
    return _Points(inputs, matrix, given, numbers, tuple(notes), from_table=True)


def _require_room(n_rows: int, n_inputs: int) -> None:
    if n_rows * n_inputs > MAX_CELLS:
        raise NeuronkitError(
            f"{n_rows:,} rows of {n_inputs:,} inputs are past the limit of {MAX_CELLS:,} values. "
            "Try fewer rows: a proof for some rows holds for all."
        )


def _lost_in_encoding(proof: Proof, inputs: Inputs) -> str | None:
    """Why a proof about the inputs may not hold for the table that they were made from."""
    for feature, values in zip(inputs.features, proof.points.T, strict=True):
        if isinstance(feature, OneOf) and len(feature.categories) > 1 and values.any():
            return f'"{feature.column}" has so many categories that some share an input.'
        if abs(values).max() >= 2**53:
            return f'"{feature.column}" has numbers too large to be held exactly.'
    return None
