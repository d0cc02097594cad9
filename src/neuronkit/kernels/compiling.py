"""The one way a function becomes a kernel."""

import gc
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

from numba import typeof
from numba.core import caching, codegen, compiler, config, event, registry
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral

from neuronkit.kernels import COMPILE_WATCHERS

Function = TypeVar("Function", bound=Callable[..., Any])
Calls: TypeAlias = dict[Any, tuple[Any, ...]]

# Enough to vectorise sums. Blanket fastmath would also make isnan false.
REORDER_SUMS = frozenset({"reassoc", "contract", "nsz"})
_SECOND_PROCESS = """
import pickle, pkgutil, sys
name, signature = pickle.load(sys.stdin.buffer)
pkgutil.resolve_name(name).compile(signature)
"""


def kernel(
    *, fastmath: frozenset[str] = frozenset(), inline: bool = False
) -> Callable[[Function], Function]:
    """Compile on first use, cache on disk, and run without the GIL."""

    def compile_lazily(function: Function) -> Function:
        if config.DISABLE_JIT:
            return function
        options = {
            "nopython": True,
            "nogil": True,
            "error_model": "numpy",
            "fastmath": set(fastmath) or False,
            "inline": "always" if inline else "never",
            # No kernel is a C callback or has array expressions, and both take time to compile.
            "no_cfunc_wrapper": True,
            "no_rewrites": True,
        }
        compiled = _Kernel(function, targetoptions=options)
        compiled.callee = _Callee(function, targetoptions=options, pipeline_class=_CalleeCompiler)
        try:
            compiled._cache = _ForgivingCache(function)  # What enable_caching does with Numba's.
        except RuntimeError:  # Neither the install nor the user's cache folder is writable.
            _CompileNotice.advice = "set NUMBA_CACHE_DIR to a writable folder to do it only once"
        return cast(Function, compiled)

    return compile_lazily


@contextmanager
def compiling_ahead(function: Any, calls: Callable[[], Calls]) -> Iterator[None]:
    """While the block compiles its own kernels, a second process puts this one in the cache.

    `calls` gives it arguments of the right types. Any other kernels there are compiled here, in
    the wait after the block. If that process fails, the kernel compiles when it is called.
    """
    process, signatures = None, {}
    if isinstance(function, _Kernel) and not (function.overloads or function.looked_ahead):
        function.looked_ahead = True
        signatures = {one: tuple(map(typeof, arguments)) for one, arguments in calls().items()}
        signature, cache = signatures.pop(function), function._cache
        if isinstance(cache, _ForgivingCache) and not cache.holds(signature, function.targetctx):
            process = _second_process(function, signature)
    try:
        yield
        if process:
            for other, signature in signatures.items():
                other.compile(signature)
            process.wait()
    finally:
        if process:
            process.kill()
            process.wait()


def _second_process(function: Any, signature: tuple[Any, ...]) -> subprocess.Popen[bytes] | None:
    """Numba's lock keeps threads from sharing the work."""
    import joblib

    # In a frozen or embedded interpreter, the executable is the user's application.
    if joblib.cpu_count() < 2 or not Path(sys.executable or "").name.lower().startswith("python"):
        return None
    paths = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "NUMBA_CACHE_DIR": config.CACHE_DIR}
    with suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SECOND_PROCESS],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | paths,
        )
        assert process.stdin is not None
        with process.stdin:
            pickle.dump((f"{function.__module__}:{function.__name__}", signature), process.stdin)
        return process
    return None


class _Kernel(registry.CPUDispatcher):  # type: ignore[misc]
    """What Python calls. Another kernel that calls it gets its `callee`."""

    looked_ahead = False

    @property
    def _numba_type_(self) -> Any:
        return self.callee._numba_type_


class _Callee(registry.CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # Numba would compile once more for each constant argument.
        return super().get_call_template(tuple(map(unliteral, arguments)), keywords)


class _CalleeCompiler(compiler.Compiler):  # type: ignore[misc]
    """Stops at LLVM's intermediate code, which the caller links in, optimises and assembles.

    Numba would also wrap a callee for Python and turn it into machine code that nothing runs.
    """

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _CalleeLibrary(context.codegen(), function.__qualname__)
        self.state.targetctx = context.subtarget(
            create_cpython_wrapper=lambda *_, **__: None,
            get_executable=lambda *_: [].clear,  # Never called: any new builtin serves as a key.
        )
        return super().compile_extra(function)


class _CalleeLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _ForgivingCache(caching.FunctionCache):  # type: ignore[misc]
    """A damaged file or a failed write costs one more compilation, and stops nothing."""

    def holds(self, signature: Any, context: Any) -> bool:
        with suppress(Exception):
            return self._index_key(signature, context.codegen()) in self._cache_file._load_index()
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, which takes a quarter of a small `fit`.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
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
    """Explains the wait once, and reports each step. Loading from the cache is no compile event.

    It also pauses the garbage collector, which would spend a tenth of the time on Numba's objects.
    Numba's lock lets only one thread be here.
    """

    advice = "this happens once for each kind of model"
    steps = depth = 0
    was_collecting = False

    def on_start(self, compiling: Any) -> None:
        if isinstance(compiling.data["dispatcher"], _Kernel | _Callee):
            if not self.depth:
                self.was_collecting = gc.isenabled()
                gc.disable()
            self.depth += 1
            if not self.steps:
                logger = logging.getLogger("neuronkit")
                logger.warning("Compiling for this machine; %s.", self.advice)
            self.steps += 1
            for watcher in [*COMPILE_WATCHERS]:
                watcher(f"Compiling for this machine, step {self.steps}")

    def on_end(self, compiling: Any) -> None:
        if isinstance(compiling.data["dispatcher"], _Kernel | _Callee):
            self.depth -= 1
            if not self.depth and self.was_collecting:
                gc.enable()


event.register("numba:compile", _CompileNotice())
