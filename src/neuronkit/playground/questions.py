"""The questions that the page can ask, and how their messages name its controls."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from neuronkit.export.formats import FORMATS
from neuronkit.kernels.mlp_batches import HIDDEN_ACTIVATIONS
from neuronkit.playground import (
    card_view,
    descent,
    files,
    hidden_layer,
    limits,
    logic,
    neuron,
    perceptron,
    points,
)

# The optional package that an export format needs.
_EXTRAS = {"onnx": "onnx"}
# The label of each setting's control, by the setting's Python name.
CONTROLS = {
    "target": "Predict",
    "positive": "Positive class",
    "model": "Kind of card",
    "max_columns": "Most columns",
    "max_items": "Most items",
    "min_sensitivity": "Catch at least",
    "min_specificity": "Clear at least",
    "false_positive_cost": "Risk above",
    "false_negative_cost": "Risk above",
    "ignore": "Leave out",
    "categorical": "Read as categories",
    "order": "Order",
    "special": "Special codes",
    "group": "Group",
    "row_weight": "Row weight",
    "weighting": "Weights are",
    "regress": "A number",
    "time": "Follow-up time",
    "horizons": "Horizons",
    "split_by": "Hold out by",
    "by": "Subgroups",
    "sizes": "Compare sizes",
    "pdo": "Points to double the odds",
    "sheet": "Sheet",
    "header_row": "Header row",
    "delimiter": "Delimiter",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "missing": "Missing values",
    "skip_rows": "Skip rows",
    "learning_rate": "Learning rate",
    "epochs": "Epochs",
    "hidden_layer_sizes": "Hidden units",
    "activation": "Activation",
}


def as_control(name: str, value: object) -> str:
    """A setting as the page labels it, with any value as it would be typed there.

    >>> as_control("missing", ["999", "?"])
    '“Missing values: 999; ?”'
    >>> as_control("order", {"pain": ["low", "high"]})
    '“Order: low; high” beside pain'
    """
    if name not in CONTROLS:
        return f"“{name.replace('_', ' ')}” (not on this page: see `neuronkit --help`)"
    if isinstance(value, dict):
        return " and ".join(
            f"{as_control(name, own)} beside {'its column' if column == 'COLUMN' else column}"
            for column, own in value.items()
        )
    if value is None or value is True:
        return f"“{CONTROLS[name]}”"
    typed = "; ".join(map(str, value)) if isinstance(value, list | tuple) else value
    return f"“{CONTROLS[name]}: {typed}”"


def catalogue(asked: None) -> dict[str, Any]:
    """What the page needs to know before it can draw its menus."""
    return {
        "limits": {name: value for name, value in vars(limits).items() if name.isupper()},
        "exports": {
            name: {"keepsTime": one.keeps_time}
            for name, one in FORMATS.items()
            if name not in _EXTRAS or find_spec(_EXTRAS[name])
        },
        "neurons": neuron.PRESETS,
        "samples": {name: sample.title for name, sample in points.SAMPLES.items()},
        "activations": HIDDEN_ACTIVATIONS,
        "nets": logic.LESSONS,
        "cardSizes": card_view.SIZES,
        "tables": card_view.SAMPLE_TITLES,
    }


def ping(asked: None) -> None:
    """An empty request, to time the others against."""


def warm_kernels() -> None:
    """Ask each view a small question, in the order of the tabs, so that no click waits."""
    cloud = points.sample_points(points.SampleAsked("ring"), _unwatched)
    perceptron.run(perceptron.RunAsked(cloud, 0.1, 1, (0, 0, 0)), _unwatched)
    hidden_layer.run(hidden_layer.RunAsked(cloud, 2, "tanh", 0.1, 1, 0), _unwatched)
    logic.solve(logic.LogicAsked("a & b | c & d | (a ^ e)"), _unwatched)
    rows = "".join(f"{x},{y},{y > 0},{int(label or x > 0.5)}\n" for x, y, label in cloud.points)
    table = files.TableFile("warming.csv", f"x,y,upper,label\n{rows}".encode())
    card_view.fit(card_view.CardAsked(table, "label", "scorecard"), _unwatched)
    card_view.fit(card_view.CardAsked(table, "label", "checklist", size=2), _unwatched)


def _unwatched(stage: str, share: float) -> None:
    pass


# Each function's `asked` annotation is the form of its request. One that also takes a `status`
# runs on a thread; the others take less time than the trip to a thread would.
QUESTIONS: dict[str, Callable[..., Any]] = {
    "ping": ping,
    "catalogue": catalogue,
    "export": files.exported,
    "table": files.table_outline,
    "neuron": neuron.picture,
    "points/sample": points.sample_points,
    "points/table": points.table_points,
    "perceptron": perceptron.run,
    "perceptron/step": perceptron.step,
    "descent": descent.run,
    "descent/step": descent.step,
    "mlp": hidden_layer.run,
    "mlp/epoch": hidden_layer.epoch,
    "logic/table": logic.truth_table,
    "logic": logic.solve,
    "time": logic.simulate,
    "card/sample": card_view.sample_file,
    "card": card_view.fit,
    "card/edit": card_view.edit,
    "card/case": card_view.try_case,
}
