"""The commands that make or train a model by hand: neuron, backpropagate and card."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from neuronkit.cli.options import (
    FOLLOW_UP,
    ModelArgument,
    SaveModel,
    TableArgument,
    check_outputs,
    parse_number,
    parse_weights,
    reads_table,
    with_settings,
)
from neuronkit.cli.terminal import progress_bar, read_with_notes, save_model, say
from neuronkit.core.errors import NeuronkitError

if TYPE_CHECKING:
    from neuronkit.tables.reading import ReadOptions

MOST_TABLE_INPUTS = 6


def neuron(
    weights: Annotated[str, Option(help="1,1 or guests=1,vips=2,police=-2.")],
    threshold: Annotated[float, Option(help="It fires when the weighted sum is at least this.")],
    veto: Annotated[
        list[str] | None, Option(metavar="NAME", help="An input that stops it. Repeatable.")
    ] = None,
    activation: Annotated[
        Literal["step", "sigmoid", "tanh", "relu", "leaky_relu", "identity"],
        Option(help="Any but the step can be trained by backpropagate."),
    ] = "step",
    strict: Annotated[bool, Option("--strict", help="Fire only above the threshold.")] = False,
    bipolar: Annotated[bool, Option("--bipolar", help="Use -1 and 1, not 0 and 1.")] = False,
    row: Annotated[
        list[str] | None,
        Option("--input", metavar="VALUES", help="Work through a row, such as 2,1,0. Repeatable."),
    ] = None,
    output: SaveModel = None,
) -> None:
    """Set a neuron by hand, and see what it computes."""
    from neuronkit.core.wiring import MCPNeuron

    check_outputs([output])
    network = MCPNeuron(
        parse_weights(weights),
        threshold,
        veto=veto or (),
        activation=activation,
        strict=strict,
        bipolar=bipolar,
    )
    rows = [[parse_number(value, "--input") for value in text.split(",")] for text in row or ()]
    parts = [network, *map(network.explain, rows)]
    if not rows and len(network.inputs) <= MOST_TABLE_INPUTS:
        parts.append(network.truth_table())
    say("\n\n".join(map(str, parts)))
    save_model(network, output)


@reads_table
def backpropagate(
    model: ModelArgument,
    table: TableArgument,
    target: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="One for each output. By default, the outputs' names."),
    ] = None,
    learning_rate: Annotated[float, Option(help="The size of a step.")] = 0.1,
    epochs: Annotated[int, Option(help="Passes over the rows.")] = 1,
    batch: Annotated[bool, Option("--batch", help="One step an epoch, not one a row.")] = False,
    loss: Annotated[
        Literal["squared", "cross-entropy"], Option(help="Squared is half the summed squares.")
    ] = "squared",
    fixed_biases: Annotated[bool, Option("--fixed-biases", help="Train only weights.")] = False,
    whole: Annotated[bool, Option("--all", help="Print every step, not the first few.")] = False,
    output: SaveModel = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Train a model from its present weights, and show the working."""
    from neuronkit.core.model_file import load
    from neuronkit.learn import backpropagation
    from neuronkit.learn.registry import stage

    check_outputs([output], [model, table])
    network, rows = load(model), read_with_notes(table, reading)
    with progress_bar() as status:
        result = backpropagation.backpropagate(
            network,
            rows,
            target or None,
            learning_rate,
            epochs,
            batch=batch,
            loss=loss,
            fixed_biases=fixed_biases,
            progress=stage(status, "Learning"),
        )
    save_model(result.network, output)  # First, so that a closed pipe cannot lose the model.
    say(f"{result.trace.text(whole)}\n\n{result.summary}\n\n{result.network}")


@reads_table
@with_settings({"Time to event": FOLLOW_UP})
def card(
    table: TableArgument,
    target: Annotated[str, Option(metavar="NAME", help="What the card predicts.")],
    threshold: Annotated[
        str | None,
        Option(metavar="N[,N]", help="The lowest total that is positive, or of each higher grade."),
    ] = None,
    labels: Annotated[
        str, Option(metavar="LOW,HIGH", help="The negative and the positive value, or the grades.")
    ] = "no,yes",
    regress: Annotated[bool, Option("--regress", help="The card estimates a number.")] = False,
    output: SaveModel = None,
    *,
    settings: dict[str, Any],
    reading: "ReadOptions",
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

    check_outputs([output], [table])
    lines = read_with_notes(table, reading)
    named = [label.strip() for label in labels.split(",")]
    if not (threshold or regress or settings):
        raise NeuronkitError("Give the card a --threshold, or for a number add --regress.")
    starts = (
        [parse_number(one, "--threshold") for one in threshold.split(",")] if threshold else None
    )
    network = typed.card(
        lines, threshold=starts, target=target, labels=named, regress=regress, **settings
    )
    say(network)
    save_model(network, output)
