"""New points for the lines of a card that a person typed or edited."""

from dataclasses import dataclass, field, replace

import numpy as np

from neuronkit.core.card import Item
from neuronkit.core.columns import Categories, Column
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.features import Band, Number
from neuronkit.core.forward import run_columns
from neuronkit.core.layers import Layer
from neuronkit.core.naming import listed
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.learn.cards.calibration import answers_for
from neuronkit.learn.cards.controls import MAX_OWN_CUTS, Controls
from neuronkit.learn.cards.decision import DecisionRule
from neuronkit.learn.cards.outcomes import OutcomeLearner
from neuronkit.learn.cards.scaling import Scaling
from neuronkit.learn.cards.scorecard import ScorecardSettings, learn_scorecard
from neuronkit.learn.registry import Fit, Progress


@dataclass(frozen=True)
class RefitSettings:
    card: Network
    max_points: int | None = None
    decision: DecisionRule = field(default_factory=DecisionRule)
    scaling: Scaling = field(default_factory=Scaling)


class RefitLearner(OutcomeLearner[RefitSettings]):
    """`learn_points` as a learner, so that it can be cross-validated."""

    name, settings_type = "scorecard", RefitSettings

    def learn(self, dataset: Dataset, progress: Progress | None = None) -> Fit:
        settings = self.settings
        return learn_points(
            settings.card, dataset, settings.max_points, settings.decision, settings.scaling
        )


def learn_points(
    card: Network,
    examples: Dataset,
    max_points: int | None = None,
    decision: DecisionRule | None = None,
    scaling: Scaling | None = None,
) -> Fit:
    """Learn new points, risks and a threshold for a scorecard, and keep its lines as they are.

    Parameters
    ----------
    card : Network
        A learned, typed or edited scorecard.
    examples : Dataset
        Rows with the card's columns and known answers.
    max_points : int, optional
        The most points for one line. By default, as on a learned card of its kind.
    decision : DecisionRule, optional
        How to choose the new threshold.
    scaling : Scaling, optional
        A lender's scale for the new points. By default, the one that the card is on.

    Returns
    -------
    Fit
        The new `network`, and `notes` on columns that earn nothing and lines that no row meets.

    Examples
    --------
    >>> from neuronkit import card
    >>> from neuronkit.data.targets import ClassTarget
    >>> guess = card({"age": {"< 60": 3, ">= 60": 0}}, threshold=1)
    >>> age = np.arange(40.0, 80)
    >>> rows = Dataset({"age": age}, (age >= 60).astype(int), ClassTarget(("no", "yes")))
    >>> learn_points(guess, rows).network.predict({"age": 70})
    'yes'
    """
    items = refittable_items(card)
    scaling = (scaling or Scaling()).or_that_of(card)
    if card.card and card.card.direction < 0 and not scaling.is_wanted:
        raise NeuronkitError(
            f"This card does not say which lender's scale it is on. Give {setting('pdo')}."
        )
    dataset = answers_for(card, examples)
    dataset = dataset.take(np.flatnonzero(run_columns(card, dataset.columns()).answered))
    columns = dataset.columns()
    lines = {item.name: _lines_met(item, columns[item.name]) for item in items}
    bands = {name: [[line] for line in met.names] for name, met in lines.items()}
    settings = ScorecardSettings(
        max_columns=None,
        max_points=max_points,
        controls=Controls(bands=bands),
        decision=decision or DecisionRule(),
    )
    fit = learn_scorecard(replace(dataset, data=lines, meanings={}, order=None), settings)
    learned, notes = fit.network, list(fit.notes)
    assert learned.table is not None
    refitted = {item.name: item for item in refittable_items(learned)}
    weights = np.zeros(len(card.inputs))
    for item in items:
        # A line that no row meets is a new category to the learned card, so it scores as average.
        names = tuple(map(str, range(len(item.lines))))
        every_line = Categories(np.arange(len(names)), names)
        weights[list(item.inputs)] = refitted[item.name].points(every_line)
        unmet = [
            line.condition
            for line, name in zip(item.lines, names, strict=True)
            if name not in lines[item.name].names and line.points
        ]
        if unmet:
            notes.append(f'No row meets {listed(unmet)} in "{item.name}", so it scores as average.')
    layer = Layer(
        card.neuron.units, range(len(weights)), [weights], [learned.threshold], tolerance=0
    )
    network = replace(learned, inputs=card.inputs, layers=(layer,))
    values = [output.values for output in learned.table.outputs]
    network = network.with_table(learned.table.totals, values)
    keep_specificity = list(settings.decision.minimums) == ["specificity"]
    return Fit(scaling.applied(network, keep_specificity=keep_specificity), notes=tuple(notes))


def refittable_items(network: Network) -> tuple[Item, ...]:
    """The columns of a scorecard in which each value meets exactly one line."""
    card = network.card
    if card is None or card.is_checklist:
        raise NeuronkitError("Only a scorecard has points to learn again.")
    for item in card.items:
        if any(isinstance(feature, Number) for feature in item.features):
            raise NeuronkitError(f'"{item.name}" scores per unit. Give it bands to refit it.')
        if len(item.lines) > MAX_OWN_CUTS:
            raise NeuronkitError(
                f'"{item.name}" has {len(item.lines)} lines, and the limit is {MAX_OWN_CUTS}.'
            )
    return card.items


def _lines_met(item: Item, column: Column) -> Categories:
    """The line that each row meets, named by its position. Plain bands keep their order."""
    met, codes = np.unique(item.met(column).argmax(axis=1), return_inverse=True)
    features = [item.features[at] for at in met]
    ordered = all(isinstance(one, Band) and one.at_most is None for one in features)
    return Categories(codes, tuple(map(str, met.tolist())), ordered=ordered)
