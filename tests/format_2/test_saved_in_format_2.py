"""Models saved in format 2, from invented data. Never regenerate them: they must keep opening."""

import json
from pathlib import Path

import numpy as np
import pytest

from neuronkit import load

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text())


@pytest.mark.parametrize(("name", "expected"), EXPECTED["models"].items())
def test_a_saved_model_gives_the_outputs_it_gave_then(name, expected):
    """A label is given as its position among the model's."""
    network = load(HERE / f"{name}.json")
    outcome, outputs = network.run(EXPECTED["rows"]), {one.name: one for one in network.outputs}
    for output, values in expected.items():
        found = np.where(outcome.answered, network.output_values(outputs[output], outcome), np.nan)
        np.testing.assert_allclose(found, np.array(values, float), atol=1e-8, err_msg=output)


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_opening_and_saving_loses_nothing(name, tmp_path):
    load(HERE / f"{name}.json").save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text("utf-8") == (HERE / f"{name}.json").read_text(
        "utf-8"
    )
