"""`neuronkit export`."""

import sys
from typing import Annotated

from typer import Option

from neuronkit.cli.options import ModelArgument, Output, check_outputs
from neuronkit.cli.terminal import note
from neuronkit.core.atomic import write_whole
from neuronkit.core.errors import NeuronkitError


def export(
    model: ModelArgument,
    to: Annotated[
        str | None,
        Option(
            metavar="FORMAT",
            help="sql, xlsx, python, c, onnx, verilog or dot. By default, as the output's suffix.",
        ),
    ] = None,
    output: Output = None,
    table: Annotated[
        str | None, Option(metavar="NAME", help="sql: the table to score. [default: data]")
    ] = None,
    dialect: Annotated[
        str | None,
        Option(metavar="NAME", help="sql: sqlite, duckdb or postgresql. By default, all three."),
    ] = None,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="c, verilog: its name in code. [default: model]"),
    ] = None,
) -> None:
    """Write a model as SQL, a workbook, code, ONNX or a diagram."""
    from neuronkit.core.model_file import load
    from neuronkit.export import formats

    network = load(model)
    check_outputs([output], [model])
    given = {"table": table, "dialect": dialect, "name": name}
    options = {option: value for option, value in given.items() if value is not None}
    content = formats.export(network, to or formats.format_of(output), **options)
    if output is not None:
        write_whole(output, content)
        note(f"Saved {output}.")
    elif isinstance(content, bytes) and sys.stdout.isatty():
        raise NeuronkitError(f"An export to {to} is not text. Name a file for it with -o.")
    else:
        sys.stdout.buffer.write(content.encode() if isinstance(content, str) else content)
        sys.stdout.buffer.flush()
