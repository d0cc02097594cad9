"""`neuronkit separable`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from neuronkit.cli.options import Json, SaveModel, TableArgument, check_outputs, reads_table
from neuronkit.cli.terminal import note, save_model, say, say_json
from neuronkit.core.errors import NeuronkitError
from neuronkit.explain.text_table import text_table
from neuronkit.tables.options import ReadOptions

if TYPE_CHECKING:
    from neuronkit.logic.proof import Verdict


@reads_table
def separable(
    table: TableArgument,
    target: Annotated[str, Option(metavar="COLUMN", help="The column of classes.")],
    positive: Annotated[
        str | None, Option(metavar="VALUE", help="The class to set against the rest.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave a column out. Repeatable.")
    ] = None,
    categorical: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Its numbers are codes. Repeatable.")
    ] = None,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="After this long, the answer is unknown.")
    ] = 60,
    output: SaveModel = None,
    as_json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Find a neuron that gets every row right, or prove none does.

    With more than two classes, each is set against the rest.
    """
    from neuronkit.logic.separability import table_verdicts
    from neuronkit.tables.reading import read_table

    check_outputs([output], [table])
    rows = read_table(table, reading)
    note(*rows.notes)
    verdicts = table_verdicts(rows, target, positive, ignore or (), categorical or (), time_limit)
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
