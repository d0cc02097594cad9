"""`neuronkit show`."""

from typing import Annotated

from typer import Option

from neuronkit.cli.options import Json, ModelArgument
from neuronkit.cli.terminal import say


def show(
    model: ModelArgument,
    everything: Annotated[bool, Option("--all", help="List every input and neuron.")] = False,
    truth_table: Annotated[bool, Option("--truth-table", help="Add the truth table.")] = False,
    json: Json = False,
) -> None:
    """Print a model in words."""
    from neuronkit.core.model_file import dumps, load
    from neuronkit.explain.words import MOST_LINES, describe

    network = load(model)
    say(dumps(network).rstrip() if json else describe(network, None if everything else MOST_LINES))
    if truth_table and not json:
        say(f"\n{network.truth_table()}")
