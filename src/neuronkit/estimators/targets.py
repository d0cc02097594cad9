"""A caller's `y`, checked and coded."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import listed


def as_vector(y: Any, n_rows: int) -> NDArray[Any]:
    if y is None:
        raise NeuronkitError("This estimator requires y to be passed, but the target y is None.")
    vector = np.asarray(y)
    if vector.dtype.kind == "U" and isinstance(y, list | tuple):
        given = np.array(y, object)  # NumPy would turn a number or NaN among text into text.
        vector = vector if all(isinstance(label, str) for label in given.flat) else given
    if vector.ndim == 0 or vector.shape[1:] not in ((), (1,)):
        raise NeuronkitError(
            f"y should be a 1d array with one answer per row, but its shape is {vector.shape}."
        )
    if vector.ndim != 1:
        vector = column_or_1d(vector, warn=True)
    if len(vector) != n_rows:
        raise NeuronkitError(
            f"X and y have inconsistent numbers of samples: {n_rows} and {len(vector)}."
        )
    if vector.dtype.kind == "c":
        raise NeuronkitError("Complex data not supported.")
    if vector.dtype.kind == "f" and not np.isfinite(vector).all():
        raise NeuronkitError(
            f"y[{np.isfinite(vector).argmin()}] is NaN or infinity. Drop the rows with no answer."
        )
    return vector


def as_numbers(vector: NDArray[Any]) -> FloatArray:
    try:
        return as_vector(vector.astype(np.float64), len(vector))
    except (TypeError, ValueError) as error:
        raise NeuronkitError(f"A regressor needs numbers in y: {error}") from None


def code_labels(vector: NDArray[Any]) -> tuple[NDArray[Any], IntArray]:
    """The sorted classes, and each row's position among them."""
    if vector.dtype.kind == "i" and vector.min() >= 0 and vector.max() < 1024:
        present = np.bincount(vector) > 0  # Counting is far quicker than sorting.
        return present.nonzero()[0].astype(vector.dtype), (present.cumsum() - 1)[vector]
    if vector.dtype.kind == "O":
        return _code_objects(vector)
    classes = np.unique(vector)
    if vector.dtype.kind == "f" and len(classes) > 2 and (classes % 1).any():
        raise NeuronkitError(
            f"Unknown label type: y is continuous ({listed(classes, most=3)}). "
            "A classifier needs classes; MLPRegressor predicts numbers."
        )
    if vector.dtype.kind not in "biufU":
        raise NeuronkitError(f"Unknown label type: {vector.dtype}. Use text or numbers.")
    return classes, np.searchsorted(classes, vector)


def _code_objects(vector: NDArray[Any]) -> tuple[NDArray[Any], IntArray]:
    values = vector.tolist()
    distinct = set(values)
    if not all(isinstance(value, str) for value in distinct) and not all(
        isinstance(value, bool) for value in distinct
    ):
        kinds = sorted({type(value).__name__ for value in distinct})
        raise NeuronkitError(
            f"Unknown label type: y holds objects of type {listed(kinds)}. Drop the rows with no "
            "answer, and give the rest as all text or as an array of numbers."
        )
    positions = {value: at for at, value in enumerate(sorted(distinct))}
    codes = np.fromiter(map(positions.__getitem__, values), np.intp, len(values))
    return np.array(list(positions), object), codes


def positions_in(known: NDArray[Any], labels: NDArray[Any]) -> IntArray:
    positions = {label: at for at, label in enumerate(known.tolist())}
    if new := [label for label in labels.tolist() if label not in positions]:
        raise NeuronkitError(f"{listed(new)} is not among the classes {listed(positions)}.")
    return np.array([positions[label] for label in labels.tolist()])
