"""Results go to standard output; notes and progress go to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from neuronkit.core.naming import counted
from neuronkit.explain.text import printable
from neuronkit.kernels import COMPILE_WATCHERS

if TYPE_CHECKING:
    from neuronkit.core.network import Network
    from neuronkit.tables.table import ReadOptions, Table
    from neuronkit.tables.writing import Written

_SECONDS_BEFORE_A_BAR = 0.5


def say(result: object) -> None:
    print(printable(str(result)), flush=True)


def say_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False), flush=True)


def note(*notes: str) -> None:
    for text in notes:
        print(printable(text), file=sys.stderr, flush=True)


def read_with_notes(source: str, reading: "ReadOptions") -> "Table":
    from neuronkit.tables.reading import read_table

    table = read_table(source, reading)
    note(*table.notes)
    return table


def save_model(network: "Network", path: Path | None) -> None:
    if path is not None:
        network.save(path)
        note(f"Saved {path}.")


def note_written(written: "Written") -> None:
    note(
        *(
            f'The table has a "{old}" column, so the new one is "{new}".'
            for old, new in written.renamed.items()
        )
    )
    if written.n_guarded:
        note(
            f"Put an apostrophe before {counted(written.n_guarded, 'formula-like cell')}, "
            "to keep a spreadsheet from running them. --raw turns this off."
        )


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float | None], None]]:
    """Yield a function of the stage and the share done. Long work on a terminal gets a bar."""
    start, lock = time.monotonic(), Lock()
    bar: Any = None

    def status(stage: str, share: float | None) -> None:
        nonlocal bar
        with lock:
            if (
                bar is None
                and time.monotonic() - start > _SECONDS_BEFORE_A_BAR
                and sys.stderr.isatty()
            ):
                bar = stack.enter_context(_new_bar())
                bar.add_task(stage, total=None if share is None else 1)
            if bar is not None:
                bar.update(bar.task_ids[0], description=stage, completed=share)

    def compiling(step: str) -> None:
        status(step, None if bar else 0)

    with ExitStack() as stack:
        COMPILE_WATCHERS.add(compiling)
        stack.callback(COMPILE_WATCHERS.discard, compiling)
        yield status


def counting_rows(batches: Iterable[Any], shown: bool = True) -> Iterator[Any]:
    """Pass a table's batches on, showing how many rows have gone by."""
    rows = 0
    with progress_bar() as status:
        for batch in batches:
            yield batch
            rows += batch.n_rows
            if shown:
                status(counted(rows, "row"), None)


def _new_bar() -> Any:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
