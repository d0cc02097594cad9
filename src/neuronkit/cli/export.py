"""`neuronkit export`."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from neuronkit.cli.options import (
    ModelArgument,
    Output,
    Setting,
    Topics,
    check_outputs,
    reads_table,
    with_settings,
)
from neuronkit.cli.terminal import note, read_with_notes
from neuronkit.core.atomic import write_whole
from neuronkit.core.errors import NeuronkitError

if TYPE_CHECKING:
    from neuronkit.tables.reading import ReadOptions

_SETTINGS: Topics = {
    "Queries and workbooks": {
        "table": Setting(str, "sql: the table to score; data by default.", "NAME"),
        "dialect": Setting(
            str,
            "sql: sqlite, duckdb or postgresql. By default, all three. "
            "With --plain also mysql, sqlserver, bigquery, snowflake, spark or oracle.",
            "NAME",
        ),
        "plain": Setting(bool, "sql: a card as a bare CASE query, for typed columns."),
        "reasons": Setting(
            int, "sql, python, xlsx: a card's N main reasons for a row.", "N", min=1
        ),
    },
    "Chips and circuits": {
        "name": Setting(str, "c, verilog, blif: its name; model by default.", "NAME"),
        "integer": Setting(bool, "c: no floating point, for Arduino and other small chips."),
        "rows": Setting(
            str,
            "With --integer, or for verilog: typical rows, such as the training table. "
            "A learned model is quantised to their range, and checked on them.",
            "TABLE",
        ),
        "bits": Setting(int, "The width of quantised weights. By default 8, if it agrees.", "8|16"),
    },
}


@reads_table
@with_settings(_SETTINGS)
def export(
    model: ModelArgument,
    to: Annotated[
        str | None,
        Option(
            metavar="FORMAT",
            help="sql, xlsx, python, c, onnx, verilog, blif or dot. By default, as -o's suffix.",
        ),
    ] = None,
    output: Output = None,
    *,
    settings: dict[str, Any],
    reading: "ReadOptions",
) -> None:
    """Write a model as SQL, a workbook, code, ONNX or a diagram."""
    from neuronkit.core.model_file import load
    from neuronkit.export import formats

    network, rows = load(model), settings.get("rows")
    check_outputs([output], [model, rows] if rows else [model])
    to = to or formats.format_of(output)
    if rows is not None:
        settings["rows"] = read_with_notes(rows, reading)
    if ("integer" in settings or rows) and to.lower() in ("c", "verilog"):
        settings["report"] = note
    if to.lower() == "verilog":
        settings.pop("integer", None)  # It is in integers already.
    content = formats.export(network, to, **settings)
    if output is not None:
        write_whole(output, content)
        note(f"Saved {output}.")
    elif isinstance(content, bytes) and sys.stdout.isatty():
        raise NeuronkitError(f"An export to {to} is not text. Name a file for it with -o.")
    else:
        sys.stdout.buffer.write(content.encode() if isinstance(content, str) else content)
        sys.stdout.buffer.flush()
