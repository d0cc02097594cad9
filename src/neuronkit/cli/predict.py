"""`neuronkit predict`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

from typer import Option

from neuronkit.cli.options import (
    ModelArgument,
    Output,
    Raw,
    TableArgument,
    check_outputs,
    reads_table,
)
from neuronkit.cli.terminal import counting_rows, note, note_written
from neuronkit.core.naming import counted
from neuronkit.tables.options import ReadOptions


@reads_table
def predict(
    model: ModelArgument,
    table: TableArgument,
    output: Output = None,
    points: Annotated[bool, Option("--points", help="Add each column's points.")] = False,
    raw: Raw = False,
    *,
    reading: ReadOptions,
) -> None:
    """Add a model's predictions to a table.

    Writes CSV, or TSV, Parquet or xlsx if the output's name ends that way.
    """
    from neuronkit.core.model_file import load
    from neuronkit.kernels.blas import one_blas_thread
    from neuronkit.tables.reading import read_ahead
    from neuronkit.tables.writing import write_batches
    from neuronkit.workflow.scoring import Scorer

    scorer = Scorer(load(model), points)
    check_outputs([output], [model, table])
    notes: list[str] = []

    def scored() -> Iterator[Any]:
        batches = read_ahead(table, replace(reading, keep_blank_rows=True))
        for batch in counting_rows(batches, shown=output is not None):
            notes.extend(batch.notes)
            yield batch, scorer(batch)

    with one_blas_thread():  # Idle BLAS threads spin, on the cores that the parser needs.
        written = write_batches(scored(), output, raw=raw)
    note(*notes, *scorer.counts())
    note_written(written)
    if output is not None:
        note(f"Wrote {counted(written.n_rows, 'row')} to {output}.")
