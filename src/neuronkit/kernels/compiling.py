"""The one way a function becomes a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough to vectorise sums. Blanket fastmath would also make isnan false.
REORDER_SUMS = frozenset({"reassoc", "contract", "nsz"})


def kernel(
    *, fastmath: frozenset[str] = frozenset(), inline: bool = False
) -> Callable[[Function], Function]:
    """Compile on first use, cache on disk, and run without the GIL."""

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(
            cache=True,
            nogil=True,
            error_model="numpy",
            fastmath=set(fastmath) or False,
            inline="always" if inline else "never",
        )(function)
        return cast(Function, compiled)

    return compile_lazily
