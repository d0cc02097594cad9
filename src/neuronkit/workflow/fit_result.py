"""Everything that fitting a table found, as data and in words."""

import json
import os
from dataclasses import dataclass, field
from typing import Any

import msgspec

from neuronkit.core.atomic import write_whole
from neuronkit.core.errors import setting
from neuronkit.core.model_file import dumps
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.data.preparing import Facts
from neuronkit.evaluation import sections
from neuronkit.evaluation.folds import FOLDS
from neuronkit.evaluation.results import ClassResults, Observed, Results
from neuronkit.explain.text import Section, percent
from neuronkit.explain.words import describe
from neuronkit.learn.registry import Fit

_MOST_LISTED = 12
_WEIGHTINGS = {
    "counts": "Row weights are read as counts: a row of weight 10 is ten cases.",
    "sampling": "Row weights are read as sampling weights: each row is one case.",
}


@dataclass(frozen=True, repr=False)
class FitResult:
    """`fit` is the learner's own result, with its history, working or proof.

    `held_out` was measured by `method`; if it is None, `not_validated` says why. `totals` and
    `training` are of the rows that the model learned from, and so flatter it.
    """

    network: Network
    fit: Fit
    facts: Facts
    training: Results | None = None
    held_out: Results | None = None
    method: str = ""
    not_validated: str = ""
    totals: tuple[Observed, ...] = ()
    chosen: dict[str, int] = field(default_factory=dict)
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
        cautions, results = list(self.warnings), self.held_out
        if results and not results.beats_chance:
            cautions.append(
                "This model is no better than chance: on held-out rows, guessing could have done "
                "as well. Do not use it."
            )
        elif (
            isinstance(results, ClassResults)
            and results.sensitivity
            and not results.sensitivity.value
        ):
            cautions.append(
                f"At this threshold no held-out {results.labels[1]} row is caught. For a card, set "
                f"{setting('min_sensitivity')} or the cost of a miss."
            )
        return cautions

    def sections(self) -> list[Section]:
        """All but the model itself, in reading order."""
        shown = [self.data_section()]
        if self.totals:
            shown.append(sections.totals("Each total, in the training rows", self.totals))
        if self.held_out:
            shown.append(sections.measures(f"Held-out results: {self.method}", self.held_out))
        else:
            shown.append(Section(f"Validation was skipped: {self.not_validated}."))
            if self.training:
                heading = "On the training rows, which flatter any model"
                shown.append(sections.measures(heading, self.training))
        if self.chosen:
            shown.append(self._chosen_section())
        if self.sizes:
            shown.append(self.sizes_section())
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
        if facts.weighting:
            lines.append(_WEIGHTINGS[facts.weighting])
        if self.fit.summary:
            lines.append(self.fit.summary)
        by_reason: dict[str, list[str]] = {}
        for name, reason in facts.left_out.items():
            by_reason.setdefault(reason, []).append(name)
        lines += [
            f"Left out ({reason}): {', '.join(names)}." for reason, names in by_reason.items()
        ]
        return Section("\n".join(lines))

    def _chosen_section(self) -> Section:
        counts = dict.fromkeys(self.network.inputs.specs, 0) | self.chosen
        rows = [
            [
                name,
                f"{count} of {FOLDS}",
                "on this card" if name in self.network.inputs.specs else "",
            ]
            for name, count in sorted(counts.items(), key=lambda pair: -pair[1])
        ]
        return Section("Folds that chose each column", (), rows)

    def sizes_section(self) -> Section:
        rows = [
            [str(size), f"{results.auc.value:.3f}", percent(results.accuracy.value)]
            for size, results in self.sizes.items()
            if isinstance(results, ClassResults) and results.auc
        ]
        header = [f"most {self.size_unit}", "AUC", "accuracy"]
        return Section("Held-out quality against card size", header, rows)

    def __repr__(self) -> str:
        parts = [describe(self.network, risks=False), *map(str, self.sections())]
        for number, card in enumerate(self.runners_up, 1):
            parts.append(f"Runner-up {number}: {describe(card, risks=False)}")
        return "\n\n".join(parts + [f"WARNING: {caution}" for caution in self.cautions])

    def as_json(self) -> dict[str, Any]:
        names = (
            "facts",
            "training",
            "held_out",
            "method",
            "not_validated",
            "totals",
            "chosen",
            "sizes",
            "notes",
        )
        return {
            "model": json.loads(dumps(self.network)),
            **{name: msgspec.to_builtins(getattr(self, name), str_keys=True) for name in names},
            "runners_up": [json.loads(dumps(card)) for card in self.runners_up],
            "warnings": self.cautions,
        }

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file to send to a colleague. It holds no row of the table."""
        from neuronkit.workflow.report import report_html

        write_whole(path, report_html(self))

    def _repr_html_(self) -> str:
        from neuronkit.workflow.report import notebook_html

        return notebook_html(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the model."""
        self.network.save(path)
