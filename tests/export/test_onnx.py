import numpy as np
import onnx
import onnxruntime
import pytest
from export.models import AT_ONCE, LARGE, rows_for
from export.oracle import as_people_type, assert_agrees

from neuronkit.export.formats import export

MODELS = AT_ONCE | LARGE


def run(network, rows):
    content = export(network, "onnx")
    onnx.checker.check_model(content, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(content, options)
    feed = {}
    for given in session.get_inputs():
        if len(given.shape) == 2:
            feed[given.name] = np.array([list(row.values()) for row in rows], float)
        elif given.type == "tensor(string)":
            feed[given.name] = np.array([row[given.name] or "" for row in rows], object)
        else:
            feed[given.name] = np.array([row[given.name] for row in rows], float)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


def check(network, rows):
    outputs = run(network, rows)
    outputs.pop("probabilities", None)
    answered = outputs.pop("answered")
    results = zip(*(values.tolist() for values in outputs.values()), strict=True)
    found = [own if given else None for own, given in zip(results, answered, strict=True)]
    text = any(isinstance(label, str) for label in getattr(network.readout, "labels", ()))
    assert_agrees(network, rows, found, label=str if text else float)


@pytest.mark.parametrize("name", MODELS)
def test_gives_the_models_own_results(name):
    rows = rows_for(MODELS[name], 5 if name in LARGE else 120)
    rows += [
        {key: typed[key] if isinstance(row[key], str) else row[key] for key in row}
        for row, typed in zip(rows, as_people_type(rows), strict=True)
    ]
    check(MODELS[name], rows)


def test_declared_blanks():
    row = {"age": 3.0, "Blood sugar": 999.0, "region": "WITHHELD", "smoker": "T", "class": "?"}
    check(MODELS["scorecard"], [row])


def test_every_class_has_its_probability_and_a_refused_row_has_none():
    network = MODELS["mlp_sigmoids"]
    outputs = run(network, [{"x1": 1, "x2": 2}, {"x1": None, "x2": 2}, {"x1": np.inf, "x2": 2}])
    assert outputs["probabilities"][0] == pytest.approx(network.predict_proba([1, 2]), rel=1e-12)
    assert np.isnan(outputs["probabilities"][1:]).all()
    assert outputs["prediction"].tolist() == [network.predict([1, 2]), "", ""]
