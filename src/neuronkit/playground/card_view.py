"""The Card view: a table in, a validated card out, edits to it, and a case to try on it."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from neuronkit.core.card import check_card
from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.features import Feature
from neuronkit.core.forward import run_columns
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.naming import category_key, counted
from neuronkit.core.network import Network
from neuronkit.data.dataset import Weighting
from neuronkit.data.preparing import Roles, prepare, prepare_for
from neuronkit.data.targets import label_text, model_target
from neuronkit.evaluation.population import with_training_shares
from neuronkit.explain.words import shown
from neuronkit.learn.cards.checklist import ChecklistSettings
from neuronkit.learn.cards.decision import DecisionRule
from neuronkit.learn.cards.refitting import learn_points
from neuronkit.learn.cards.scaling import Scaling
from neuronkit.learn.cards.scorecard import ScorecardSettings
from neuronkit.learn.registry import Status
from neuronkit.playground import card_parts, limits
from neuronkit.playground.files import TableFile, open_table, sent_back
from neuronkit.playground.points import SampleAsked
from neuronkit.tables.cells import read_categories
from neuronkit.tables.frames import frame_table
from neuronkit.tables.reading import ReadOptions
from neuronkit.workflow.evaluating import evaluate
from neuronkit.workflow.fitting import fit_table
from neuronkit.workflow.report import evaluation_html, report_html
from neuronkit.workflow.samples import find_sample
from neuronkit.workflow.scoring import Scorer
from neuronkit.workflow.updating import recalibrate

SIZES = {"scorecard": ScorecardSettings().max_columns, "checklist": ChecklistSettings().max_items}
SAMPLE_TITLES = {"breast-cancer": "569 biopsies", "theatres": "6 invented theatres"}
EDITED = (
    "This card was edited by hand and measured on the rows that it learned from. Its figures are "
    "no longer held out, and flatter it. Test it on new rows."
)


@dataclass(frozen=True, kw_only=True)
class Threshold:
    """The card says "positive" above the risk `level`, or where a rate reaches that level."""

    decide_by: Literal["default", "risk", "sensitivity", "specificity"] = "default"
    level: Annotated[float, Meta(gt=0, lt=1)] = 0.5
    pdo: float | None = None

    @property
    def decision(self) -> dict[str, float]:
        if self.decide_by == "risk":
            return {"false_positive_cost": self.level, "false_negative_cost": 1 - self.level}
        return {} if self.decide_by == "default" else {f"min_{self.decide_by}": self.level}


@dataclass(frozen=True)
class CardAsked(Threshold):
    """But for `size`, these are the options of `fit_table`."""

    file: TableFile
    target: str
    model: Literal["scorecard", "checklist"]
    size: int | None = None
    positive: str | None = None
    regress: bool = False
    time: str | None = None
    horizons: tuple[float, ...] | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    order: dict[str, list[str] | None] = field(default_factory=dict)
    special: dict[str, list[float]] = field(default_factory=dict)
    group: str | None = None
    row_weight: str | None = None
    weighting: Weighting | None = None
    split_by: str | None = None
    by: tuple[str, ...] = ()
    sizes: bool = False


@dataclass(frozen=True)
class EditAsked(Threshold):
    """Other `lines` for the learned `model`. Without `thresholds`, their points are refitted.

    `cautions` are those of the learned card, which no edit takes away.
    """

    file: TableFile
    model: str
    lines: Annotated[list[tuple[Feature, int]], Meta(min_length=1, max_length=limits.CARD_LINES)]
    thresholds: tuple[float, ...] | None = None
    group: str | None = None
    row_weight: str | None = None
    weighting: Weighting | None = None
    by: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()


@dataclass(frozen=True)
class CaseAsked:
    """Each cell as it was typed, under the table's own header."""

    model: str
    cells: dict[str, str]
    reading: ReadOptions = field(default_factory=ReadOptions)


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
    roles = {name: one for name, one in vars(asked).items() if name in Roles.__annotations__}
    classes = read_categories(table, asked.target)
    if not (asked.regress or asked.time) and asked.target not in asked.order:
        _require_two_classes(asked.target, classes)
    # The choice may have been made for another file, with other classes.
    if (
        asked.positive is not None
        and category_key(asked.positive, classes.cased) not in classes.keys
    ):
        roles["positive"] = None
    options: dict[str, Any] = {**asked.decision, **({"pdo": asked.pdo} if asked.pdo else {})}
    options["max_columns" if asked.model == "scorecard" else "max_items"] = size
    options |= {"split_by": asked.split_by, "by": asked.by, "sizes": asked.sizes}
    result = fit_table(table, model=asked.model, status=status, **roles, **options)
    dataset = prepare(table, Roles(**roles)).dataset
    return {
        **card_parts.sheet(result.network, result),
        **card_parts.fit_evidence(result),
        "meanings": card_parts.meanings(dataset, result.facts),
        "percentiles": card_parts.percentiles(dataset, result.network),
        "classes": classes.names if len(classes.names) == 2 else (),
        "facts": result.facts,
        "report": report_html(result),
    }


def edit(asked: EditAsked, status: Status) -> dict[str, Any]:
    """What `evaluate --refit` does, or for points that were set by hand, `--recalibrate`."""
    learned, table = _card(asked.model), open_table(asked.file, status)
    card, notes = _with_lines(learned, asked), tuple[str, ...]()
    target = model_target(card)
    rows = {name: getattr(asked, name) for name in ("row_weight", "group", "weighting")}
    dataset, _ = prepare_for(card, table, target, Roles(target.name, **rows))
    status("Refitting", 0)
    if asked.thresholds is None:
        decision, scaling = DecisionRule(**asked.decision), Scaling(asked.pdo)
        refitted = learn_points(card, dataset, decision=decision, scaling=scaling)
        card, notes = with_training_shares(refitted.network, dataset), refitted.notes
    else:
        card, _ = recalibrate(card, [table], **rows)
    status("Measuring", 0)
    result = evaluate(card, [table], by=asked.by, against=learned, **rows)
    beside = result.comparison and replace(result.comparison, other="the card before editing")
    notes += result.notes
    result = replace(result, comparison=beside, stability=(), warnings=(), notes=notes)
    cautions = [EDITED, *(f"Before editing: {one}" for one in asked.cautions)]
    return {
        **card_parts.sheet(card, result),
        **card_parts.edit_evidence(result),
        "cautions": cautions,
        "learned": learned.fingerprint(),
        "report": evaluation_html(result, edited=cautions),
    }


def try_case(asked: CaseAsked, status: Status) -> dict[str, Any] | None:
    """None for a case that is too blank to answer."""
    card = _card(asked.model)
    headers = [spec.header for spec in card.inputs.columns]
    table = frame_table({name: [asked.cells.get(name, "")] for name in headers})
    table = replace(table, name="The case", is_frame=False, row_numbers=np.ones(1, np.intp))
    scorer = Scorer(card)
    columns = scorer.read(replace(table, decimal=asked.reading.decimal))
    outcome = run_columns(card, columns)
    if not outcome.answered[0]:
        return None
    scorer.note(columns, outcome.answered)
    doubts, labels = dict[str, list[str]](), card.readout.labels
    for name, doubt in scorer.doubts:
        doubts.setdefault(doubt, []).append(name)
    return {
        "lines": np.flatnonzero(card.inputs.encode(columns)[0]),
        "total": outcome.sums[0, 0],
        "outputs": [
            (output.name, shown(output, card.output_values(output, outcome)[0]))
            for output in card.outputs
            if output.source == "table"
        ],
        "label": label_text(labels[card.classes(outcome)[0]]) if labels else None,
        "numbers": {
            name: column[0] for name, column in columns.items() if isinstance(column, np.ndarray)
        },
        "doubts": [f"{doubt.capitalize()}: {', '.join(names)}." for doubt, names in doubts.items()],
    }


def _card(model: str) -> Network:
    card = sent_back(model)
    if card.card is None:
        raise NeuronkitError("Only a card can be edited or score a case.")
    return card


def _with_lines(card: Network, asked: EditAsked) -> Network:
    """The card as it would be after the same edits to its model file."""
    features, points = zip(*asked.lines, strict=True)
    first, *higher = asked.thresholds or [card.threshold]
    layer = Layer(card.neuron.units, range(len(points)), [points], [first], tolerance=0)
    readout = card.readout.but(higher_thresholds=tuple(higher)) if higher else card.readout
    inputs = Inputs(card.inputs.columns, features, card.inputs.order)
    card = replace(card, inputs=inputs, layers=(layer,), readout=readout)
    check_card(card)
    return card


def _require_two_classes(target: str, column: Categories) -> None:
    if len(column.names) > 2:
        rows, rarest = min(zip(column.counts().tolist(), column.names, strict=True))
        raise NeuronkitError(
            f'"{target}" has {len(column.names):,} values, not two. The rarest is "{rarest}", in '
            f"{counted(rows, 'row')}.\nIf they are grades or a number, say so under “Outcome”. "
            f"Else choose another target, or list stray values in {setting('missing')}."
        )
