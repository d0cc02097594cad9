"""A learner written outside the package gets validation, the model file, words and exports."""

import runpy
from dataclasses import dataclass

import numpy as np
import pytest

from neuronkit import Network, NeuronkitError, fit_table, load
from neuronkit.core.layers import Layer
from neuronkit.learn import registry
from neuronkit.learn.registry import Fit, Learner, register


@dataclass(frozen=True)
class CentroidSettings:
    shift: float = 0.0


class NearestCentroid(Learner):
    name, targets, settings_type = "centroid", ("binary",), CentroidSettings

    def learn(self, dataset, progress=None):
        inputs = dataset.covering_inputs()
        rows = inputs.encode(dataset.columns())
        quiet, firing = (rows[dataset.answers == side].mean(axis=0) for side in (0, 1))
        threshold = (firing - quiet) @ (firing + quiet) / 2 + self.settings.shift
        layer = Layer(["nearer"], range(len(inputs)), [firing - quiet], [threshold], tolerance=0)
        return Fit(Network(inputs, (layer,), dataset.readout(), self.name))


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(registry, "_LEARNERS", dict(registry._LEARNERS))
    register(NearestCentroid)


def test_it_fits_validates_saves_loads_prints_and_exports(patients, tmp_path):
    result = fit_table(patients, "state", model="centroid")
    expected = result.network.predict(patients).tolist()
    assert np.mean(expected == patients.state) > 0.7
    assert result.held_out.auc.low > 0.7
    assert "Centroid for state = ill" in str(result)

    result.save(tmp_path / "model.json")
    result.report(tmp_path / "report.html")
    assert load(tmp_path / "model.json") == result.network

    result.network.export("python", tmp_path / "centroid.py")
    exported = runpy.run_path(tmp_path / "centroid.py")["predict"]
    assert [exported(row) for row in patients.to_dict("records")] == expected


def test_its_options_and_targets_are_checked(patients):
    shifted = fit_table(patients, "state", model="centroid", shift=1e6, validate=False)
    assert set(shifted.network.predict(patients)) == {"well"}
    with pytest.raises(NeuronkitError, match=r"not an option of the scorecard.*model='centroid'"):
        fit_table(patients, "state", shift=1)
    with pytest.raises(NeuronkitError, match="has 3 classes, which the centroid cannot predict"):
        fit_table(patients, "ward", model="centroid")


def test_the_command_takes_it_too(patients, neuronkit):
    patients.to_csv("patients.csv", index=False)
    shown = neuronkit("fit", "patients.csv", "--target", "state", "--model", "centroid").out
    assert "Held-out results" in shown
