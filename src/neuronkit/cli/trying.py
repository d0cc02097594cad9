"""The commands for trying things out: sample and playground."""

import sys
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from neuronkit.cli.options import Output, check_outputs
from neuronkit.cli.terminal import note, say
from neuronkit.core.atomic import write_whole
from neuronkit.explain.text import text_table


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


def playground(
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 for any free port.")] = 8943,
    browser: Annotated[bool, Option(help="Open the page in a web browser.")] = True,
) -> None:
    """Set, train and take apart neurons in your web browser."""
    import webbrowser
    from threading import Thread

    from neuronkit.playground.server import serve

    def announce(address: str) -> None:
        say(address)
        note("The playground is running at that address. Press Ctrl-C to stop it.")
        if browser:
            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with suppress(KeyboardInterrupt):
        serve(port, announce)
