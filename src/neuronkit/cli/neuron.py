"""`neuronkit neuron`."""

from typing import Annotated

from typer import Option

from neuronkit.cli.options import SaveModel, check_outputs, parse_number, parse_weights
from neuronkit.cli.terminal import save_model, say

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
    from neuronkit.core.neuron import MCPNeuron

    check_outputs([output])
    network = MCPNeuron(parse_weights(weights), threshold, veto=veto or ())
    rows = [[parse_number(value, "--input") for value in text.split(",")] for text in row or ()]
    parts = [network, *map(network.explain, rows)]
    if not rows and len(network.inputs) <= MOST_TABLE_INPUTS:
        parts.append(network.truth_table())
    say("\n\n".join(map(str, parts)))
    save_model(network, output)
