"""Keeping small matrix products on one thread: on a busy machine, more only wait for each other."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For NumPy's BLAS, and for SciPy's if `scipy.linalg.cython_blas` has been imported."""
    # The setting is process-wide. A caller that finds it at 1 leaves it alone, so that overlapping
    # callers cannot restore each other's 1, as they would with threadpool_limits.
    libraries = _libraries("scipy.linalg.cython_blas" in sys.modules)
    threaded = [(one, count) for one in libraries if (count := one.num_threads) > 1]
    try:
        for library, _ in threaded:
            library.set_num_threads(1)
        yield
    finally:
        for library, count in threaded:
            library.set_num_threads(count)


@cache
def _libraries(_with_scipy: bool) -> list[Any]:
    """The search takes milliseconds, so it is repeated only when SciPy brings its own BLAS."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
