"""Judging a finished model on a table, and refitting a card's risks."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted, listed
from neuronkit.core.network import CARDS, Network
from neuronkit.core.readout import Label, LabelValue, Quantity
from neuronkit.explain import result_tables
from neuronkit.explain.predictions import Classified, Errors
from neuronkit.explain.results import (
    ClassResults,
    Observed,
    Results,
    by_total,
)
from neuronkit.explain.words import title
from neuronkit.learn.cards.row_counts import as_counts, is_tally
from neuronkit.learn.examples import Examples
from neuronkit.tables.cells import read_categories, read_numbers
from neuronkit.tables.table import Table
from neuronkit.workflow.scoring import Scorer
from neuronkit.workflow.tally import tally
from neuronkit.workflow.targets import read_answers, read_row_weights
from neuronkit.workflow.validation import judge, results_of


@dataclass(frozen=True, repr=False)
class Evaluation:
    model: str
    results: Results
    totals: tuple[Observed, ...]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        heading = f"{self.model}, on {counted(self.results.rows, 'row')}"
        sections = [result_tables.measures(heading, self.results)]
        if isinstance(self.results, ClassResults):
            sections.append(result_tables.confusion(self.results))
        if self.totals:
            sections.append(result_tables.totals("Each total", self.totals))
        return "\n\n".join(map(str, sections))


def evaluate(
    network: Network,
    batches: Iterable[Table],
    target: str | None = None,
    row_weight: str | None = None,
    group: str | None = None,
) -> Evaluation:
    """Memory does not grow with the batches."""
    judged = _Judged(network, target, row_weight, group)
    return judged.evaluation(network, judged.total(batches))


def recalibrate(
    card: Network,
    batches: Iterable[Table],
    target: str | None = None,
    row_weight: str | None = None,
    group: str | None = None,
) -> tuple[Network, Evaluation]:
    """The same points and threshold, with risks and base rate fitted to these rows."""
    from neuronkit.learn.cards import calibration

    if card.kind not in CARDS or not isinstance(card.readout, Label):
        raise NeuronkitError("Only a scorecard or a checklist has risks to calibrate.")
    judged = _Judged(card, target, row_weight, group)
    found = judged.total(batches)
    assert isinstance(found, Classified)
    scored, weights = np.round(found.scores + card.threshold, 9), found.sample.weights
    if found.rows and not judged.weights_count_rows():
        weights = weights * (replace(found.sample, groups=None).independent_rows / weights.sum())
    totals = calibration.reachable_totals(calibration.point_choices(card))
    positives, negatives = calibration.rows_by_total(totals, scored, found.truth, weights)
    if not (positives.any() and negatives.any()):
        raise NeuronkitError(f"Fitting risks needs rows of both {listed(card.readout.labels)}.")
    risks = calibration.fit_risks(totals, positives, negatives)
    card = card.with_risks(totals, risks)
    shares = tuple((judged.class_totals / judged.class_totals.sum()).tolist())
    card = replace(card, readout=msgspec.structs.replace(card.readout, shares=shares))
    return card, judged.evaluation(card, replace(found, risks=np.interp(scored, totals, risks)))


class _Judged:
    """One pass over a table, and what there is to say about its rows."""

    def __init__(
        self, network: Network, target: str | None, row_weight: str | None, group: str | None
    ) -> None:
        self._scorer, self._labels = Scorer(network), _labels(network)
        self._target, self._row_weight, self._group = target, row_weight, group
        self._notes: list[str] = []
        self._unknown, self._random = 0, np.random.default_rng(0)
        self.class_totals = np.zeros(len(self._labels))
        # The largest row weight and the least whole one, which tell whether weights count rows.
        self._odd_weights = np.ones(2)
        self._n_batches = 0
        self._last: tuple[Examples, Table] | None = None

    def total(self, batches: Iterable[Table]) -> Classified | Errors:
        return tally(map(self._judge, batches), len(self._labels))

    def weights_count_rows(self) -> bool:
        """As in `fit`: they are small whole numbers, or the table is a tally, which is short."""
        if self._last is None or as_counts(self._odd_weights) is self._odd_weights:
            return True
        examples, table = self._last
        if self._n_batches > 1 or examples.weights is None:
            return False
        others = set(table.names) - {
            table.find(examples.target),
            table.find(self._row_weight or ""),
        }
        cases = {name: read_categories(table, name) for name in others}
        return is_tally(replace(examples, data=cases), examples.weights)

    def evaluation(self, network: Network, found: Classified | Errors) -> Evaluation:
        notes = list(self._notes)
        if self._unknown:
            notes.append(f"Left out {counted(self._unknown, 'row')} with no answer.")
        totals: tuple[Observed, ...] = ()
        if network.kind in CARDS and isinstance(found, Classified):
            totals = by_total(network, found)
            if not network.risks:
                notes.append(
                    "The card has no risks for its present points. --recalibrate fits them."
                )
        results = results_of(found, self._labels)
        return Evaluation(title(network), results, totals, (*notes, *self._scorer.counts()))

    def _judge(self, batch: Table) -> Classified | Errors:
        self._notes += batch.notes
        examples, table = _known_rows(self._scorer, batch, self._target, self._row_weight)
        self._unknown += batch.n_rows - table.n_rows
        self._scorer.note(examples.columns(), np.ones(len(examples), bool))
        if self._labels:
            self.class_totals += examples.class_weights()
        if examples.weights is not None:
            weights = np.append(self._odd_weights, examples.weights)
            self._odd_weights = weights[[weights.argmax(), (weights % 1).argmax()]]
            self._n_batches, self._last = self._n_batches + 1, (examples, table)
        return judge(self._scorer.network, examples, self._groups(table))

    def _groups(self, table: Table) -> IntArray | None:
        """Hashes, which agree from batch to batch. A row that names no group is its own."""
        if not self._group:
            return None
        column = read_categories(table, self._group)
        named = np.array([*(zlib.crc32(key.encode()) for key in column.keys), 0])[column.codes]
        return np.where(column.codes < 0, self._random.integers(2**62, size=len(named)), named)


def _labels(network: Network) -> tuple[LabelValue, ...]:
    if isinstance(network.readout, Label):
        return network.readout.labels
    if isinstance(network.readout, Quantity):
        return ()
    if (
        network.output_signals != [network.layer_starts[-1] - 1]
        or len(network.layers[-1].units) > 1
    ):
        raise NeuronkitError("Only a network with one output can be evaluated. Use predict.")
    return (0, 1) if network.layers[-1].activation in ("step", "sigmoid") else ()


def _known_rows(
    scorer: Scorer, table: Table, target: str | None, row_weight: str | None
) -> tuple[Examples, Table]:
    network, labels = scorer.network, _labels(scorer.network)
    target = target or network.answer_name
    if not table.has(target):
        raise NeuronkitError(
            f'{table.name} has no column "{target}" with the true answers. Name it with --target.'
            f"\n{table.suggest(target)}"
        )
    answers = read_answers(table, target, labels) if labels else read_numbers(table, target)
    known = answers >= 0 if labels else ~np.isnan(answers)
    if not known.all():
        table, answers = table.take(known), answers[known]
    weights = read_row_weights(table, row_weight) if row_weight else None
    return Examples(scorer.read(table), answers, labels, target, weights), table
