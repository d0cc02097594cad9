import math

import pytest

from neuronkit.cli.options import as_option
from neuronkit.core.columns import Categories
from neuronkit.core.errors import settings_spelled
from neuronkit.tables import delimited, storage
from neuronkit.tables.inference import infer_columns
from neuronkit.tables.reading import ReadOptions, Upload, read_table


@pytest.fixture(autouse=True)
def _settings_as_options():
    with settings_spelled(as_option):
        yield


@pytest.fixture(params=["csv module", "polars"])
def engine(request, monkeypatch):
    """Run a test as a small file is read, and again as a large one is."""
    if request.param == "polars":
        monkeypatch.setattr(delimited, "SMALL_BYTES", 0)
        monkeypatch.setattr(storage, "_FEW_ROWS", 3)


@pytest.fixture(scope="session")
def read():
    def read(content, **options):
        content = content.encode() if isinstance(content, str) else content
        return read_table(Upload(content, "t.csv"), ReadOptions(**options))

    return read


@pytest.fixture(scope="session")
def plain():
    """A typed column as a list, with None for a blank."""

    def plain(column):
        if isinstance(column, Categories):
            return [column.names[code] if code >= 0 else None for code in column.codes]
        return [None if math.isnan(value) else value for value in column.tolist()]

    return plain


@pytest.fixture(scope="session")
def typed(plain):
    def typed(table, **choices):
        columns = infer_columns(table, **choices).columns
        return {name: plain(column) for name, column in columns.items()}

    return typed
