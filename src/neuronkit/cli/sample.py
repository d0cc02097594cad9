"""`neuronkit sample`."""

import sys
from typing import Annotated

from typer import Argument

from neuronkit.cli.options import Output, check_outputs
from neuronkit.cli.terminal import note, say
from neuronkit.core.atomic import write_whole
from neuronkit.explain.text_table import text_table


def sample(
    name: Annotated[str | None, Argument(help="Leave it out to list the samples.")] = None,
    output: Output = None,
) -> None:
    """Write a table to try things on."""
    from neuronkit.workflow.samples import SAMPLES, find_sample

    if name is None or name == "gates":
        rows = [[key, table.target, table.about] for key, table in SAMPLES.items()]
        say(text_table(["name", "target", ""], rows))
        return
    table = find_sample(name)
    check_outputs([output])
    if output is None:
        sys.stdout.write(table.text())
        return
    write_whole(output, table.text())
    note(f'Wrote {output}: {table.about}. Its target is "{table.target}".')
