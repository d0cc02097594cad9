"""The Card view: a table in, a validated card out, and a case to try on it."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from neuronkit.core.card import Item
from neuronkit.core.columns import Categories, TextColumn
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.forward import run_columns
from neuronkit.core.model_file import dumps
from neuronkit.core.naming import category_key, counted
from neuronkit.core.network import Network
from neuronkit.evaluation.sections import measures
from neuronkit.explain.html import ModelView
from neuronkit.explain.text import chance_text, short
from neuronkit.explain.words import footnotes
from neuronkit.learn.cards.checklist import ChecklistSettings
from neuronkit.learn.cards.scorecard import ScorecardSettings
from neuronkit.learn.registry import Status
from neuronkit.playground import limits
from neuronkit.playground.files import TableFile, open_table, sent_back
from neuronkit.playground.points import SampleAsked
from neuronkit.tables.cells import read_categories
from neuronkit.tables.frames import frame_table
from neuronkit.workflow.fit_result import FitResult
from neuronkit.workflow.fitting import fit_table
from neuronkit.workflow.report import report_html
from neuronkit.workflow.samples import find_sample
from neuronkit.workflow.scoring import Scorer

SIZES = {"scorecard": ScorecardSettings().max_columns, "checklist": ChecklistSettings().max_items}
SAMPLE_TITLES = {"breast-cancer": "569 biopsies", "theatres": "6 invented theatres"}


@dataclass(frozen=True)
class CardAsked:
    """The card says "positive" above the risk `level`, or where a rate reaches that level."""

    file: TableFile
    target: str
    model: Literal["scorecard", "checklist"]
    size: int | None = None
    positive: str | None = None
    decide_by: Literal["risk", "sensitivity", "specificity"] = "risk"
    level: Annotated[float, Meta(gt=0, lt=1)] = 0.5
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()


@dataclass(frozen=True)
class CaseAsked:
    """Each column's cell, as it was typed."""

    model: str
    cells: dict[str, str]


def sample_file(asked: SampleAsked, status: Status) -> dict[str, Any]:
    sample = find_sample(asked.name)
    return {
        "name": f"{asked.name}.csv",
        "content": sample.text().encode(),
        "about": f"{sample.about[0].upper()}{sample.about[1:]}.",
        "target": sample.target,
    }


def fit(asked: CardAsked, status: Status) -> dict[str, Any]:
    """A new threshold is a new fit too, so that the held-out results are always this card's."""
    size = SIZES[asked.model] if asked.size is None else asked.size
    limits.require_at_most(limits.CARD_SIZE, size or 0, "columns or items on a card")
    table = open_table(asked.file, status)
    classes = read_categories(table, asked.target)
    _require_two_classes(asked.target, classes)
    # The choice may have been made for another file, with other classes.
    has_positive = asked.positive is not None and category_key(asked.positive) in classes.keys
    options: dict[str, Any] = (
        {"false_positive_cost": asked.level, "false_negative_cost": 1 - asked.level}
        if asked.decide_by == "risk"
        else {f"min_{asked.decide_by}": asked.level}
    )
    options["max_columns" if asked.model == "scorecard" else "max_items"] = size
    result = fit_table(
        table,
        asked.target,
        model=asked.model,
        positive=asked.positive if has_positive else None,
        ignore=[name for name in asked.ignore if name != asked.target],
        categorical=[name for name in asked.categorical if name != asked.target],
        status=status,
        **options,
    )
    card = result.network
    assert card.card is not None
    view, measured = ModelView.of(card), _measures(result)
    details = [one for one in result.sections() if one.rows and one.rows != measured["rows"]]
    return {
        "title": view.title,
        "rule": view.rule,
        "kind": card.kind,
        "footnotes": footnotes(card.card),
        "labels": list(map(str, card.readout.labels)),
        "columns": list(map(_column, card.card.items)),
        "threshold": card.threshold,
        "totals": _totals(card),
        "source": f"{result.facts.source}: {result.data_section().heading}",
        "measures": measured,
        "details": details,
        "cautions": result.cautions,
        "notes": result.notes,
        "model": dumps(card),
        "report": report_html(result),
    }


def try_case(asked: CaseAsked, status: Status) -> dict[str, Any] | None:
    """None for a case that is all blank."""
    network = sent_back(asked.model)
    if network.card is None:
        raise NeuronkitError("Only a card can score a case.")
    table = frame_table({name: [asked.cells.get(name, "")] for name in network.inputs.specs})
    table = replace(table, name="The case", is_frame=False, row_numbers=np.ones(1, np.intp))
    scorer = Scorer(network)
    columns = scorer.read(table)
    outcome = run_columns(network, columns)
    if not outcome.answered[0]:
        return None
    scorer.note(columns, outcome.answered)
    chances, doubts = network.chances(outcome), dict[str, list[str]]()
    for name, doubt in scorer.doubts:
        doubts.setdefault(doubt, []).append(name)
    return {
        "lines": np.flatnonzero(network.inputs.encode(columns)[0]),
        "total": outcome.sums[0, 0],
        "risk": None if chances is None else chance_text(chances[0, 1]),
        "positive": bool(network.classes(outcome)[0]),
        "doubts": [f"{doubt.capitalize()}: {', '.join(names)}." for doubt, names in doubts.items()],
    }


def _require_two_classes(target: str, column: Categories) -> None:
    if len(column.names) > 2:
        rows, rarest = min(zip(column.counts().tolist(), column.names, strict=True))
        raise NeuronkitError(
            f'A card decides between two classes, and "{target}" has {len(column.names):,} values. '
            f'The rarest is "{rarest}", in {counted(rows, "row")}.\nChoose another target, or '
            f"list stray values in {setting('missing')}."
        )


def _measures(result: FitResult) -> dict[str, Any]:
    results = result.held_out or result.training
    assert results is not None
    method = (
        f"{result.method}, with 95% intervals"
        if result.held_out
        else f"These flatter any model. Validation was skipped: {result.not_validated}"
    )
    section = measures(method, results)
    heading = "Held-out results" if result.held_out else "Results on the training rows"
    return {"title": heading, "method": f"{section.heading}.", "rows": section.rows}


def _column(item: Item) -> dict[str, Any]:
    spec, lines = item.spec, [replace(line, condition=line.starred) for line in item.lines]
    if isinstance(spec, TextColumn):
        return {"name": spec.name, "lines": lines, "categories": spec.categories}
    seen = f"{short(spec.low or 0, 4)} to {short(spec.high or 0, 4)}"
    return {"name": spec.name, "lines": lines, "range": seen}


def _totals(card: Network) -> list[dict[str, Any]]:
    """`level` is a risk that would make this total the threshold."""
    totals, risks = (card.risks.totals, card.risks.risks) if card.risks else ((), ())
    return [
        {"total": total, "risk": risk, "shown": chance_text(risk), "level": (below + risk) / 2}
        for total, risk, below in zip(totals, risks, (0, *risks), strict=False)
    ]
