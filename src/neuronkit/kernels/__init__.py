"""Compiled loops over arrays and scalars. Importing this file alone does not load Numba."""

from collections.abc import Callable

# Each is told, in words, of every step of a compilation in any thread.
COMPILE_WATCHERS: set[Callable[[str], None]] = set()
