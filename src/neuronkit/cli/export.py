"""`neuronkit export`."""

import sys
from typing import Annotated, Any

from typer import Option

from neuronkit.cli.options import ModelArgument, Output, check_outputs, reads_table
from neuronkit.cli.terminal import note
from neuronkit.core.atomic import write_whole
from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.reading import ReadOptions


@reads_table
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
    table: Annotated[
        str | None, Option(metavar="NAME", help="sql: the table to score. [default: data]")
    ] = None,
    dialect: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="sql: sqlite, duckdb or postgresql. By default, all three. "
            "With --plain also mysql, sqlserver, bigquery, snowflake, spark or oracle.",
        ),
    ] = None,
    plain: Annotated[
        bool, Option("--plain", help="sql: a card as a bare CASE query, for typed columns.")
    ] = False,
    reasons: Annotated[
        int | None,
        Option(min=1, metavar="N", help="sql, python, xlsx: a card's N main reasons for each row."),
    ] = None,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="c, verilog, blif: its name. [default: model]"),
    ] = None,
    integer: Annotated[
        bool, Option("--integer", help="c: no floating point, for Arduino and other small chips.")
    ] = False,
    rows: Annotated[
        str | None,
        Option(
            metavar="TABLE",
            help="With --integer, or for verilog: typical rows, such as the training table. "
            "A learned model is quantised to their range, and checked on them.",
        ),
    ] = None,
    bits: Annotated[
        int | None,
        Option(metavar="8|16", help="The width of quantised weights. By default 8, if it agrees."),
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Write a model as SQL, a workbook, code, ONNX or a diagram."""
    from neuronkit.core.model_file import load
    from neuronkit.export import formats
    from neuronkit.tables.reading import read_table

    network = load(model)
    check_outputs([output], [model, rows] if rows else [model])
    to = to or formats.format_of(output)
    given = {"table": table, "dialect": dialect, "name": name, "bits": bits}
    given |= {"reasons": reasons, "plain": plain or None}
    options: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    # Verilog is in integers already.
    if integer and to.lower() != "verilog":
        options["integer"] = True
    if rows is not None:
        options["rows"] = read_table(rows, reading)
        note(*options["rows"].notes)
    if (integer or rows) and to.lower() in ("c", "verilog"):
        options["report"] = note
    content = formats.export(network, to, **options)
    if output is not None:
        write_whole(output, content)
        note(f"Saved {output}.")
    elif isinstance(content, bytes) and sys.stdout.isatty():
        raise NeuronkitError(f"An export to {to} is not text. Name a file for it with -o.")
    else:
        sys.stdout.buffer.write(content.encode() if isinstance(content, str) else content)
        sys.stdout.buffer.flush()
