"""Judging a finished model on a table, and refitting a card's risks."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted
from neuronkit.core.network import CARDS, Network
from neuronkit.core.readout import Label, LabelValue, Quantity
from neuronkit.explain import result_tables
from neuronkit.explain.predictions import Classified, Errors
from neuronkit.explain.results import (
    ClassResults,
    Observed,
    Results,
    by_total,
    class_results,
    number_results,
)
from neuronkit.explain.words import title
from neuronkit.learn.examples import Examples
from neuronkit.tables.cells import read_numbers
from neuronkit.tables.table import Table
from neuronkit.workflow.scoring import Scorer
from neuronkit.workflow.targets import read_answers, read_groups, read_row_weights
from neuronkit.workflow.validation import judge

_ROWS_BEFORE_CONDENSING = 400_000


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
    """Memory does not grow with the batches. With `group`, pass the table as one batch."""
    scorer, labels = Scorer(network), _labels(network)
    notes: list[str] = []
    parts: list[Classified] = []
    errors, unknown = Errors(), 0
    for batch in batches:
        notes += batch.notes
        examples, table = _known_rows(scorer, batch, target, row_weight)
        unknown += batch.n_rows - table.n_rows
        scorer.note(examples.columns(), np.ones(len(examples), bool))
        found = judge(network, examples, read_groups(table, group) if group else None)
        if isinstance(found, Errors):
            errors += found
            continue
        parts.append(found)
        if not group and sum(len(part.truth) for part in parts) > _ROWS_BEFORE_CONDENSING:
            parts = [Classified.joined(parts).condensed(len(labels))]
    if unknown:
        notes.append(f"Left out {counted(unknown, 'row')} with no answer.")
    if network.kind in CARDS and not network.risks:
        notes.append("The card has no risks for its present points. --recalibrate fits them.")
    notes += scorer.counts()
    if not labels:
        return Evaluation(title(network), number_results(errors), (), tuple(notes))
    joined = Classified.joined(parts)
    totals = by_total(network, joined) if network.kind in CARDS else ()
    return Evaluation(title(network), class_results(joined, labels), totals, tuple(notes))


def recalibrated(
    card: Network, table: Table, target: str | None = None, row_weight: str | None = None
) -> Network:
    """The same points and threshold, with risks and base rate fitted to this table."""
    from neuronkit.learn.cards.calibration import calibrate

    examples, _ = _known_rows(Scorer(card), table, target, row_weight)
    card = calibrate(card, examples)
    shares = examples.readout().shares
    return replace(card, readout=msgspec.structs.replace(card.readout, shares=shares))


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
