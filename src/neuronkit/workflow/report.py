"""A fit or an evaluation as one offline HTML page. It holds counts and rates, and no row."""

import math
import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from neuronkit.core.card import Card, Item
from neuronkit.core.columns import NumberColumn, TextColumn
from neuronkit.core.drift import plausible_range
from neuronkit.core.naming import NO, YES
from neuronkit.evaluation import sections
from neuronkit.evaluation.evidence import LEAST_SUBGROUP_ROWS
from neuronkit.evaluation.population import shares_section, stability_section
from neuronkit.evaluation.results import Results
from neuronkit.explain.html import ModelView, render
from neuronkit.explain.words import footnotes, shown_totals, table_rows
from neuronkit.tables.blanks import blanks_among_numbers
from neuronkit.tables.numerals import number_readings
from neuronkit.workflow import tripod
from neuronkit.workflow.fit_result import REWEIGHTED, WEIGHTINGS, FitResult

if TYPE_CHECKING:
    from neuronkit.workflow.evaluating import Evaluation

_MOST_INPUTS = 200
# What fits at full size on the part of a printed page, A4 or Letter, that the card has.
_PAGE_LINES, _LINE_LETTERS, _TOTALS_ACROSS = 36, 50, 12
# Any smaller would be too small to read, so a still longer card runs on.
_LEAST_ZOOM = 0.6
_SHEET = re.compile(r', sheet ".*"$')


def report_html(result: FitResult) -> str:
    return _page(_fit_values(result))


def evaluation_html(result: "Evaluation", edited: Sequence[str] = ()) -> str:
    """`edited` has the cautions for a card that was edited on these very rows."""
    beside = [sections.comparison(result.comparison)] if result.comparison else []
    if result.before:
        beside.append(sections.measures("Before updating", result.before))
    own = {
        "external": result,
        "cautions": [*edited, *result.warnings],
        "beside": beside,
        "shifts": stability_section(result.stability) + shares_section(result.stability),
        "tripod": [] if edited else tripod.for_evaluation(result),
    }
    return _page(_values(result, result.results, result.source, result.weighting) | own)


def notebook_html(result: FitResult) -> str:
    """The report without its long tables, or its calculator: a notebook may not run scripts."""
    return render("notebook.html.jinja", "neuronkit.workflow", full=False, **_fit_values(result))


def _page(values: dict[str, Any]) -> str:
    card = values["result"].network.card
    values |= {
        "calculator": card and _calculator(card),
        "print_zoom": _print_zoom(card, values["cautions"]),
    }
    return render("report.html.jinja", "neuronkit.workflow", full=True, **values)


def _fit_values(result: FitResult) -> dict[str, Any]:
    facts, cautions = result.facts, result.cautions
    if not (result.held_out or result.is_exhaustive):
        cautions.append(
            "This model has not been tested on rows that it did not learn from. Validation was "
            f"skipped: {result.not_validated}."
        )
    return _values(result, result.held_out or result.training, facts.source, facts.weighting) | {
        "fit": result,
        "cautions": cautions,
        "runners_up": [ModelView.of(card) for card in result.runners_up],
        "summary": result.fit.summary,
        "reweighted": REWEIGHTED,
        "classes": list(zip(result.network.readout.labels, facts.class_rows, strict=False)),
        "price": result.simplicity and sections.price_of_simplicity(result.simplicity),
        "tripod": [] if result.is_exhaustive else tripod.for_development(result),
    }


def _values(
    result: "FitResult | Evaluation", results: Results, source: str, weighting: str | None
) -> dict[str, Any]:
    name = _file_name(source)
    return dict.fromkeys(["fit", "external", "price", "summary", "runners_up", "beside"], ()) | {
        "result": result,
        "results": results,
        "model": ModelView.of(result.network, _MOST_INPUTS),
        "source": _without_folders(source, name),
        "notes": [_without_folders(note, name) for note in result.notes],
        "weighting": weighting and WEIGHTINGS[weighting],
        "measures": sections.measures("", results),
        "least_subgroup": LEAST_SUBGROUP_ROWS,
        "version": version("neuronkit"),
    }


def _print_zoom(card: Card | None, cautions: Sequence[str]) -> float:
    """How far a long card must shrink to fit on one page, from the lines of text that it takes."""
    if card is None:
        return 1.0
    lines = sum(math.ceil(len(line.condition) / _LINE_LETTERS) for line in card.lines)
    lines += len(card.items) // 2
    lines += 2 * len(footnotes(card))
    if card.table:
        strips = math.ceil(len(shown_totals(card)) / _TOTALS_ACROSS)
        lines += strips * (1 + len(card.table.outputs))
    room = _PAGE_LINES - 2 if cautions else _PAGE_LINES
    room -= sum(math.ceil(len(caution) / _LINE_LETTERS / 2) for caution in cautions)
    return round(max(_LEAST_ZOOM, min(1.0, room / max(1, lines))), 2)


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
        "answersBlankRows": any(item.spec.blank_is_answer for item in card.items),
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
    is_flag = spec.whole and (spec.low, spec.high) == (0, 1)
    words = dict.fromkeys(sorted(YES), "1") | dict.fromkeys(sorted(NO), "0") if is_flag else {}
    return {
        "name": spec.name,
        "cuts": item.cuts,
        "stretches": choices,
        "blank": blank,
        "blankWords": sorted(blanks_among_numbers(spec.missing)),
        "blankNumbers": [n for text in spec.missing for n in number_readings(text).values()],
        "words": words,
        "digitsOnly": not words
        and spec.low is not None
        and spec.low >= 0
        and not _needs_signs(spec),
        "decimal": spec.decimal,
        "largestFraction": spec.largest_fraction if spec.largest_fraction < math.inf else None,
        "special": spec.special,
        "plausible": plausible_range(spec),
    }


def _needs_signs(spec: NumberColumn) -> bool:
    return bool(spec.special) or spec.open_ended or spec.unit == "%"
