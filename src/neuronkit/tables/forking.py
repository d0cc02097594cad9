"""Whether polars can run here. In a child forked after it has run, it waits for ever."""

import os
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from neuronkit.core.errors import NeuronkitError

_PATIENCE_SECONDS = 1.0
_FORKED_WITHOUT_EXEC = 0x40  # among a Linux process's flags
_first_process = os.getpid()


def polars_works() -> bool:
    return _answer(os.getpid()).is_set()


def require_polars(doing: str) -> None:
    if not polars_works():
        raise NeuronkitError(
            f"{doing} needs polars, whose threads did not survive the fork of this process.\n"
            'Start workers with multiprocessing.get_context("spawn"), or do this before forking.'
        )


@cache
def _answer(process: int) -> threading.Event:
    """polars does not say whether it has started its threads, so it is given a tiny job."""
    answered = threading.Event()
    if "polars" in sys.modules and (process != _first_process or _forked_before_import()):
        threading.Thread(target=_tiny_job, args=[answered], daemon=True).start()
        answered.wait(_PATIENCE_SECONDS)
    else:
        answered.set()
    return answered


def _tiny_job(answered: threading.Event) -> None:
    import polars as pl

    pl.read_csv(b"cell\n1\n").to_series().cast(pl.String).str.strip_chars()
    answered.set()


def _forked_before_import() -> bool:
    with suppress(OSError):
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
        return bool(int(flags) & _FORKED_WITHOUT_EXEC)
    return False
