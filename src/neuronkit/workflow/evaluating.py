"""Measuring a finished model on a table, and refitting a card's risks."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.data.dataset import Weighting
from neuronkit.data.preparing import Roles, prepare_for
from neuronkit.data.targets import ClassTarget, Target, model_target
from neuronkit.evaluation import sections
from neuronkit.evaluation.predictions import Classified, Predictions, predictions_of, tally
from neuronkit.evaluation.results import ClassResults, Observed, Results, by_total, results_of
from neuronkit.explain.words import title
from neuronkit.tables.table import Table
from neuronkit.workflow.scoring import Scorer


@dataclass(frozen=True, repr=False)
class Evaluation:
    model: str
    results: Results
    totals: tuple[Observed, ...]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        heading = f"{self.model}, on {counted(self.results.rows, 'row')}"
        shown = [sections.measures(heading, self.results)]
        if isinstance(self.results, ClassResults):
            shown.append(sections.confusion(self.results))
        if self.totals:
            shown.append(sections.totals("Each total", self.totals))
        return "\n\n".join(map(str, shown))


def evaluate(
    network: Network,
    batches: Iterable[Table],
    target: str | None = None,
    row_weight: str | None = None,
    group: str | None = None,
    weighting: Weighting | None = None,
) -> Evaluation:
    """Memory does not grow with the batches."""
    reading = _Pass(network, target, row_weight, group, weighting)
    return reading.evaluation(network, tally(map(reading.predictions, batches)))


def recalibrate(
    card: Network,
    batches: Iterable[Table],
    target: str | None = None,
    row_weight: str | None = None,
    group: str | None = None,
    weighting: Weighting | None = None,
) -> tuple[Network, Evaluation]:
    """The same points and threshold, with risks and base rate fitted to these rows."""
    from neuronkit.learn.cards.calibration import require_card, with_fitted_risks

    require_card(card)
    reading = _Pass(card, target, row_weight, group, weighting)
    found = tally(map(reading.predictions, batches))
    assert isinstance(found, Classified)
    totals, counts = np.round(found.scores + card.threshold, 9), found.sample.weights
    if found.rows and reading.weighting == "sampling":
        counts = counts * (replace(found.sample, groups=None).independent_rows / counts.sum())
    card = with_fitted_risks(card, totals, found.truth, counts)
    shares = tuple((reading.class_totals / reading.class_totals.sum()).tolist())
    card = replace(card, readout=msgspec.structs.replace(card.readout, shares=shares))
    assert card.risks is not None
    return card, reading.evaluation(card, replace(found, risks=card.risks.at(totals)))


class _Pass:
    """One pass over a table, and what there is to say about its rows."""

    def __init__(
        self,
        network: Network,
        target: str | None,
        row_weight: str | None,
        group: str | None,
        weighting: Weighting | None,
    ) -> None:
        self._scorer, self._target = Scorer(network), _only_target(network, target)
        self._roles = Roles(self._target.name, group=group, row_weight=row_weight)
        self._notes: list[str] = []
        self._n_unanswered = 0
        self.weighting = weighting
        self.class_totals = np.zeros(len(self._target.labels))

    def predictions(self, batch: Table) -> Predictions:
        network = self._scorer.network
        dataset, n_unanswered = prepare_for(
            network, batch, self._target, self._roles, self.weighting
        )
        if len(dataset):
            self.weighting = dataset.weighting  # The first rows settle it for the rest.
        self._notes += batch.notes
        self._n_unanswered += n_unanswered
        self._scorer.note(dataset.columns(), np.ones(len(dataset), bool))
        self.class_totals += dataset.class_weights()
        return predictions_of(network, dataset)

    def evaluation(self, network: Network, found: Predictions) -> Evaluation:
        notes = list(self._notes)
        if self._n_unanswered:
            notes.append(f"Left out {counted(self._n_unanswered, 'row')} with no answer.")
        if network.card and not network.card.table:
            notes.append("The card has no risks for its present points. --recalibrate fits them.")
        results, totals = results_of(found, self._target), by_total(network, found)
        return Evaluation(title(network), results, totals, (*notes, *self._scorer.counts()))


def _only_target(network: Network, name: str | None) -> Target:
    if network.has_target:
        return model_target(network, name)
    last = network.layers[-1]
    if network.output_signals != [network.layer_starts[-1] - 1] or len(last.units) > 1:
        raise NeuronkitError("Only a network with one output can be evaluated. Use predict.")
    if last.activation == "sigmoid":
        return ClassTarget((0, 1), name or network.answer_name)
    return model_target(network, name)
