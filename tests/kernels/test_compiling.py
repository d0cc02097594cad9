import numba.core.caching

from neuronkit.kernels import compiling


def test_a_kernel_runs_where_no_folder_can_hold_its_cache(monkeypatch):
    def refuse(locator):
        raise PermissionError

    def double(number):
        return 2 * number

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    monkeypatch.setattr(compiling._CompileNotice, "advice", "later runs skip this")
    assert compiling.kernel()(double)(21) == 42
    assert "NUMBA_CACHE_DIR" in compiling._CompileNotice.advice
