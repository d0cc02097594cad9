"""`neuronkit fit`."""

import csv
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from neuronkit.cli.options import (
    CARD_SCALE,
    COLUMN_USE,
    FOLLOW_UP,
    ROWS,
    Everything,
    Json,
    Report,
    SaveModel,
    Setting,
    TableArgument,
    Topics,
    check_outputs,
    parse_number,
    parse_pairs,
    parse_weights,
    reads_table,
    with_settings,
)
from neuronkit.cli.terminal import note, progress_bar, say, say_json
from neuronkit.core.errors import NeuronkitError

if TYPE_CHECKING:
    from neuronkit.tables.reading import ReadOptions


def _parse_numbers(texts: list[str], option: str) -> dict[str, list[float]]:
    pairs = parse_pairs(texts, option, "COLUMN=50,65").items()
    return {name: [parse_number(one, option) for one in own.split(",")] for name, own in pairs}


def _parse_bands(texts: list[str]) -> dict[str, Any]:
    """Cuts, or groups of categories with a bar between them."""
    bands: dict[str, Any] = {}
    for text in texts:
        name, _, given = text.partition("=")
        if "|" not in given and not any(map(str.isalpha, given)):
            bands |= _parse_numbers([text], "--bands")
        else:
            groups = csv.reader(filter(None, given.split("|")), skipinitialspace=True)
            bands[name.strip()] = list(groups)
    return bands


def _parse_orders(texts: list[str]) -> dict[str, list[str]]:
    """A level may itself hold an equals sign, as ">=65" does, or a quoted comma."""
    parts = (text.partition("=") for text in texts)
    return {name.strip(): next(csv.reader([levels])) for name, _, levels in parts}


def _parse_start(text: str) -> str | list[float]:
    return text if text.isalpha() else [parse_number(part, "--start") for part in text.split(",")]


def _parse_sizes(text: str) -> tuple[int, ...]:
    if not all(size.strip().isdecimal() and int(size) for size in text.split(",")):
        raise NeuronkitError(f'--hidden: "{text}" is not a list of layer sizes, such as 32,16.')
    return tuple(map(int, text.split(",")))


# The keywords of `fit_table` and of the learners' settings.
_SETTINGS: Topics = {
    "What to learn": {
        "model": Setting(
            str,
            "scorecard (the default for two classes), checklist, mp-neuron, hebb, "
            "perceptron (the default for more) or mlp.",
        ),
        "positive": Setting(str, "The class to catch.", "VALUE"),
        "regress": Setting(bool, "Predict a number, with an MLP."),
        **FOLLOW_UP,
    },
    "Columns": {
        **COLUMN_USE,
        "special": Setting(
            list[str],
            "These numbers are codes, with their own points.",
            "COLUMN=-7,-9",
            lambda texts: _parse_numbers(texts, "--special"),
        ),
        "order": Setting(
            list[str], "Its categories have an order.", "COLUMN[=low,mid,high]", _parse_orders
        ),
    },
    "Rows and validation": {
        **ROWS,
        "validate": Setting(bool | None, "Measure the model on held-out rows, as by default."),
        "split_by": Setting(str, "Validate on later dates, or on each site in turn.", "COLUMN"),
        "seed": Setting(
            int, "For the folds and any shuffling; 0 by default.", min=0, max=2**32 - 1
        ),
    },
    "Scorecards and checklists": {
        "max_columns": Setting(
            int, "Scorecard: 10 by default, 0 for any.", parse=lambda most: most or None, min=0
        ),
        "max_points": Setting(int, "Scorecard: for one band; 9, or 15 for grades and numbers."),
        "max_items": Setting(int, "The most cuts, or items."),
        "required": Setting(list[str], "Use this column.", "COLUMN"),
        "forbidden": Setting(list[str], "Do not use this column.", "COLUMN"),
        "directions": Setting(
            list[str],
            "Which way the risk, grade or number goes.",
            "COLUMN=up|down",
            lambda texts: parse_pairs(texts, "--direction", "COLUMN=up"),
        ),
        "cuts": Setting(
            list[str],
            "Cut only here.",
            "COLUMN=50,65",
            lambda texts: _parse_numbers(texts, "--cuts"),
        ),
        "bands": Setting(
            list[str], "Scorecard: exactly these bands.", "COLUMN=50,65 or =a,b|c", _parse_bands
        ),
        "runners_up": Setting(int, "Scorecard: show this many other cards."),
        "sizes": Setting(bool, "Show quality against size."),
        "work_limit": Setting(float, "Checklist: steps of search."),
    },
    **CARD_SCALE,
    "Neurons and networks": {
        "weights": Setting(str, "MP neuron: 1,1,0,1 or NAME=WEIGHT,...", parse=parse_weights),
        "textbook": Setting(bool, "Perceptron, Hebb: the classroom rule."),
        "trace": Setting(bool, "With --textbook: print every step."),
        "start": Setting(
            str,
            "Perceptron, Hebb: zeros, random, or weights and bias as 0.3,0,-1.",
            parse=_parse_start,
        ),
        "margin": Setting(float, "Perceptron: also learn from near misses.", min=0),
        "epochs": Setting(int, "Perceptron, MLP: the most passes."),
        "learning_rate": Setting(float, "Perceptron, MLP: the step size."),
        "hidden_layer_sizes": Setting(str, "MLP: such as 32,16.", "SIZES", _parse_sizes),
        "activation": Setting(str, "MLP: relu, leaky_relu, tanh, sigmoid or identity."),
    },
    "Large tables": {
        "stream": Setting(bool | None, "Learn from disk. By default, from 100 MB."),
        "scheduler": Setting(str, "Spread the work over a Dask cluster.", "ADDRESS"),
    },
}


@reads_table
@with_settings(_SETTINGS)
def fit(
    table: TableArgument,
    target: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    output: SaveModel = None,
    report: Report = None,
    everything: Everything = False,
    json: Json = False,
    *,
    settings: dict[str, Any],
    reading: "ReadOptions",
) -> None:
    """Learn a model from a table, explain it and validate it."""
    from neuronkit.workflow.fitting import fit_table

    check_outputs([output, report], [table])
    trace = settings.pop("trace", False)  # It changes only what is printed.
    if "textbook" in settings:
        settings.setdefault("model", "perceptron")
    elif trace:
        raise NeuronkitError("--trace shows the classroom rule's steps, so it needs --textbook.")
    with progress_bar() as status:
        result = fit_table(table, target, reading=reading, status=status, **settings)
    if output is not None:
        result.save(output)  # First, so that a closed pipe cannot lose the model.
    if report is not None:
        result.report(report)
    if json:
        say_json(result.as_json())
    else:
        working = result.fit.working(trace)
        text = result.text(everything)
        say(text if working is None else f"{working}\n\n{text}")
    note(*result.notes, f"Saved {output}." if output else "Add -o model.json to keep this model.")
    if report is not None:
        note(f"Wrote the report to {report}.")
