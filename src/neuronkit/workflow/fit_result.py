"""Everything that fitting a table found, as data and in words."""

import json
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neuronkit.core.atomic import write_whole
from neuronkit.core.columns import Categories
from neuronkit.core.docstrings import composed
from neuronkit.core.model_file import dumps
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.data.preparing import Facts
from neuronkit.evaluation import sections
from neuronkit.evaluation.evidence import Evidence
from neuronkit.evaluation.folds import FOLDS
from neuronkit.evaluation.results import Comparison, Results
from neuronkit.explain.text import Section
from neuronkit.explain.words import Totals, describe
from neuronkit.learn.registry import Fit

REWEIGHTED = "Risks and rates are for the given prevalence, to which the classes are weighted."
TRUTH_TABLE = "the table holds every possible case"
# In the short output, a card with more lines than this shows only those that score.
_MOST_CARD_LINES = 18
_MOST_LISTED = 12
WEIGHTINGS = {
    "counts": "Row weights are read as counts: a row of weight 10 is ten cases.",
    "sampling": "Row weights are read as sampling weights: each row is one case.",
}


@dataclass(frozen=True)
class EventsPerParameter:
    """How much evidence there was for each thing learned (Peduzzi and others, 1996).

    Attributes
    ----------
    events : the rows of the rarest class, those whose event was seen, or all for a number.
    parameters : the model's free points or weights.
    candidates : the parameters on offer: one for a number, and one less than a column's categories,
        or as many as a scorecard gave the column if that is more.
    value, per_candidate : the events over each of these.
    """

    events: int
    parameters: int
    candidates: int
    value: float
    per_candidate: float

    @staticmethod
    def of(
        network: Network, facts: Facts, dataset: Dataset, training: Results
    ) -> "EventsPerParameter":
        events = min(facts.class_rows, default=training.telling_rows)
        parameters = sum(layer.weights.size for layer in network.layers)
        taken: dict[str, int] = {}
        if network.card and not network.card.is_checklist:
            # One band of each column is the reference.
            taken = {item.name: len(item.lines) - 1 for item in network.card.items}
            parameters = sum(taken.values())
        candidates = sum(
            max(
                int(np.count_nonzero(column.counts())) - 1 if isinstance(column, Categories) else 1,
                taken.get(name, 0),
            )
            for name, column in dataset.columns().items()
        )
        ratios = events / max(1, parameters), events / max(1, candidates)
        return EventsPerParameter(events, parameters, candidates, *ratios)

    def __str__(self) -> str:
        return (
            f"{self.value:,.1f} for the model's {counted(self.parameters, 'parameter')}, and "
            f"{self.per_candidate:,.1f} for the {self.candidates:,} on offer, from {self.events:,}"
        )


@composed()
@dataclass(frozen=True, kw_only=True, repr=False)
class FitResult(Evidence):
    """A fitted model and the evidence for it. Print it, or see all of it with `text(True)`.

    Risk groups, cut-offs and subgroups are of the held-out rows, if there are any. Totals, lines
    and blanks are of the training rows.

    Attributes
    ----------
    network, runners_up : Network, tuple of Network
        The model, learned from all the rows, and any other cards that were asked for.
    fit, facts : object
        The learner's own result, with its history, working or proof; the rows and columns used.
    held_out, method : Results or None, str
        The results on rows that were not learned from, and how those were chosen.
    not_validated : str
        Why `held_out` is None, if it is.
    split_column : str
        The column of sites or dates under which `subgroups` has each fold's results.
    training : Results
        The results on the rows that were learned from, which flatter any model.
    reweighted : bool
        Whether the results weight the classes to a given prevalence.
    simplicity : Comparison or None
        A card against a smooth model of all the columns, on the held-out rows.
    events_per_parameter : object
        The rarer class's rows for each parameter of the model, and for each on offer.
    chosen, folds : dict, int
        How many folds' models used each column, the most used first, and the number of folds.
    sizes, size_unit : dict, str
        The held-out results with the model limited to each number of that unit.
    warnings, notes : tuple of str
        What casts doubt on the model, and what is merely worth knowing.

    Examples
    --------
    >>> from neuronkit import fit_table
    >>> result = fit_table({"dose": list(range(40)), "ill": [0] * 20 + [1] * 20}, "ill")
    >>> result.training.auc.value, "Held-out" in result.text(), "held_out" in result.as_json()
    (1.0, True, True)
    >>> result.save("card.json")
    >>> result.report("card.html")
    """

    network: Network
    fit: Fit
    facts: Facts
    training: Results
    events_per_parameter: EventsPerParameter
    held_out: Results | None = None
    reweighted: bool = False
    method: str = ""
    not_validated: str = ""
    simplicity: Comparison | None = None
    chosen: dict[str, int] = field(default_factory=dict)
    folds: int = FOLDS
    split_column: str = ""
    sizes: dict[int, Results] = field(default_factory=dict)
    size_unit: str = "columns"
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def runners_up(self) -> tuple[Network, ...]:
        return self.fit.runners_up

    @property
    def cautions(self) -> list[str]:
        """What must be known before the model is trusted."""
        return [*self.warnings, *(self.held_out.cautions() if self.held_out else ())]

    @property
    def is_exhaustive(self) -> bool:
        """Whether the table was a truth table, which leaves nothing to estimate."""
        return self.not_validated == TRUTH_TABLE

    def sections(self, everything: bool = True) -> list[Section]:
        """All but the model itself, in reading order."""
        results = self.held_out or self.training
        shown = [self.data_section()]
        if self.is_exhaustive:
            heading = f"Validation was skipped: {TRUTH_TABLE}, so this is exact"
            return [*shown, sections.measures(heading, results)]
        rows = "held-out rows" if self.held_out else "training rows"
        if everything or results.brief_groups:
            shown += self.groups_section(f"{results.groups}, in the {rows}", results)
        if self.held_out:
            heading = f"Held-out results: {self.method}"
        else:
            shown.append(Section(f"Validation was skipped: {self.not_validated}."))
            heading = "On the training rows, which flatter any model"
        shown.append(sections.measures(heading, results, everything))
        if self.simplicity:
            shown.append(Section(sections.price_of_simplicity(self.simplicity)))
        shown += [*self.subgroup_sections(), *self.sizes_section()]
        if everything:
            shown += [*results.tables(), *self.curves_section()]
            shown += self.cutoffs_section(f"Each total as the threshold, in the {rows}")
            shown += self.totals_section("Each total, in the training rows", results)
            shown += self.lines_section("Each line, in the training rows", results)
            shown += [*self.chosen_section(), *self.blanks_section()]
            shown.append(Section(f"Events per parameter: {self.events_per_parameter}."))
        return shown

    def data_section(self) -> Section:
        facts, readout = self.facts, self.network.readout
        lines = [
            f"Learned from {counted(facts.rows, 'row')} and {counted(facts.columns, 'column')}."
        ]
        if readout.labels:
            classes = [
                f"{label} ({counted(rows, 'row')})"
                for label, rows in zip(readout.labels, facts.class_rows, strict=True)
            ]
            lines.append(
                f"Positive class: {readout.target} = {classes[1]}, against {classes[0]}."
                if len(classes) == 2
                else f"Classes: {', '.join(classes[:_MOST_LISTED])}"
                + (
                    f" and {len(classes) - _MOST_LISTED} more."
                    if len(classes) > _MOST_LISTED
                    else "."
                )
            )
        lines += self.training.outcome_lines(readout)
        if facts.weighting:
            lines.append(WEIGHTINGS[facts.weighting])
        if self.reweighted:
            lines.append(REWEIGHTED)
        if self.fit.summary:
            lines.append(self.fit.summary)
        by_reason: dict[str, list[str]] = {}
        for name, reason in facts.left_out.items():
            by_reason.setdefault(reason, []).append(name)
        lines += [
            f"Left out ({reason}): {', '.join(names)}." for reason, names in by_reason.items()
        ]
        return Section("\n".join(lines))

    def chosen_section(self) -> list[Section]:
        used = self.network.inputs.specs
        counts = dict.fromkeys(used, 0) | self.chosen
        rows = [
            [name, f"{count} of {self.folds}", "on this card" if name in used else ""]
            for name, count in sorted(counts.items(), key=lambda pair: -pair[1])
        ]
        return [Section("Folds that chose each column", (), rows)] if self.chosen else []

    def sizes_section(self) -> list[Section]:
        cells = [
            {f"most {self.size_unit}": str(size)}
            | {
                one.name: one.value
                for one in found.measures()
                if one.name in (found.headline, "accuracy")
            }
            for size, found in self.sizes.items()
        ]
        return sections.records("Held-out quality against card size", cells)

    def text(self, everything: bool = False) -> str:
        """What `print` shows.

        Parameters
        ----------
        everything : bool, default False
            Whether to add the rest of the evidence, as ``--all`` does.
        """
        short = not everything and len(self.network.inputs) > _MOST_CARD_LINES
        totals: Totals = "all" if everything else "none" if self.network.readout.labels else "few"
        parts = [describe(self.network, totals=totals, zeros=not short)]
        parts += map(str, self.sections(everything))
        for number, card in enumerate(self.runners_up, 1):
            parts.append(f"Runner-up {number}: {describe(card, totals='none')}")
        return "\n\n".join(parts + [f"WARNING: {caution}" for caution in self.cautions])

    def __repr__(self) -> str:
        return self.text()

    def as_json(self) -> dict[str, Any]:
        """The results as plain data, as ``--json`` prints them."""
        names = ["facts", "training", "held_out", "method", "not_validated", "simplicity"]
        names += ["events_per_parameter", "chosen", "folds", "split_column", "sizes", "notes"]
        return {
            "model": json.loads(dumps(self.network)),
            **self._builtins(*names),
            "runners_up": [json.loads(dumps(card)) for card in self.runners_up],
            "warnings": self.cautions,
        }

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file to send to a colleague. It holds no row of the table.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        from neuronkit.workflow.report import report_html

        write_whole(path, report_html(self))

    def _repr_html_(self) -> str:
        from neuronkit.workflow.report import notebook_html

        return notebook_html(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file of `network`.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        self.network.save(path)
