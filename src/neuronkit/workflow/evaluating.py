"""Measuring a finished model on a table."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neuronkit.core.atomic import write_whole
from neuronkit.core.docstrings import composed
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.model_file import load
from neuronkit.core.naming import counted, listed
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset, Weighting
from neuronkit.data.follow_up import as_followed
from neuronkit.data.preparing import Roles, labelled_rows, prepare_for, require_rows, usable_rows
from neuronkit.data.targets import ClassTarget, EventTarget, NumberTarget, Target, model_target
from neuronkit.evaluation import sections
from neuronkit.evaluation.evidence import Collector, Evidence, Subgroups, read_quantities
from neuronkit.evaluation.folds import is_truth_table
from neuronkit.evaluation.population import Census, Shift, shares_section, stability_section
from neuronkit.evaluation.predictions import Predictions, Tally
from neuronkit.evaluation.results import (
    Comparison,
    Results,
    compare,
    direction,
    paired,
    predictions_of,
    results_of,
    results_type,
)
from neuronkit.evaluation.totals import at_totals
from neuronkit.explain.text import Section
from neuronkit.explain.words import title
from neuronkit.tables.cells import read_categories
from neuronkit.tables.reading import ReadOptions
from neuronkit.tables.table import Table
from neuronkit.workflow.fit_result import WEIGHTINGS
from neuronkit.workflow.previewing import Batches, Preview, preview
from neuronkit.workflow.scoring import Scorer

Model = Network | str | os.PathLike[str]


@composed()
@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Evidence):
    """How a finished model did on a table. Print it, or see all of it with `text(True)`.

    Attributes
    ----------
    network, model, source : Network, str, str
        The model, its title, and the table's name.
    results : Results
        The figures, each with its interval.
    stability : tuple of Shift
        The drift from training of a card's total and of each of its columns.
    comparison : Comparison or None
        With the model named by `against`.
    before, updated : Results or None, str
        After `recalibrate` or `refit`, the results of the card as it was, and what was fitted.
    group, weighting : str or None
        The column of groups, and how any row weights were read.
    warnings, notes : tuple of str
        What casts doubt on the model or on these results, and what is merely worth knowing.

    Examples
    --------
    >>> from neuronkit import gates
    >>> found = evaluate(gates.NOT(), {"x1": [0, 0, 1, 1], "y": [1, 1, 0, 1]}, "y")
    >>> found.as_json()["results"]["accuracy"]["value"], "accuracy" in found.text()
    (0.75, True)
    >>> found.report("found.html")
    """

    network: Network
    model: str
    source: str
    results: Results
    stability: tuple[Shift, ...] = ()
    comparison: Comparison | None = None
    before: Results | None = None
    updated: str = ""
    group: str | None = None
    weighting: Weighting | None = None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def grouping(self) -> str:
        """A sentence on the `group`, if there is one."""
        return f'The intervals allow for rows that share a "{self.group}".' if self.group else ""

    def sections(self, everything: bool = True) -> list[Section]:
        results = self.results
        confusion, others = results.tables()[:1], results.tables()[1:]
        shown = [
            sections.measures(f"{self.model}, on {counted(results.rows, 'row')}", results),
            *(sections.changes(self.before, results) if self.before else []),
            *confusion,
            *self.groups_section(results.groups, results),
            *self.subgroup_sections(),
            *([sections.comparison(self.comparison)] if self.comparison else []),
            *stability_section(self.stability),
        ]
        read_as = filter(None, [self.weighting and WEIGHTINGS[self.weighting], self.grouping])
        shown += map(Section, read_as)
        if everything:
            shown += [*self.curves_section(), *self.totals_section("Each total", results)]
            shown += self.cutoffs_section("Each total as the threshold")
            shown += [*others, *self.lines_section("Each line", results)]
            shown += [*shares_section(self.stability), *self.blanks_section()]
        return shown

    def text(self, everything: bool = False) -> str:
        """What `print` shows.

        Parameters
        ----------
        everything : bool, default False
            Whether to add the rest of the evidence, as ``--all`` does.
        """
        warnings = (f"WARNING: {warning}" for warning in self.warnings)
        return "\n\n".join([*map(str, self.sections(everything)), *warnings])

    def __repr__(self) -> str:
        return self.text()

    def as_json(self) -> dict[str, Any]:
        """The results as plain data, as ``--json`` prints them."""
        names = ["model", "results", "stability", "comparison", "before", "group", "weighting"]
        return self._builtins(*names, "warnings", "notes")

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file to send to a colleague. It holds no row of the table.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        from neuronkit.workflow.report import evaluation_html

        write_whole(path, evaluation_html(self))


def evaluate(
    model: Model,
    table: Any,
    target: str | None = None,
    row_weight: str | None = None,
    group: str | None = None,
    weighting: Weighting | None = None,
    *,
    time: str | None = None,
    by: str | Sequence[str] = (),
    against: Model | None = None,
    reading: ReadOptions | None = None,
) -> Evaluation:
    """Measure a model on a table that has the true answers, as `neuronkit evaluate` does.

    A file is read in batches, in memory that does not grow.

    Parameters
    ----------
    model : Network or path
        A fitted, typed or edited model, or its file.
    table : path, pattern of parts, or data frame
        The rows, with text and blanks as they are.
    target : str, optional
        The column of true answers, if it is not under the model's name for it.
    row_weight : str, optional
        A column that says how much each row counts.
    group, weighting : str, optional
        As in `fit_table`. The intervals allow for them. By default the group is a column that is
        named as an identifier and has repeats.
    time : str, optional
        For a card of time to event: the column of follow-up times, likewise.
    by : str or list of str
        Columns whose subgroups each get results of their own.
    against : Network or path, optional
        Another model of the same target, to compare on the same rows with a paired test.
    reading : ReadOptions, optional
        How to read a file that could be read in more than one way.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from neuronkit import MCPNeuron
    >>> table = {"dose": [1, 2, 3, 4], "ill": [0, 1, 0, 1]}
    >>> evaluate(MCPNeuron({"dose": 1}, 2), table, "ill").results.auc.value
    0.75
    """
    network = as_followed(opened(model), target, time)
    measuring = Measuring(network, target, against)
    with Batches.of(table, reading) as batches:
        measuring.read(batches, measuring.preview(batches, row_weight, group, weighting, by))
    return measuring.evaluation(network)


@composed(evaluate)
def stability(
    model: Model,
    table: Any,
    row_weight: str | None = None,
    weighting: Weighting | None = None,
    *,
    reading: ReadOptions | None = None,
) -> tuple[Shift, ...]:
    """How far a table has drifted from a card's training rows. It needs no true answers.

    Parameters
    ----------
    model, table, row_weight, reading
        As for `evaluate`.
    weighting : {"counts", "sampling"}, optional
        With no answers a tally cannot be told, so by default each row is one case.

    Returns
    -------
    tuple of Shift
        The population stability index of the total, and then of each column.

    Examples
    --------
    >>> from neuronkit import fit_table
    >>> table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 0, 0, 1]}
    >>> [shift.psi for shift in stability(fit_table(table, "y").network, table)]
    [0.0, 0.0, 0.0]
    """
    card = opened(model)
    if not card.readout.training:
        raise NeuronkitError(
            "This model does not hold its training rows' shares. Only a card does, once it has "
            "been fitted or recalibrated."
        )
    scorer, census, name = Scorer(card), Census(card), "The table"
    for batch in Batches.of(table, reading):
        kept, _, weights = usable_rows(batch, np.ones(batch.n_rows, bool), row_weight)
        rows = Dataset(scorer.read(kept), np.zeros(kept.n_rows), NumberTarget())
        census.add(rows.weighted(weights, weighting or "sampling"))
        name = batch.name
    require_rows(name, census.rows)
    if not (shifts := census.stability()):
        raise NeuronkitError(
            "There is nothing to compare: every row is blank, or every column of the card has been "
            f"edited since training. After an edit, {setting('recalibrate', True)} counts afresh."
        )
    return shifts


class Measuring:
    """One pass over a table, and what there is to say about its rows."""

    def __init__(self, network: Network, target: str | None, against: Model | None) -> None:
        self.network, self.target = network, _only_target(network, target)
        self.collector, self._scorer = Collector(network, self.target), Scorer(network)
        self._rival = None if against is None else _Rival(against, self.target)
        self._notes: list[str] = []
        self._n_unanswered, self._source, self._is_truth_table = 0, "", False

    def preview(
        self,
        batches: Batches,
        row_weight: str | None,
        group: str | None,
        weighting: Weighting | None,
        by: str | Sequence[str],
    ) -> Preview:
        time = self.target.time if isinstance(self.target, EventTarget) else None
        roles = Roles(
            self.target.name, group=group, row_weight=row_weight, weighting=weighting, time=time
        )
        names = [by] if isinstance(by, str) else by
        return preview(batches, self.network, self.target, roles, names)

    def read(
        self,
        batches: Iterable[Table],
        settled: Preview,
        reweighted: Callable[[Dataset], Dataset] = lambda rows: rows,
    ) -> None:
        self.roles = roles = settled.roles
        self._subgroups = Subgroups(settled.bands)
        for batch in batches:
            dataset, n_unanswered = prepare_for(self.network, batch, self.target, roles)
            self._is_truth_table = not self._source and is_truth_table(dataset)
            self._source = self._source or batch.name
            self._notes += batch.notes
            self._n_unanswered += n_unanswered
            self._scorer.note(dataset.columns(), np.ones(len(dataset), bool))
            found = self.collector.add(reweighted(dataset))
            if settled.bands:
                labelled = labelled_rows(batch, self.target, roles.row_weight)[0]
                tags = {
                    name: (read_quantities if bands else read_categories)(labelled, name)
                    for name, bands in settled.bands.items()
                }
                self._subgroups.add(tags, found)
            if self._rival:
                self._rival.add(batch, roles, found)

    def evaluation(self, network: Network) -> Evaluation:
        """`network` is the model that was read with, or the same card with other risks."""

        def updated(found: Predictions) -> Predictions:
            if network is self.network:
                return found
            totals = found.scores * direction(network)
            fresh = at_totals(network, totals, found, results_type(self.target))
            return replace(found, values=fresh.values)

        notes, found = list(self._notes), updated(self.collector.predictions())
        results = results_of(found, self.target)
        evidence = self.collector.evidence(network, found)
        warnings = self._scorer.warnings()
        if self._is_truth_table:
            results, evidence = results.exhaustive(), {}
        else:
            warnings += results.doubts()
        if self._n_unanswered:
            notes.append(f"Left out {counted(self._n_unanswered, 'row')} with no answer.")
        if network.card and not network.card.table:
            notes.append(
                f"The card has no {network.readout.foretells} for its present points. "
                "`evaluate --recalibrate` fits them."
            )
        comparison = self._rival.comparison() if self._rival else None
        if self._rival and not comparison:
            notes.append(f"The rows that both models answer give no {results.headline} to compare.")
        return Evaluation(
            network=network,
            model=title(network),
            source=self._source,
            results=results,
            stability=self.collector.census.stability(),
            comparison=comparison,
            group=self.roles.group,
            weighting=self.roles.weighting,
            warnings=tuple(warnings),
            notes=(*notes, *self._scorer.counts()),
            subgroups=self._subgroups.results(self.target, updated),
            **evidence,
        )


class _Rival:
    """Another model's answers, paired row by row with those of the one that is evaluated."""

    def __init__(self, model: Model, target: Target) -> None:
        self._network, self._target, self._pairs = opened(model), target, Tally()
        self._name = "another model" if isinstance(model, Network) else os.path.basename(model)
        self._own_target = _only_target(self._network, target.name)
        if self._own_target.kind != target.kind:
            raise self._mismatch()
        if isinstance(target, EventTarget):
            self._network = as_followed(self._network, target.name, target.time)
            self._own_target = model_target(self._network, target.name)

    def add(self, batch: Table, roles: Roles, found: Predictions) -> None:
        dataset, _ = prepare_for(self._network, batch, self._own_target, roles)
        kind, other = results_type(self._target), predictions_of(self._network, dataset)
        compared = kind.compared(other)
        if self._target.kind == "binary" and np.array_equal(1 - other.truth, found.truth):
            compared = -compared  # Its positive class is the other one.
        elif not np.array_equal(other.truth, found.truth):
            raise self._mismatch()
        both = replace(found, answered=found.answered & other.answered)
        self._pairs.add(paired(both, kind.compared(found), compared))

    def comparison(self) -> Comparison | None:
        return compare(self._pairs.total(), self._target, self._name)

    def _mismatch(self) -> NeuronkitError:
        one, other = (
            listed(it.labels) or it.description.removeprefix("is ")
            for it in (self._target, self._own_target)
        )
        if one == other:
            other = "the same, but only one of them as ordered classes"
        return NeuronkitError(
            f"{setting('against')} needs a model of the same target. This one predicts {one}, and "
            f"the other {other}."
        )


def opened(model: Model) -> Network:
    if not isinstance(model, Network | str | os.PathLike):
        raise NeuronkitError(
            f"A model is a Network or its file, not a {type(model).__name__}. Pass a fit's "
            "`network`, or an estimator's `network_`."
        )
    return model if isinstance(model, Network) else load(model)


def _only_target(network: Network, name: str | None) -> Target:
    if network.has_target:
        return model_target(network, name)
    last = network.layers[-1]
    if network.output_signals != [network.layer_starts[-1] - 1] or len(last.units) > 1:
        raise NeuronkitError("Only a network with one output can be evaluated. Use predict.")
    if last.activation == "sigmoid":
        return ClassTarget((0, 1), name or network.answer_name)
    return model_target(network, name)
