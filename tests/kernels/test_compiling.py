import gc
import os
import subprocess
import sys

import joblib
import numba.core.caching
import pytest

from neuronkit.kernels import COMPILE_WATCHERS, compiling


def test_a_kernel_runs_where_no_folder_can_hold_its_cache(monkeypatch):
    def refuse(locator):
        raise PermissionError

    def double(number):
        return 2 * number

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    monkeypatch.setattr(compiling._CompileNotice, "advice", "later runs skip this")
    assert compiling.kernel()(double)(21) == 42
    assert "NUMBA_CACHE_DIR" in compiling._CompileNotice.advice


def test_each_step_is_reported_and_the_collector_is_left_as_it_was(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    steps = []
    monkeypatch.setattr(compiling, "COMPILE_WATCHERS", {steps.append, *COMPILE_WATCHERS})

    @compiling.kernel()
    def double(number):
        return 2 * number

    @compiling.kernel()
    def doubles(number):
        return double(1) + double(2) + double(number)

    assert doubles(5) == 16
    assert len(steps) == len(set(steps)) == 2  # The constants compile nothing more.
    assert steps[0].startswith("Compiling for this machine")
    assert double(4) == 8  # A callee can still be called from Python.
    assert gc.isenabled()
    with pytest.raises(numba.TypingError):
        doubles("text")
    assert gc.isenabled()


ONE_KERNEL = """
import resource, sys
from neuronkit.kernels.compiling import kernel

@kernel()
def times(factor, number):
    return factor * number

@kernel()
def twice(number):
    return times(2, number)

if "full disk" in sys.argv:
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
print(twice(21), sum(twice.stats.cache_hits.values()))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_damaged_cache_or_a_failed_write_costs_one_more_compilation(tmp_path):
    def run(*arguments):
        command = [sys.executable, tmp_path / "script.py", *arguments]
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output(command, env=variables, text=True).split()

    (tmp_path / "script.py").write_text(ONE_KERNEL)
    assert run("full disk") == run() == ["42", "0"]
    for pattern, length in (("*.nbi", 0), ("*.nbc", 500)):
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(path.read_bytes()[:length])
        assert run() == ["42", "0"]
    assert run() == ["42", "1"]


FIRST_FIT = """
import sys
import numpy as np
from neuronkit import fit_table
from neuronkit.kernels.additive import smooth_columns
from neuronkit.kernels.bands import best_newcomer, redundancy, refit_columns, share_cuts

random = np.random.default_rng(0)
a, b, noise = random.normal(size=(3, 200))
table = {"a": a, "b": b, "y": a + b + noise > 0}
print(fit_table(table, "y", model=sys.argv[1]).network.fingerprint())
for one in (smooth_columns, refit_columns):
    print(sum(one.stats.cache_hits.values()), sum(one.stats.cache_misses.values()))
assert all(len(one.signatures) < 2 for one in (best_newcomer, redundancy, share_cuts))
print("numba.np.arraymath" in sys.modules)
"""


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs a second core")
@pytest.mark.parametrize(
    ("model", "loaded_and_compiled"),
    [("scorecard", ["0 1", "1 0"]), ("checklist", ["1 0", "0 0"])],
)
def test_a_second_process_compiles_what_the_first_fit_then_loads(
    tmp_path, model, loaded_and_compiled
):
    def run():
        command = [sys.executable, "-P", "-c", FIRST_FIT, model]
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output(command, env=variables, cwd=tmp_path, text=True).splitlines()

    (tmp_path / "pkgutil.py").write_text("raise SystemExit")  # A user's file is never imported.
    first, later = run(), run()
    assert first[1:] == [*loaded_and_compiled, "True"]
    assert later[0] == first[0]
    assert later[-1] == "False"  # Loading kernels does not import Numba's compiler.


@pytest.mark.parametrize("executable", ["missing/python3", "an-application", None])
def test_without_a_second_process_the_kernel_compiles_when_called(
    monkeypatch, tmp_path, executable
):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(sys, "executable", executable and str(tmp_path / executable))
    (tmp_path / "an-application").write_text(f"#!/bin/sh\n: > '{tmp_path}/started'\ncat >/dev/null")
    (tmp_path / "an-application").chmod(0o755)

    @compiling.kernel()
    def double(number):
        return 2 * number

    with compiling.compiling_ahead(double, lambda: {double: (1,)}):
        pass
    assert double(21) == 42
    assert not double.stats.cache_hits
    assert not (tmp_path / "started").exists()


def test_an_error_in_the_block_ends_the_second_process(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    endless = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    monkeypatch.setattr(compiling, "_second_process", lambda *_: endless)
    same = compiling.kernel()(lambda number: number)
    ahead = compiling.compiling_ahead(same, lambda: {same: (1,)})
    with pytest.raises(KeyboardInterrupt), ahead:
        raise KeyboardInterrupt
    assert endless.returncode not in (None, 0)
