"""A fit as one offline HTML page. It is made of counts and rates, never of the table's rows."""

import math
import re
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from neuronkit.core.columns import Categories, ColumnSpec, TextColumn
from neuronkit.core.features import Band
from neuronkit.core.inputs import Inputs
from neuronkit.core.network import CARDS, Network
from neuronkit.core.readout import Label
from neuronkit.evaluation import sections
from neuronkit.evaluation.folds import FOLDS
from neuronkit.evaluation.results import ClassResults
from neuronkit.explain.html import ModelView, render
from neuronkit.explain.numbers import percent
from neuronkit.tables.blanks import blanks_among_numbers
from neuronkit.tables.numerals import number_readings
from neuronkit.workflow.scoring import FAR

if TYPE_CHECKING:
    from neuronkit.workflow.fit_result import FitResult

_MOST_INPUTS = 200
_SHEET = re.compile(r', sheet ".*"$')


def report_html(result: "FitResult") -> str:
    card = result.network.kind in CARDS
    calculator = _calculator(result.network) if card else None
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
    labels = network.readout.labels if isinstance(network.readout, Label) else ()
    return {
        "result": result,
        "model": ModelView.of(network, _MOST_INPUTS),
        "runners_up": [ModelView.of(card) for card in result.runners_up],
        "source": _without_folders(result.facts.source, name),
        "notes": [_without_folders(note, name) for note in result.notes],
        "summary": result.fit.summary,
        "classes": list(zip(labels, result.facts.class_rows, strict=True)),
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


def _calculator(card: Network) -> dict[str, Any]:
    """What the page's script needs. The card itself says which lines each answer meets."""
    assert isinstance(card.readout, Label)
    risks = zip(card.risks.totals, card.risks.risks, strict=True) if card.risks else ()
    names = dict.fromkeys(feature.column for feature in card.inputs.features)
    return {
        "columns": [_field(card.inputs, card.inputs.specs[name]) for name in names],
        "points": card.weights.tolist(),
        "threshold": card.threshold,
        "labels": [str(label) for label in card.readout.labels],
        "risks": [[total, percent(risk, 0)] for total, risk in risks],
    }


def _field(inputs: Inputs, spec: ColumnSpec) -> dict[str, Any]:
    own = np.flatnonzero([feature.column == spec.name for feature in inputs.features])
    features = [inputs.features[at] for at in own]
    if isinstance(spec, TextColumn):
        # A blank, each known category, and one that the card has never seen.
        answers = Categories(np.arange(-1, len(spec.categories) + 1), (*spec.categories, "\0"))
        met = Inputs([spec], features).encode({spec.name: answers})
        choices = [own[row != 0].tolist() for row in met]
        return {"name": spec.name, "categories": spec.categories, "choices": choices}
    (blank,) = Inputs([spec], features).encode({spec.name: np.array([np.nan])})
    bands = zip(own.tolist(), features, strict=True)
    return {
        "name": spec.name,
        "bands": [[at, band.bounds] for at, band in bands if isinstance(band, Band)],
        "blank": own[blank != 0].tolist(),
        "blankWords": sorted(blanks_among_numbers(spec.missing)),
        "blankNumbers": [n for text in spec.missing for n in number_readings(text).values()],
        "signed": spec.low is None or spec.low < 0,
        "plausible": None if spec.low is None or spec.high is None else _far(spec.low, spec.high),
    }


def _far(low: float, high: float) -> list[float]:
    """Where `predict` starts to doubt a value, blurred: the extremes are two rows' own values."""
    spread = high - low or abs(high) or 1
    step = 10.0 ** math.floor(math.log10(spread / 2))
    return [
        math.floor((low - FAR * spread) / step) * step,
        math.ceil((high + FAR * spread) / step) * step,
    ]
