"""`neuronkit card`."""

from typing import Annotated

from typer import Option

from neuronkit.cli.options import SaveModel, TableArgument, check_outputs, reads_table
from neuronkit.cli.terminal import note, save_model, say
from neuronkit.tables.options import ReadOptions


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
