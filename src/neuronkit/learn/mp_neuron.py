"""The McCulloch-Pitts neuron as a classifier: inputs made 0 or 1, and every threshold tried.

The working is kept, laid out so that a student can check it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.card import condition
from neuronkit.core.columns import Categories, Column, blanks
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Feature, OneOf
from neuronkit.core.forward import as_typed
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted, find_name, listed, number_text
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.explain.text import abridged_table
from neuronkit.learn.registry import Fit, Learner, Progress
from neuronkit.tables.cells import YES_WORDS

# The working is cut to what fits a screen, unless the whole is asked for.
MOST_ROWS, MOST_INPUTS = 20, 16
# Only a column's commonest categories become inputs, which bounds the memory.
MOST_CATEGORIES = 256


@dataclass(frozen=True, eq=False)
class ThresholdSearch:
    """The last of `thresholds` is out of reach: the neuron never fires.

    `errors` are mean squared errors; `differences` are means of predicted minus true.
    """

    thresholds: FloatArray
    errors: FloatArray
    differences: FloatArray
    threshold: float


@dataclass(frozen=True, eq=False, repr=False)
class MPNeuronWork:
    """The working of the classroom recipe, which prints in three steps.

    Attributes
    ----------
    network : Network
        The neuron.
    bits, sums, positive : ndarray
        Each training row's inputs, their weighted sum, and whether the row is positive.
    search : ThresholdSearch
        The `thresholds` that were tried, with their `errors` and mean `differences`.

    Examples
    --------
    >>> from neuronkit import MPNeuronClassifier
    >>> work = MPNeuronClassifier().fit([[0], [1]], [0, 1]).work_
    >>> work.sums.tolist(), work.text().startswith("1. Each input")
    ([0.0, 1.0], True)
    """

    network: Network
    bits: BoolArray
    sums: FloatArray
    positive: BoolArray
    search: ThresholdSearch

    def __repr__(self) -> str:
        return self.text()

    def text(self, whole: bool = False) -> str:
        """The working in words and tables.

        Parameters
        ----------
        whole : bool, default False
            Whether to keep the middle of a long table.
        """
        rows, inputs = (None, None) if whole else (MOST_ROWS, MOST_INPUTS)
        sections = {
            "1. Each input is 1 or 0. A blank or a new category is 0.": self._inputs(inputs),
            "2. Each row's inputs, times their weights, add up to a sum.": self._rows(rows, inputs),
            "3. The neuron fires at or above its threshold.": self._thresholds(rows),
        }
        return "\n\n".join(f"{heading}\n\n{table}" for heading, table in sections.items())

    def _inputs(self, most: int | None) -> str:
        features = self.network.inputs.features
        lines = [
            [
                f"x{number}",
                feature.column,
                condition(feature) + (" (its mean)" if isinstance(feature, Band) else ""),
                number_text(weight),
            ]
            for number, (feature, weight) in enumerate(
                zip(features[:most], self.network.weights[:most], strict=True), 1
            )
        ]
        return abridged_table(
            ["input", "column", "is 1 if", "weight"], lines, len(features), "input"
        )

    def _rows(self, most: int | None, most_inputs: int | None) -> str:
        bits = self.bits[:most, :most_inputs].astype(int)
        names = [f"x{number + 1}" for number in range(bits.shape[1])]
        more = ["..."] if bits.shape[1] < self.bits.shape[1] else []
        lines = [
            [
                *(row + 1, *row_bits, *more, number_text(self.sums[row])),
                *(int(self.sums[row] >= self.search.threshold), int(self.positive[row])),
            ]
            for row, row_bits in enumerate(bits)
        ]
        return abridged_table(
            ["row", *names, *more, "sum", "output", "true"], lines, len(self.sums), "row"
        )

    def _thresholds(self, most: int | None) -> str:
        search, count = self.search, len(self.search.thresholds)
        chosen = int(np.searchsorted(search.thresholds, search.threshold))
        nearest = np.sort(np.argsort(abs(np.arange(count) - chosen), kind="stable")[:most])
        remarks = [(chosen, "least error"), (count - 1, "never fires")]
        lines = [
            [
                number_text(search.thresholds[at]),
                f"{search.errors[at]:.3f}",
                f"{search.differences[at]:+.3f}" if search.differences[at] else "0.000",
                ", ".join(remark for place, remark in remarks if place == at),
            ]
            for at in nearest.tolist()
        ]
        header = ["threshold", "mean squared error", "mean difference", ""]
        return abridged_table(header, lines, count, "threshold")


@dataclass(frozen=True)
class MPNeuronSettings:
    """`weights` is a list in column order, or a mapping by the name of a column or an input."""

    weights: Sequence[float] | Mapping[str, float] | None = None

    def __post_init__(self) -> None:
        if self.weights is None:
            return
        given = list(self.weights.values()) if isinstance(self.weights, Mapping) else self.weights
        try:
            numbers = np.array(given, np.float64)
        except (TypeError, ValueError):
            numbers = np.array([np.nan])
        if numbers.ndim != 1 or not numbers.size or not np.isfinite(numbers).all():
            raise NeuronkitError(
                f"The weights must be finite numbers, in a list or by name; got {self.weights!r}."
            )


@dataclass(frozen=True)
class MPNeuronFit(Fit):
    work: MPNeuronWork

    def working(self, every_step: bool) -> MPNeuronWork:
        return self.work

    @property
    def summary(self) -> str:
        search = self.work.search
        return (
            f"Of {len(search.thresholds):,} thresholds, {number_text(search.threshold)} has the "
            f"least mean squared error: {search.errors.min():.3f}."
        )


class MPNeuronLearner(Learner[MPNeuronSettings]):
    name, targets, settings_type = "mp-neuron", ("binary",), MPNeuronSettings

    def learn(self, dataset: Dataset, progress: Progress | None = None) -> MPNeuronFit:
        return learn_mp_neuron(dataset, self.settings, progress)


def learn_mp_neuron(
    dataset: Dataset, settings: MPNeuronSettings, progress: Progress | None = None
) -> MPNeuronFit:
    dataset = dataset.of_two_classes("an MP neuron")
    columns = dataset.columns(nan_is_blank=False)
    positive = dataset.answers == 1
    row_weights = dataset.row_weights
    order = dataset.order or tuple(columns)

    features = [
        feature
        for name, column in columns.items()
        for feature in _binary_features(name, column, positive, row_weights)
    ]
    given, notes = _given_weights(settings, features, tuple(columns), order)
    if given is not None:
        features = [f for f in features if str(f) in given or f.column in given]
    if not features:
        raise NeuronkitError("No column with a weight has any values to learn from.")
    specs = {name: dataset.spec(name, column) for name, column in columns.items()}
    bits = np.empty((len(features), len(dataset)), bool)
    for at, feature in enumerate(features):
        bits[at] = Inputs([specs[feature.column]], [feature]).encode(columns)[:, 0]
        if progress:
            progress(at + 1, len(features))

    weights = _directions(bits, positive, row_weights)
    if given is not None:
        weights = _signed_weights(given, features, weights)
    # On a common decimal grid, sums that are equal on paper are equal here.
    grid = np.array(10 * abs(weights).sum())
    weights = as_typed(weights, grid)
    sums = as_typed(np.einsum("i,ir->r", weights, bits), grid)
    never = float(as_typed(np.array(weights[weights > 0].sum() + 1), grid + 10))
    search = best_threshold(sums, positive, row_weights, never)
    if search.threshold == never or search.threshold == search.thresholds[0]:
        answer = dataset.labels[int(search.threshold != never)]
        notes.append(f'With these weights no threshold beats always answering "{answer}".')
    network = Network(
        Inputs(specs.values(), features, order),
        (Layer([dataset.target.name], np.arange(len(features)), [weights], [search.threshold]),),
        dataset.readout(),
        "mp-neuron",
    )
    return MPNeuronFit(
        network, MPNeuronWork(network, bits.T, sums, positive, search), notes=tuple(notes)
    )


def best_threshold(
    sums: FloatArray, positive: BoolArray, row_weights: FloatArray, never: float
) -> ThresholdSearch:
    """Try every threshold that changes a prediction and keep the one with the least error.

    Ties go to the higher threshold, so an undecided neuron stays quiet.
    """
    reached, places = np.unique(sums, return_inverse=True)
    misses = np.append(0, np.bincount(places, row_weights * positive).cumsum())
    false_alarms = np.append(np.bincount(places, row_weights * ~positive)[::-1].cumsum()[::-1], 0)
    errors = (misses + false_alarms) / row_weights.sum()
    thresholds = np.append(reached, never)
    best = thresholds[errors <= errors.min() + 1e-12][-1]
    differences = (false_alarms - misses) / row_weights.sum()
    return ThresholdSearch(thresholds, errors, differences, float(best))


def _binary_features(
    name: str, column: Column, positive: BoolArray, row_weights: FloatArray
) -> list[Feature]:
    given = ~blanks(column)
    if not given.any():
        return []
    if not isinstance(column, Categories):
        return [Band(name, above=_mean_cut(column[given], row_weights[given]))]
    if len(column.names) == 2:
        return [OneOf(name, (_value_for_one(column[given], positive[given], row_weights[given]),))]
    commonest = np.argsort(-column.counts(), kind="stable")[:MOST_CATEGORIES]
    return [OneOf(name, (column.names[at],)) for at in sorted(commonest)]


def _mean_cut(values: FloatArray, row_weights: FloatArray) -> float:
    """The mean, to as few digits (four or more) as put every row on the same side."""
    mean = float(f"{np.average(values, weights=row_weights):.15g}")
    mean = float(np.clip(mean, values.min(), values.max()))
    low, high = values[values <= mean].max(), values[values > mean].min(initial=np.inf)
    roundings = (float(f"{mean:.{digits}g}") for digits in range(4, 16))
    return next((cut for cut in roundings if low <= cut < high), mean)


def _value_for_one(column: Categories, positive: BoolArray, row_weights: FloatArray) -> str:
    """The value that means yes, or else the one that goes with the positive class."""
    says_yes = [key in YES_WORDS for key in column.keys]
    if sum(says_yes) == 1:
        return column.names[says_yes.index(True)]
    last = int(column.keys[1] > column.keys[0])
    (direction,) = _directions((column.codes == last)[None], positive, row_weights)
    return column.names[last if direction >= 0 else 1 - last]


def _directions(bits: BoolArray, positive: BoolArray, row_weights: FloatArray) -> FloatArray:
    """-1 for an input that is 1 less often in positive rows, 0 if it never varies, else 1."""
    shares = row_weights / row_weights.sum()
    covariances = np.einsum("ir,r->i", bits, shares * (positive - shares[positive].sum()))
    varies = bits.any(axis=1) & ~bits.all(axis=1)
    return np.where(varies, np.where(covariances < -1e-12, -1.0, 1.0), 0.0)


def _given_weights(
    settings: MPNeuronSettings,
    features: Sequence[Feature],
    usable: tuple[str, ...],
    order: tuple[str, ...],
) -> tuple[dict[str, float] | None, list[str]]:
    """The user's weights by the name of a column or an input, and what to say about them."""
    weights = settings.weights
    if weights is None:
        return None, []
    if isinstance(weights, Mapping):
        names = [*order, *map(str, features)]
        given = {find_name(str(name), names, "column"): float(weights[name]) for name in weights}
    elif len(weights) in (len(usable), len(order)):
        listed_for = usable if len(weights) == len(usable) else order
        given = dict(zip(listed_for, map(float, weights), strict=True))
    else:
        raise NeuronkitError(
            f"There are {counted(len(usable), 'column')} to weigh ({listed(usable)}) but "
            f"{counted(len(weights), 'weight')}. Give one for each, or give them by name."
        )
    weighed = {f.column for f in features if str(f) in given} | given.keys()
    notes = []
    if unweighed := [name for name in usable if name not in weighed]:
        notes.append(f"Left out for want of a weight: {listed(unweighed)}.")
    if unusable := [name for name in order if name not in usable and given.get(name)]:
        notes.append(f"The weight of {listed(unusable)} is not used, as the column is left out.")
    return given, notes


def _signed_weights(
    given: Mapping[str, float], features: Sequence[Feature], directions: FloatArray
) -> FloatArray:
    """One weight on all of a column's categories would add a constant, so each takes its sign."""
    columns = [feature.column for feature in features]
    return np.array(
        [
            given[str(feature)]
            if str(feature) in given
            else given[feature.column] * (direction if columns.count(feature.column) > 1 else 1)
            for feature, direction in zip(features, directions, strict=True)
        ]
    )
