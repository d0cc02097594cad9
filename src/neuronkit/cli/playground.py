"""`neuronkit playground`."""

from contextlib import suppress
from typing import Annotated

from typer import Option

from neuronkit.cli.terminal import note, say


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
