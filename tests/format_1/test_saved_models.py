"""Models saved in format 1, from invented data. Never regenerate them: they must keep opening."""

import json
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from neuronkit import load
from neuronkit.core.structure import Kind

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text())


@pytest.mark.parametrize(("name", "expected"), EXPECTED["models"].items())
def test_a_saved_model_gives_the_answers_it_gave_then(name, expected):
    network, rows = load(HERE / f"{name}.json"), EXPECTED["rows"]
    if "ticks" in expected:
        assert network.simulate(rows).outputs.tolist() == expected["ticks"]
    else:
        for answer, saved in zip(
            network.predict(rows).tolist(), expected["predictions"], strict=True
        ):
            assert answer == pytest.approx(saved)
    if "chances" in expected:
        chances = np.array(expected["chances"], float)
        np.testing.assert_allclose(network.predict_proba(rows)[:, -1], chances, atol=1e-8)


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_opening_and_saving_loses_nothing(name, tmp_path):
    load(HERE / f"{name}.json").save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (HERE / f"{name}.json").read_text()


def test_there_is_a_model_of_each_kind():
    assert {load(HERE / f"{name}.json").kind for name in EXPECTED["models"]} == set(get_args(Kind))
