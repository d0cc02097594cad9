"""A fit as one offline HTML page. It is made of counts and rates, never of the table's rows."""

import re
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from neuronkit.core.card import Card, Item
from neuronkit.core.columns import TextColumn
from neuronkit.core.drift import plausible_range
from neuronkit.evaluation import sections
from neuronkit.evaluation.folds import FOLDS
from neuronkit.evaluation.results import ClassResults
from neuronkit.explain.html import ModelView, render
from neuronkit.explain.words import table_rows
from neuronkit.tables.blanks import blanks_among_numbers
from neuronkit.tables.numerals import number_readings

if TYPE_CHECKING:
    from neuronkit.workflow.fit_result import FitResult

_MOST_INPUTS = 200
_SHEET = re.compile(r', sheet ".*"$')


def report_html(result: "FitResult") -> str:
    card = result.network.card
    calculator = _calculator(card) if card else None
    return render(
        "report.html.jinja", "neuronkit.workflow", calculator=calculator, **_values(result)
    )


def notebook_html(result: "FitResult") -> str:
    """The report without its calculator, since a notebook may not run scripts."""
    return render("notebook.html.jinja", "neuronkit.workflow", **_values(result))


def _values(result: "FitResult") -> dict[str, Any]:
    network, results = result.network, result.held_out or result.training
    name = _file_name(result.facts.source)
    by_class = results if isinstance(results, ClassResults) else None
    return {
        "result": result,
        "model": ModelView.of(network, _MOST_INPUTS),
        "runners_up": [ModelView.of(card) for card in result.runners_up],
        "source": _without_folders(result.facts.source, name),
        "notes": [_without_folders(note, name) for note in result.notes],
        "summary": result.fit.summary,
        "classes": list(zip(network.readout.labels, result.facts.class_rows, strict=True)),
        "results": results,
        "by_class": by_class,
        "measures": results and sections.measures("", results),
        "confusion": by_class and sections.confusion(by_class),
        "totals": result.totals and sections.totals("", result.totals),
        "folds": FOLDS,
        "version": version("neuronkit"),
    }


def _file_name(source: str) -> str:
    """The folders would tell of the user's machine."""
    return re.split(r"[/\\]", _SHEET.sub("", source))[-1]


def _without_folders(text: str, name: str) -> str:
    """The text may begin with the path of the file, or of one that its pattern matches."""
    pattern = r"[^/\\]*".join(map(re.escape, re.split(r"[*?]|\[.*?\]", name)))
    return re.sub(rf"(?s)^.*[/\\](?={pattern}(?:[:,] |$))", "", text)


def _calculator(card: Card) -> dict[str, Any]:
    """What the page's script needs. The card itself says which lines each answer meets."""
    return {
        "columns": list(map(_field, card.items)),
        "points": {line.input: line.points for line in card.lines},
        "thresholds": card.thresholds,
        "labels": [[str(label), label == card.positive] for label in card.labels],
        "totals": card.totals.tolist(),
        "outputs": [
            {"name": name, "texts": texts} for name, *texts in table_rows(card, card.totals)[1:]
        ],
    }


def _field(item: Item) -> dict[str, Any]:
    spec = item.spec
    *choices, blank = (np.compress(met, item.inputs).tolist() for met in item.met(item.probes))
    if isinstance(spec, TextColumn):
        return {"name": spec.name, "categories": spec.categories, "choices": [blank, *choices]}
    return {
        "name": spec.name,
        "cuts": item.cuts,
        "stretches": choices,
        "blank": blank,
        "blankWords": sorted(blanks_among_numbers(spec.missing)),
        "blankNumbers": [n for text in spec.missing for n in number_readings(text).values()],
        "signed": spec.low is None or spec.low < 0,
        "plausible": plausible_range(spec),
    }
