"""The commands that make a model by hand: neuron and card."""

from typing import Annotated

from typer import Option

from neuronkit.cli.options import (
    SaveModel,
    TableArgument,
    check_outputs,
    parse_number,
    parse_weights,
    reads_table,
)
from neuronkit.cli.terminal import note, save_model, say
from neuronkit.tables.reading import ReadOptions

MOST_TABLE_INPUTS = 6


def neuron(
    weights: Annotated[str, Option(help="1,1 or guests=1,vips=2,police=-2.")],
    threshold: Annotated[float, Option(help="It fires when the weighted sum is at least this.")],
    veto: Annotated[
        list[str] | None, Option(metavar="NAME", help="An input that stops it. Repeatable.")
    ] = None,
    row: Annotated[
        list[str] | None,
        Option("--input", metavar="VALUES", help="Work through a row, such as 2,1,0. Repeatable."),
    ] = None,
    output: SaveModel = None,
) -> None:
    """Set a neuron by hand, and see what it computes."""
    from neuronkit.core.wiring import MCPNeuron

    check_outputs([output])
    network = MCPNeuron(parse_weights(weights), threshold, veto=veto or ())
    rows = [[parse_number(value, "--input") for value in text.split(",")] for text in row or ()]
    parts = [network, *map(network.explain, rows)]
    if not rows and len(network.inputs) <= MOST_TABLE_INPUTS:
        parts.append(network.truth_table())
    say("\n\n".join(map(str, parts)))
    save_model(network, output)


@reads_table
def card(
    table: TableArgument,
    threshold: Annotated[float, Option(help="The lowest total that is positive.")],
    target: Annotated[str, Option(metavar="NAME", help="What the card predicts.")],
    labels: Annotated[
        str, Option(metavar="NEGATIVE,POSITIVE", help="The target's two values.")
    ] = "no,yes",
    output: SaveModel = None,
    *,
    reading: ReadOptions,
) -> None:
    """Make a published card from a table of its points.

    Whatever no condition covers scores 0. For example:

    \b
      column,condition,points
      age,>= 75,2
      age,65 to 74,1
      diabetes,yes,1
    """
    from neuronkit.learn.cards import typed
    from neuronkit.tables.reading import read_table

    check_outputs([output], [table])
    lines = read_table(table, reading)
    note(*lines.notes)
    named = [label.strip() for label in labels.split(",")]
    network = typed.card(lines, threshold=threshold, target=target, labels=named)
    say(network)
    save_model(network, output)
