"""The commands that prove: logic and separable."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from neuronkit.cli.options import (
    COLUMN_USE,
    Json,
    SaveModel,
    TableArgument,
    check_outputs,
    reads_table,
    with_settings,
)
from neuronkit.cli.terminal import note, progress_bar, read_with_notes, save_model, say, say_json
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted
from neuronkit.explain.text import text_table

if TYPE_CHECKING:
    from neuronkit.core.network import Network
    from neuronkit.logic.proof import Verdict
    from neuronkit.tables.reading import ReadOptions

_SOURCE = (
    'An expression such as "a & (b | !c)", outputs such as 011-, or a table, PLA or BLIF file.'
)


@reads_table
def logic(
    source: Annotated[str, Argument(metavar="EXPRESSION_OR_FILE", help=_SOURCE)],
    output: SaveModel = None,
    inputs: Annotated[
        str | None, Option(metavar="A,B", help="The inputs in order, or a table's input columns.")
    ] = None,
    outputs: Annotated[
        str | None, Option(metavar="A,B", help="The outputs to build, or a table's output columns.")
    ] = None,
    max_fan_in: Annotated[
        int | None, Option(min=2, metavar="N", help="The most signals that a neuron may read.")
    ] = None,
    max_depth: Annotated[
        int | None, Option(min=1, metavar="N", help="The most neurons from an input to an output.")
    ] = None,
    max_weight: Annotated[
        int | None, Option(min=1, metavar="N", help="The largest size of a weight.")
    ] = None,
    effort: Annotated[float, Option(help="Scales the search for a smaller network.")] = 1.0,
    as_json: Json = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Build a minimal neuron or small network for a logic function."""
    from neuronkit.core.model_file import dumps
    from neuronkit.explain.words import describe
    from neuronkit.logic.minimal import minimal_neuron
    from neuronkit.logic.sources import as_function, is_path

    check_outputs([output], [source] if is_path(source) else [])
    function = as_function(source, _names(inputs), _names(outputs), reading)
    note(*function.notes)
    for position in range(function.n_outputs):
        if not (verdict := minimal_neuron(function.output(position))):
            break
    network = verdict.neuron if function.n_outputs == 1 else None
    excess = "" if network is None else _excess(network, max_fan_in, max_weight)
    proven = True
    if network is None or excess:
        from neuronkit.logic.synthesis.search import synthesis_of

        with progress_bar() as status:
            found = synthesis_of(
                function,
                max_fan_in=max_fan_in,
                max_depth=max_depth,
                max_weight=max_weight,
                effort=effort,
                progress=lambda done, total: status("Searching", done / total),
            )
        network, proven = found.network, found.proven_minimal
    if as_json:
        say_json(
            {
                "inputs": function.input_names,
                "outputs": function.output_names,
                "neurons": network.n_neurons,
                "depth": network.depth,
                "fan_in": network.fan_in,
                "largest_weight": int(network.largest_weight),
                "proven_minimal": proven,
                "proof": verdict.proof and verdict.proof.as_dict(),
                "model": json.loads(dumps(network)),
            }
        )
    else:
        size = _least(network) if network is verdict.neuron else _size(network)
        parts = [excess or _why_not_one(verdict), describe(network, most=None), size]
        say("\n\n".join(filter(None, parts)))
    save_model(network, output)


def _names(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]


def _excess(neuron: "Network", max_fan_in: int | None, max_weight: int | None) -> str:
    """How the smallest single neuron passes a limit, if it does."""
    if max_fan_in and neuron.fan_in > max_fan_in:
        return f"The smallest single neuron reads {neuron.fan_in} inputs, which is too many."
    if max_weight and (weight := int(neuron.largest_weight)) > max_weight:
        return f"The smallest single neuron has a weight of {weight}, which is too large."
    return ""


def _why_not_one(verdict: "Verdict") -> str:
    if verdict.proof:
        return f'No single neuron computes "{verdict.proof.target}".\n\n{verdict.proof}'
    return "" if verdict else str(verdict)


def _least(neuron: "Network") -> str:
    if not neuron.fan_in:
        return f"That is a constant: the output is always {int(neuron.threshold <= 0)}."
    return "No whole weights of a smaller total size will do."


def _size(network: "Network") -> str:
    return (
        f"{counted(network.n_neurons, 'neuron')}, depth {network.depth}, fan-in {network.fan_in}, "
        f"largest weight {network.largest_weight:.0f}."
    )


@reads_table
@with_settings({"Columns": COLUMN_USE})
def separable(
    table: TableArgument,
    target: Annotated[str, Option(metavar="COLUMN", help="The column of classes.")],
    positive: Annotated[
        str | None, Option(metavar="VALUE", help="The class to set against the rest.")
    ] = None,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="After this long, the answer is unknown.")
    ] = 60,
    output: SaveModel = None,
    as_json: Json = False,
    *,
    settings: dict[str, Any],
    reading: "ReadOptions",
) -> None:
    """Find a neuron that gets every row right, or prove none does.

    With more than two classes, each is set against the rest.
    """
    from neuronkit.logic.separability import table_verdicts

    check_outputs([output], [table])
    rows = read_with_notes(table, reading)
    verdicts = table_verdicts(rows, target, positive, time_limit=time_limit, **settings)
    note(*dict.fromkeys(text for verdict in verdicts.values() for text in verdict.notes))
    first, *others = verdicts.values()
    if as_json:
        say_json([_as_dict(name, verdict) for name, verdict in verdicts.items()])
    elif others:
        lines = [[name, verdict.status] for name, verdict in verdicts.items()]
        say(text_table([rows.find(target), "from the rest"], lines))
        note("Name a class with --positive to see its neuron or its proof.")
    else:
        say(first.answer)
    if output is not None and (others or first.neuron is None):
        raise NeuronkitError(f"{output} was not written, since there is no one neuron to save.")
    if first.neuron is not None:
        save_model(first.neuron, output)


def _as_dict(positive: str, verdict: "Verdict") -> dict[str, Any]:
    from neuronkit.core.model_file import dumps

    return {
        "positive": positive,
        "status": verdict.status,
        "model": verdict.neuron and json.loads(dumps(verdict.neuron)),
        "proof": verdict.proof and verdict.proof.as_dict(),
    }
