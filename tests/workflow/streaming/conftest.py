import numpy as np
import pandas as pd
import pytest

from neuronkit.learn import shards
from neuronkit.tables import delimited
from neuronkit.workflow.streaming import choosing


@pytest.fixture
def small_parts(monkeypatch):
    """Make a few thousand rows go through many batches and shards."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 32_000)
    monkeypatch.setattr(delimited, "SMALL_BYTES", 0)
    monkeypatch.setattr(shards, "SHARD_CELLS", 8_000)
    monkeypatch.setattr(choosing, "STREAM_FROM_CELLS", 8_000)
    monkeypatch.setattr(choosing, "SAMPLE_ROWS", 1_500)


@pytest.fixture(scope="session")
def animals():
    """Invented rows of three overlapping kinds, sorted by kind."""

    def animals(n_rows=6000, seed=0):
        random = np.random.default_rng(seed)
        kinds = np.sort(random.integers(3, size=n_rows))
        centres = np.array([[0, 0, 0], [2, 0, 1], [0, 2, 1]])
        values = (centres[kinds] + random.normal(size=(n_rows, 3))) * [1, 100, 0.01] + [0, 2000, 0]
        table = pd.DataFrame(values.round(4), columns=["length", "weight", "girth"])
        table.loc[random.random(n_rows) < 0.05, "length"] = np.nan
        table["coat"] = np.array(["red", "grey", "black"])[
            (kinds + (random.random(n_rows) < 0.5)) % 3
        ]
        table["kind"] = np.array(["fox", "hare", "mole"])[kinds]
        return table

    return animals


@pytest.fixture(scope="session")
def accuracy(animals):
    fresh = animals(20_000, seed=1)
    return lambda result: float(np.mean(result.network.predict(fresh) == fresh.kind))


@pytest.fixture
def saved(tmp_path):
    def saved(table, name="table.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return saved
