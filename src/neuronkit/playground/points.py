"""The Learn view's data: points in a plane, each of one of two classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec import Meta

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import run_matrix
from neuronkit.core.naming import counted, find_name
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.data.preparing import Roles
from neuronkit.data.targets import ClassTarget, label_text
from neuronkit.explain.geometry import Box
from neuronkit.learn.registry import Status
from neuronkit.playground import limits
from neuronkit.playground.files import TableFile, open_table
from neuronkit.tables.cells import read_numbers
from neuronkit.workflow.samples import find_sample


class PointSample(NamedTuple):
    """Made by a function of a random generator, or else two columns of a sample table."""

    title: str
    make: Callable[[np.random.Generator], tuple[FloatArray, FloatArray]] | None = None
    table: str = ""
    axes: tuple[str, str] = ("a", "b")
    positive: str = "1"


def _clusters(random: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    return random.normal([-0.4, -0.25], 0.3, (16, 2)), random.normal([0.55, 0.4], 0.24, (16, 2))


def _arc(random: np.random.Generator, count: int, turns: float, radius: float) -> FloatArray:
    angles = np.linspace(0, 2 * np.pi * turns, count, endpoint=turns < 1)
    around = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(radius * around + random.normal(0, 0.07, (count, 2)))


def _ring(random: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    return _arc(random, 40, 1, 0.85), random.normal(0, 0.18, (30, 2))


def _moons(random: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    shift = np.array([0.33, 0.15])
    return shift - _arc(random, 35, 0.5, 0.66), _arc(random, 35, 0.5, 0.66) - shift


SAMPLES = {
    **{gate: PointSample(gate.upper(), table=gate) for gate in ("and", "or", "nand", "xor")},
    "clusters": PointSample("Clusters", _clusters),
    "ring": PointSample("Ring", _ring),
    "moons": PointSample("Moons", _moons),
    "iris": PointSample("Irises", None, "iris", ("sepal_length", "petal_length"), "setosa"),
}


Coordinate: TypeAlias = Annotated[float, Meta(ge=-1e15, le=1e15)]
Point: TypeAlias = tuple[Coordinate, Coordinate, Literal[0, 1]]


@dataclass(frozen=True)
class Cloud:
    """A point is (x, y, class), and the neuron should fire for class 1.

    `classes` lists all that a table's target holds, any of which could be class 1.
    """

    points: list[Point]
    box: Box
    names: tuple[str, str] = ("x1", "x2")
    target: str = "y"
    labels: tuple[str, str] = ("0", "1")
    classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def matrix(self) -> FloatArray:
        return np.array([point[:2] for point in self.points], np.float64).reshape(-1, 2)

    @property
    def answers(self) -> IntArray:
        return np.array([point[2] for point in self.points], np.intp)

    @property
    def has_clash(self) -> bool:
        """Whether points of both classes share a place."""
        return len({point[:2] for point in self.points}) < len(set(self.points))

    def dataset(self) -> Dataset:
        limits.require_at_most(limits.POINTS, len(self.points), "points")
        if len(set(self.answers)) < 2:
            raise NeuronkitError("Place at least one point of each class.")
        if self.names[0] == self.names[1]:
            raise NeuronkitError("Choose two different columns as the axes.")
        columns = dict(zip(self.names, np.ascontiguousarray(self.matrix.T), strict=True))
        labels = (0, 1) if self.labels == ("0", "1") else self.labels
        target = ClassTarget(labels, self.target, one_vs_rest=len(self.classes) > 2)
        return Dataset(columns, self.answers, target)

    def missed_by(self, network: Network) -> IntArray:
        return np.flatnonzero(network.classes(run_matrix(network, self.matrix)) != self.answers)


@dataclass(frozen=True)
class SampleAsked:
    name: str


@dataclass(frozen=True)
class TableAsked:
    file: TableFile
    axes: tuple[str, str]
    target: str
    positive: str | None = None


def sample_points(asked: SampleAsked, status: Status) -> Cloud:
    sample = SAMPLES[find_name(asked.name, SAMPLES, "sample")]
    if sample.make:
        sides = sample.make(np.random.default_rng(0))
        # The classes take turns, so that the line has to answer to both from the start.
        ranked = sorted((at, label) for label in (0, 1) for at in range(len(sides[label])))
        places = np.round([sides[label][at] for at, label in ranked], 2)
        return Cloud(_points(places, np.array(ranked)[:, 1]), Box(-1.25, 1.25, -1.25, 1.25))
    table = find_sample(sample.table)
    file = TableFile(sample.table, table.text().encode())
    return table_points(TableAsked(file, sample.axes, table.target, sample.positive), status)


def table_points(asked: TableAsked, status: Status) -> Cloud:
    """One class of the target against the rest."""
    table = open_table(asked.file, status)
    target = Roles(asked.target, categorical=[asked.target]).choose_target(table)
    assert isinstance(target, ClassTarget)
    answers, known = target.read(table)
    classes = tuple(map(label_text, target.labels))
    # The choice may have been made for another file, with other classes.
    chosen = classes.index(asked.positive) if asked.positive in classes else -1
    pair, positive = target.against_the_rest(target.labels[chosen])
    if target.name in map(table.find, asked.axes):
        raise NeuronkitError(f'"{target.name}" cannot be both the target and an axis.')
    matrix = np.column_stack([read_numbers(table, name) for name in asked.axes])
    rows, notes = np.flatnonzero(known & ~np.isnan(matrix).any(axis=1)), []
    if not len(rows):
        raise NeuronkitError(f"No row of {table.name} has a value in all three columns.")
    if len(rows) < table.n_rows:
        notes.append(f"Left out {counted(table.n_rows - len(rows), 'row')} with a blank.")
    if len(rows) > limits.POINTS:
        notes.append(f"Showing a random {limits.POINTS:,} of {len(rows):,} rows, the limit.")
        rows = np.sort(np.random.default_rng(0).choice(rows, limits.POINTS, replace=False))
    fires = answers[rows] == positive
    if fires.all() or not fires.any():
        raise NeuronkitError(
            f'The rows that can be shown are all on one side: "{classes[positive]}" or the rest.'
        )
    return Cloud(
        _points(matrix[rows], fires),
        Box.around(matrix[rows], 0.5 if len(rows) <= 4 else 0.1),
        (table.find(asked.axes[0]), table.find(asked.axes[1])),
        target.name,
        (label_text(pair.labels[0]), label_text(pair.labels[1])),
        classes,
        tuple(notes),
    )


def _points(places: FloatArray, fires: IntArray | BoolArray) -> list[Point]:
    return [(x, y, 1 if own else 0) for (x, y), own in zip(places.tolist(), fires, strict=True)]
