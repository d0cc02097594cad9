"""`neuronkit fit`."""

import csv
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from neuronkit.cli.options import (
    By,
    Everything,
    Group,
    Json,
    RowWeight,
    SaveModel,
    TableArgument,
    WeightingOption,
    check_outputs,
    parse_number,
    parse_pairs,
    parse_weights,
    reads_table,
)
from neuronkit.cli.terminal import note, progress_bar, say, say_json
from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.reading import ReadOptions


def _columns(help: str, metavar: str = "COLUMN") -> Any:
    return Option(metavar=metavar, help=f"{help} Repeatable.")


@reads_table
def fit(
    table: TableArgument,
    target: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    model: Annotated[
        str | None,
        Option(
            help="scorecard (the default for two classes), checklist, mp-neuron, hebb, "
            "perceptron (the default for more) or mlp."
        ),
    ] = None,
    output: SaveModel = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Write a report to this HTML file.")
    ] = None,
    positive: Annotated[str | None, Option(metavar="VALUE", help="The class to catch.")] = None,
    regress: Annotated[bool, Option("--regress", help="Predict a number, with an MLP.")] = False,
    ignore: Annotated[list[str] | None, _columns("Leave a column out.")] = None,
    categorical: Annotated[list[str] | None, _columns("Its numbers are codes.")] = None,
    special: Annotated[
        list[str] | None,
        _columns("These numbers are codes, with their own points.", "COLUMN=-7,-9"),
    ] = None,
    order: Annotated[
        list[str] | None, _columns("Its categories have an order.", "COLUMN[=low,mid,high]")
    ] = None,
    group: Group = None,
    row_weight: RowWeight = None,
    weighting: WeightingOption = None,
    validate: Annotated[bool, Option(help="Measure the model on held-out rows.")] = True,
    split_by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Validate on later dates, or on each site in turn."),
    ] = None,
    by: By = None,
    everything: Everything = False,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="For the folds and any shuffling.")] = 0,
    stream: Annotated[
        bool | None, Option(help="Perceptron, MLP: learn from disk. By default, from 100 MB.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Spread the work over a Dask cluster.")
    ] = None,
    json: Json = False,
    max_columns: Annotated[
        int | None, Option(min=0, help="Scorecard: 10 by default, 0 for any.")
    ] = None,
    max_points: Annotated[int | None, Option(help="Scorecard: for one band, 9 by default.")] = None,
    pdo: Annotated[
        float | None,
        Option(help="Scorecard: points to double the odds; higher is then safer."),
    ] = None,
    base_score: Annotated[float | None, Option(help="Scaled: 600 by default.")] = None,
    base_odds: Annotated[
        float | None, Option(help="Scaled: the odds at that score, 50 by default.")
    ] = None,
    runners_up: Annotated[int | None, Option(help="Scorecard: show this many other cards.")] = None,
    max_items: Annotated[int | None, Option(help="Cards: the most cuts, or items.")] = None,
    require: Annotated[list[str] | None, _columns("Cards: use this column.")] = None,
    forbid: Annotated[list[str] | None, _columns("Cards: do not use this column.")] = None,
    direction: Annotated[
        list[str] | None, _columns("Cards: which way risk goes.", "COLUMN=up|down")
    ] = None,
    cuts: Annotated[list[str] | None, _columns("Cards: cut only here.", "COLUMN=50,65")] = None,
    bands: Annotated[
        list[str] | None, _columns("Scorecard: exactly these bands.", "COLUMN=50,65 or =a,b|c")
    ] = None,
    prevalence: Annotated[
        float | None, Option(help="Cards: the population's share of positives, as 0.02.")
    ] = None,
    false_negative_cost: Annotated[float | None, Option(help="Cards: the cost of a miss.")] = None,
    false_positive_cost: Annotated[float | None, Option(help="Cards: of a false alarm.")] = None,
    min_sensitivity: Annotated[
        float | None, Option(help="Cards: catch this share, as 0.8.")
    ] = None,
    min_specificity: Annotated[float | None, Option(help="Cards: clear this share.")] = None,
    sizes: Annotated[bool, Option("--sizes", help="Cards: show quality against size.")] = False,
    work_limit: Annotated[float | None, Option(help="Checklist: steps of search.")] = None,
    weights: Annotated[str | None, Option(help="MP neuron: 1,1,0,1 or NAME=WEIGHT,...")] = None,
    textbook: Annotated[
        bool, Option("--textbook", help="Perceptron, Hebb: the classroom rule.")
    ] = False,
    trace: Annotated[bool, Option("--trace", help="With --textbook: print every step.")] = False,
    start: Annotated[
        str | None, Option(help="Perceptron, Hebb: zeros, random, or weights and bias as 0.3,0,-1.")
    ] = None,
    margin: Annotated[
        float | None, Option(min=0, help="Perceptron: also learn from near misses.")
    ] = None,
    epochs: Annotated[int | None, Option(help="Perceptron, MLP: the most passes.")] = None,
    learning_rate: Annotated[float | None, Option(help="Perceptron, MLP: the step size.")] = None,
    hidden: Annotated[str | None, Option(metavar="SIZES", help="MLP: such as 32,16.")] = None,
    activation: Annotated[
        str | None, Option(help="MLP: relu, leaky_relu, tanh, sigmoid or identity.")
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Learn a model from a table, explain it and validate it."""
    from neuronkit.workflow.fitting import fit_table

    check_outputs([output, report], [table])
    if trace and not textbook:
        raise NeuronkitError("--trace shows the classroom rule's steps, so it needs --textbook.")
    options: dict[str, Any] = {
        "max_points": max_points,
        "pdo": pdo,
        "base_score": base_score,
        "base_odds": base_odds,
        "runners_up": runners_up,
        "max_items": max_items,
        "required": require,
        "forbidden": forbid,
        "directions": direction and parse_pairs(direction, "--direction", "COLUMN=up"),
        "cuts": cuts and _parse_numbers(cuts, "--cuts"),
        "bands": bands and _parse_bands(bands),
        "prevalence": prevalence,
        "false_negative_cost": false_negative_cost,
        "false_positive_cost": false_positive_cost,
        "min_sensitivity": min_sensitivity,
        "min_specificity": min_specificity,
        "work_limit": work_limit,
        "weights": None if weights is None else parse_weights(weights),
        "textbook": textbook or None,
        "start": start and _parse_start(start),
        "margin": margin,
        "epochs": epochs,
        "learning_rate": learning_rate,
        "hidden_layer_sizes": None if hidden is None else _parse_sizes(hidden),
        "activation": activation,
    }
    options = {name: value for name, value in options.items() if value is not None}
    if max_columns is not None:
        options["max_columns"] = max_columns or None
    with progress_bar() as status:
        result = fit_table(
            table,
            target,
            model=model or ("perceptron" if textbook else None),
            positive=positive,
            regress=regress,
            ignore=ignore or (),
            categorical=categorical or (),
            special=_parse_numbers(special or [], "--special"),
            order=_parse_orders(order or []),
            group=group,
            row_weight=row_weight,
            weighting=weighting,
            validate=validate,
            split_by=split_by,
            by=by or (),
            sizes=sizes,
            seed=seed,
            stream=stream,
            scheduler=scheduler,
            reading=reading,
            status=status,
            **options,
        )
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
