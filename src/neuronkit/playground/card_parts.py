"""What the Card view draws: a card, its columns' meanings, and its evidence by topic."""

from typing import Any

import numpy as np

from neuronkit.core.card import Item
from neuronkit.core.columns import BEYOND, ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.model_file import dumps
from neuronkit.core.naming import listed
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.data.preparing import Facts
from neuronkit.data.targets import label_text
from neuronkit.evaluation import sections
from neuronkit.evaluation.evidence import Evidence
from neuronkit.evaluation.results import Results
from neuronkit.explain.text import Section
from neuronkit.explain.words import footnotes, rule, table_rows, title
from neuronkit.workflow.evaluating import Evaluation
from neuronkit.workflow.fit_result import FitResult


def sheet(network: Network, evidence: Evidence) -> dict[str, Any]:
    """The card, with its table as numbers to plot and as text."""
    card = network.card
    assert card is not None
    assert card.table is not None
    positive = getattr(network.readout, "event", card.positive)
    _, *texts = table_rows(card, card.totals)
    return {
        "model": dumps(network),
        "fingerprint": network.fingerprint(),
        "kind": network.kind,
        "title": title(network),
        "rule": rule(network),
        "footnotes": footnotes(card),
        "columns": list(map(_column, card.items)),
        "labels": list(map(label_text, card.labels)),
        "positive": None if positive is None else label_text(positive),
        "thresholds": card.thresholds,
        "totals": card.totals,
        "caption": card.table.caption,
        "outputs": [
            {"name": name, "texts": own, "isChance": one.is_chance}
            | {"values": card.table.at(one, card.totals)}
            for one, (name, *own) in zip(card.table.outputs, texts, strict=True)
        ],
        "groups": [{**vars(one), "span": one.span} for one in evidence.risk_groups],
    }


def _column(item: Item) -> dict[str, Any]:
    lines = zip(item.lines, item.features, strict=True)
    return {
        "spec": item.spec,
        "lines": [{**vars(line), "text": line.starred, "feature": one} for line, one in lines],
    }


def meanings(dataset: Dataset, facts: Facts) -> list[tuple[str, str]]:
    """What each column of the table was taken for, or why it is left out."""
    specs: dict[str, list[ColumnSpec]] = {}
    for name, column in dataset.columns().items():
        spec = dataset.spec(name, column)
        specs.setdefault(spec.header, []).append(spec)
    found = {name: _meaning(*own) for name, own in specs.items()}
    found |= {name: f"Left out: {why}" for name, why in facts.left_out.items()}
    if facts.group:
        found[facts.group] = f"{found.get(facts.group, 'No input')}. Its rows stay in one fold"
    return list(found.items())


def _meaning(spec: ColumnSpec, *others: ColumnSpec) -> str:
    if isinstance(spec, TextColumn):
        if spec.listed_in:
            answers = [one.answer for one in (spec, *others) if isinstance(one, TextColumn)]
            return f"Several answers: {listed(answers, 6)}"
        kind = "Tick box" if spec.tick else "Ordered categories" if spec.ordered else "Categories"
        return f"{kind}: {listed(spec.categories, 6)}"
    ends = " to ".join(spec.shown(end) for end in (spec.low, spec.high) if end is not None)
    unit = "" if spec.unit in ("", "%") else f" ({spec.unit})"
    codes = f"; special codes {', '.join(map(spec.shown, spec.special))}" if spec.special else ""
    return f"{'Whole numbers' if spec.whole else 'Numbers'}{unit}, within {ends}{codes}"


def percentiles(dataset: Dataset, card: Network) -> dict[str, Any]:
    """Where the rows lie in each of the card's number columns, to place new cuts by."""
    found, shares = {}, np.linspace(0, 1, 201)
    for spec in card.inputs.columns:
        values = dataset.columns()[spec.name]
        if isinstance(spec, NumberColumn) and isinstance(values, np.ndarray):
            plain = values[(abs(values) < BEYOND) & ~np.isin(values, spec.special)]
            found[spec.name] = np.quantile(plain, shares, method="nearest") if len(plain) else ()
    return found


def fit_evidence(result: FitResult) -> dict[str, Any]:
    if result.held_out:
        heading, method = "Held-out results", f"{result.method}, with 95% intervals"
    else:
        heading = "Results on the training rows"
        method = f"These flatter any model. Validation was skipped: {result.not_validated}"
    rows = "held-out" if result.held_out else "training"
    found = _evidence(result, result.held_out or result.training, heading, method, rows)
    found["topics"]["Size and stability"] = [*result.sizes_section(), *result.chosen_section()]
    epv = Section(f"Events per parameter: {result.events_per_parameter}.")
    found["topics"]["Data"] += [result.data_section(), epv]
    price = result.simplicity and sections.price_of_simplicity(result.simplicity)
    return found | {"remark": price, "cautions": result.cautions}


def edit_evidence(result: Evaluation) -> dict[str, Any]:
    heading, method = "Results after editing: not held out", "On the training rows"
    found = _evidence(result, result.results, heading, method, "training")
    return found | {"comparison": result.comparison and sections.comparison(result.comparison)}


def _evidence(
    result: FitResult | Evaluation, results: Results, heading: str, method: str, rows: str
) -> dict[str, Any]:
    brief = sections.measures(method, results, everything=False)
    return {
        "measures": {"title": heading, "method": f"{brief.heading}.", "rows": brief.rows},
        "groupTable": result.groups_section(f"{results.groups}, in the {rows} rows", results),
        "seen": [{"column": one.column, **one.cells(results.shown)} for one in result.lines],
        "observed": f"outcome {results.when}".strip(),
        "notes": result.notes,
        "topics": {
            "All figures": [sections.measures(f"In the {rows} rows", results), *results.tables()],
            "Curves": result.curves_section(),
            "Subgroups": result.subgroup_sections(),
            "Thresholds": result.cutoffs_section(
                f"Each total as the threshold, in the {rows} rows"
            ),
            "Totals": result.totals_section("Each total, in the training rows", results),
            "Lines": result.lines_section("Each line, in the training rows", results),
            "Data": result.blanks_section(),
        },
    }
