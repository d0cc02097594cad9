from pathlib import Path

import pandas as pd
import pytest

from neuronkit import fit_table

DATA = Path(__file__).parent / "data"  # All of it is invented.


@pytest.fixture(scope="session")
def path():
    return lambda name: DATA / f"{name}.csv"


@pytest.fixture(scope="session")
def frame(path):
    return lambda name: pd.read_csv(path(name))


@pytest.fixture(scope="session")
def fit(path, frame):
    """Fit one of the tables, by default to its last column."""

    def fit(name, target=None, **options):
        return fit_table(path(name), target or frame(name).columns[-1], **options)

    return fit
