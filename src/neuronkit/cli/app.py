"""The `neuronkit` command: its subcommands, and a user's mistake as one short message."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from neuronkit.cli.building import backpropagate, card, neuron
from neuronkit.cli.evaluate import evaluate
from neuronkit.cli.export import export
from neuronkit.cli.fit import fit
from neuronkit.cli.options import Command, CommandWithTopics, as_option
from neuronkit.cli.proving import logic, separable
from neuronkit.cli.running import predict, simulate
from neuronkit.cli.show import show
from neuronkit.cli.terminal import note, say
from neuronkit.cli.trying import playground, sample
from neuronkit.core.errors import NeuronkitError, settings_spelled

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
COMMANDS: list[Command] = [
    sample,
    fit,
    predict,
    evaluate,
    show,
    export,
    card,
    neuron,
    backpropagate,
    logic,
    separable,
    simulate,
    playground,
]
for command in COMMANDS:
    app.command(cls=CommandWithTopics)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"neuronkit {version('neuronkit')}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Threshold neurons, perceptrons and scorecards.

    \b
    Start with:
      neuronkit sample breast-cancer -o biopsies.csv
      neuronkit fit biopsies.csv --target diagnosis -o card.json
      neuronkit predict card.json biopsies.csv
    """


def main() -> None:
    # Searching the imported libraries for garbage at exit would take a sixth of a small fit.
    atexit.register(gc.freeze)
    gc.set_threshold(50_000)  # Searching them as they load would take a tenth.
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # The shell closed it.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        with settings_spelled(as_option):
            app(prog_name="neuronkit", windows_expand_args=False)
    except NeuronkitError as error:
        _fail(str(error))
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}.")
    except MemoryError:
        _fail("There is not enough memory for this.")


def _fail(message: str) -> None:
    note(f"Error: {message}")
    sys.exit(1)
