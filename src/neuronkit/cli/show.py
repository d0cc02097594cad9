"""`neuronkit show`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from neuronkit.cli.options import Json, ModelArgument, check_outputs, parse_pairs, reads_table
from neuronkit.cli.terminal import note, read_with_notes, say
from neuronkit.core.errors import NeuronkitError

if TYPE_CHECKING:
    from neuronkit.core.network import Network
    from neuronkit.tables.reading import ReadOptions


@reads_table
def show(
    model: ModelArgument,
    table: Annotated[
        str | None, Argument(metavar="TABLE", help="With --plot: rows to draw, or ticks to run.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="List every input and neuron.")] = False,
    truth_table: Annotated[bool, Option("--truth-table", help="Add the truth table.")] = False,
    json: Json = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw it in this PNG, SVG or PDF file.")
    ] = None,
    figure: Annotated[
        str | None,
        Option(help="boundary, cube, margin, diagram, card, thresholds, raster or activations."),
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The true answers, if named otherwise.")
    ] = None,
    axis: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Boundary: across, and again for up.")
    ] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="Boundary: hold a column here. Repeatable."),
    ] = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Print a model in words, and with --plot draw it."""
    from neuronkit.core.model_file import dumps, load
    from neuronkit.explain.words import MOST_LINES, describe

    if plot is None and (table or figure or target or axis or at):
        raise NeuronkitError("Name a file for the figure, as in --plot figure.png.")
    network = load(model)
    if plot is not None:
        check_outputs([plot], filter(None, [model, table]))
        options = {"figure": figure, "columns": axis, "at": parse_pairs(at or (), "--at", "age=50")}
        given = {name: value for name, value in options.items() if value}
        _draw(network, plot, table, target, reading, given)
    say(dumps(network).rstrip() if json else describe(network, None if everything else MOST_LINES))
    if truth_table and not json:
        say(f"\n{network.truth_table()}")
    if plot is not None:
        note(f"Drew {plot}.")


def _draw(
    network: "Network",
    path: Path,
    table: str | None,
    target: str | None,
    reading: "ReadOptions",
    options: dict[str, Any],
) -> None:
    from dataclasses import replace

    from matplotlib import pyplot

    from neuronkit.plot.choice import draw, image_suffix, save

    image_suffix(path)
    if target and not table:
        raise NeuronkitError("--target names a column, so it needs a table after the model.")
    rows = None
    if table:
        rows = read_with_notes(table, replace(reading, keep_blank_rows=network.runs_in_time))
    pyplot.switch_backend("agg")
    save(draw(network, rows, target, **options), path)
    pyplot.close()
