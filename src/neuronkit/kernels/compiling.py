"""The one way a function becomes a kernel."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough to vectorise sums. Blanket fastmath would also make isnan false.
REORDER_SUMS = frozenset({"reassoc", "contract", "nsz"})


def kernel(
    *, fastmath: frozenset[str] = frozenset(), inline: bool = False
) -> Callable[[Function], Function]:
    """Compile on first use, cache on disk, and run without the GIL."""

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(
            nogil=True,
            error_model="numpy",
            fastmath=set(fastmath) or False,
            inline="always" if inline else "never",
        )(function)
        try:
            compiled._cache = _ForgivingCache(function)  # What enable_caching does with Numba's.
        except RuntimeError:  # Neither the install nor the user's cache folder is writable.
            _CompileNotice.advice = "set NUMBA_CACHE_DIR to a writable folder to do it only once"
        return cast(Function, compiled)

    return compile_lazily


class _ForgivingCache(caching.FunctionCache):  # type: ignore[misc]
    """A damaged file or a failed write costs one more compilation, and stops nothing."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a cut-off file can raise almost anything.
            self._forget()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            self._forget()  # The index is written first, and may now name an outdated file.

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once. Loading a kernel from the cache is no compile event."""

    told = False
    advice = "this happens once for each kind of model"

    def on_start(self, compiling: Any) -> None:
        ours = str(compiling.data["dispatcher"].__module__).startswith("neuronkit.")
        if ours and not self.told:
            self.told = True
            logging.getLogger("neuronkit").warning("Compiling for this machine; %s.", self.advice)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
