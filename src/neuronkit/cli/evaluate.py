"""`neuronkit evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from neuronkit.cli.options import (
    Group,
    Json,
    ModelArgument,
    RowWeight,
    TableArgument,
    WeightingOption,
    check_outputs,
    reads_table,
)
from neuronkit.cli.terminal import counting_rows, note, save_model, say, say_json
from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.reading import ReadOptions


@reads_table
def evaluate(
    model: ModelArgument,
    table: TableArgument,
    target: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The true answers, if not under the model's name."),
    ] = None,
    group: Group = None,
    row_weight: RowWeight = None,
    weighting: WeightingOption = None,
    recalibrate: Annotated[
        bool, Option("--recalibrate", help="Refit a card's risks to this table, and save a copy.")
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The copy; MODEL.recalibrated.json by default.")
    ] = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Judge a model on a table that has the true answers."""
    import msgspec

    from neuronkit.core.model_file import load
    from neuronkit.tables.reading import read_ahead
    from neuronkit.workflow import evaluating

    network = load(model)
    if output and not recalibrate:
        raise NeuronkitError("--output is for the card that --recalibrate makes.")
    if recalibrate:
        output = output or model.with_suffix(".recalibrated.json")
    check_outputs([output], [model, table])
    batches = counting_rows(read_ahead(table, reading))
    if recalibrate:
        network, evaluation = evaluating.recalibrate(
            network, batches, target, row_weight, group, weighting
        )
    else:
        evaluation = evaluating.evaluate(network, batches, target, row_weight, group, weighting)
    note(*evaluation.notes)
    if json:
        say_json(msgspec.to_builtins(evaluation))
    else:
        say(evaluation)
    save_model(network, output)
