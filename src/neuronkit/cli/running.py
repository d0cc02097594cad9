"""The commands that run a model on a table: predict and simulate."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from neuronkit.cli.options import (
    ModelArgument,
    Output,
    Raw,
    TableArgument,
    check_outputs,
    reads_table,
)
from neuronkit.cli.terminal import (
    counting_rows,
    note,
    note_written,
    read_with_notes,
    save_model,
    say,
)
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted, listed
from neuronkit.explain.text import text_table

if TYPE_CHECKING:
    from neuronkit.tables.reading import ReadOptions


@reads_table
def predict(
    model: ModelArgument,
    table: TableArgument,
    output: Output = None,
    points: Annotated[bool, Option("--points", help="Add each column's points.")] = False,
    reasons: Annotated[
        int,
        Option(
            min=0,
            metavar="N",
            help="Cards: add the N columns that count most against a row.",
            show_default=False,
        ),
    ] = 0,
    raw: Raw = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Add a model's predictions to a table.

    Writes CSV, or TSV, Parquet or xlsx if the output's name ends that way.
    """
    from neuronkit.core.model_file import load
    from neuronkit.kernels.blas import one_blas_thread
    from neuronkit.tables.reading import read_ahead
    from neuronkit.tables.writing import write_batches
    from neuronkit.workflow.scoring import Scorer

    scorer = Scorer(load(model), points, reasons)
    check_outputs([output], [model, table])
    notes: list[str] = []

    def scored() -> Iterator[Any]:
        batches = read_ahead(table, replace(reading, keep_blank_rows=True))
        for batch, added in scorer.scored(counting_rows(batches, shown=output is not None)):
            notes.extend(batch.notes)
            yield batch, added

    with one_blas_thread():  # Idle BLAS threads spin, on the cores that the parser needs.
        written = write_batches(scored(), output, raw=raw)
    warnings = (f"WARNING: {warning}" for warning in scorer.warnings())
    note(*notes, *scorer.cautions(), *warnings, *scorer.counts())
    note_written(written)
    if output is not None:
        note(f"Wrote {counted(written.n_rows, 'row')} to {output}.")


@reads_table
def simulate(
    model: Annotated[
        str | None,
        Argument(metavar="MODEL", help="A model file or an example. Leave it out to list those."),
    ] = None,
    table: Annotated[
        str | None,
        Argument(metavar="TABLE", help="A row per tick. Leave it out to see or save the net."),
    ] = None,
    output: Output = None,
    every_neuron: Annotated[bool, Option("--all", help="Add the inner neurons too.")] = False,
    raw: Raw = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Run a net in time over a table, one row a tick."""
    from neuronkit.core.model_file import load
    from neuronkit.logic.nets_in_time import EXAMPLES, simulate_table
    from neuronkit.tables.writing import write_batches

    if model is None:
        about = [[name, (make.__doc__ or "").partition("\n")[0]] for name, make in EXAMPLES.items()]
        say(text_table([], about))
        return
    on_disk, example = Path(model).exists(), model.lower().replace("_", "-")
    if not on_disk and example not in EXAMPLES:
        raise NeuronkitError(f"There is no file {model}. The examples are {listed(EXAMPLES)}.")
    network = load(model) if on_disk else EXAMPLES[example]()
    check_outputs([output], [*([model] if on_disk else []), *([table] if table else [])])
    if table is None:
        if output is not None and output.suffix.lower() != ".json":
            raise NeuronkitError("Name a table to run, or a .json file to save the net in.")
        say(network)
        save_model(network, output)
        return
    rows = read_with_notes(table, replace(reading, keep_blank_rows=True))
    written = write_batches([simulate_table(network, rows, every_neuron)], output, raw=raw)
    note_written(written)
    if output is not None:
        note(f"Wrote {counted(written.n_rows, 'tick')} to {output}.")
