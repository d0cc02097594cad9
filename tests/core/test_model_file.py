import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuronkit import MCPNeuron, Network, NeuronkitError, gates, load
from neuronkit.core.atomic import replacing
from neuronkit.core.model_file import dumps, loads
from neuronkit.core.readout import Label

numbers = st.floats(allow_nan=False, allow_infinity=False)


@given(
    st.dictionaries(st.text() | st.sampled_from(["output", "labels"]), numbers, min_size=1), numbers
)
def test_any_names_and_numbers_survive(weights, threshold):
    copy = loads(dumps(MCPNeuron(weights, threshold)))
    assert dict(zip(copy.inputs.names, copy.weights, strict=True)) == weights
    assert copy.threshold == threshold


@pytest.mark.parametrize("labels", [(-1, 1), (0.5, 1.5), (0.0, 1.0), (False, True), ("0", "1")])
def test_labels_keep_their_type(labels):
    gate = gates.AND()
    copy = loads(dumps(Network(gate.inputs, gate.layers, Label("y", labels))))
    assert repr((copy.predict([0, 1]), copy.predict([1, 1]))) == repr(labels)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_opens_as_editors_save_it(card, encoding, tmp_path):
    (tmp_path / "card.json").write_text(dumps(card), encoding, newline="\r\n")
    assert load(tmp_path / "card.json") == card


def edited(card, old, new):
    assert old in dumps(card)
    return loads(dumps(card).replace(old, new), "card.json")


def test_editing_points_withholds_risks_but_a_new_threshold_keeps_them(card):
    assert edited(card, '"threshold": 3', '"threshold": 4').risks == card.risks is not None
    changed = edited(card, '"age >= 60": 3', '"age >= 60": 4')
    assert changed.risks is None
    assert loads(dumps(changed)).risks is None
    assert "withheld" in str(changed)
    assert edited(card, ": 60", ": 65").risks is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "Upgrade neuronkit"),
        ('"version": 1,', '"version": 1', "line 4, column 3"),
        ('"threshold": 3', '"threshold": "3"', r"layers\[0\].units\[0\].threshold"),
        ('"threshold": 3', '"treshold": 3', "unknown field `treshold`"),
        ('"threshold": 3', '"threshold": NaN', "finite"),
        ('"threshold": 3', '"threshold": 1e999', "finite"),
        ('"threshold": 3', '"threshold": 3, "threshold": 4', "twice"),
        ('"age >= 60": 3', '"age >= 61": 3', 'Did you mean "age >= 60"'),
        ('"at_least": 60', '"at_least": 65', "60 falls in no band"),
        ('"at_least": 60', '"at_least": 50', '50 falls in "age < 60", "age >= 50"'),
        ('"categories": ["yes"]', '"categories": ["yse"]', 'does not list "yse"'),
        ('"format": "neuronkit",', "", "not a model file"),
    ],
)
def test_damage_is_reported_with_its_place(card, old, new, message):
    with pytest.raises(NeuronkitError, match=f"(?s)card.json.*{message}"):
        edited(card, old, new)


def places(node, path=()):
    yield path
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from places(node[key], (*path, key))


@pytest.mark.parametrize("junk", [None, [], {}, "x", -1, 10**400])
def test_junk_anywhere_opens_or_gets_a_message(card, junk):
    refused = 0
    for *parents, key in list(places(json.loads(dumps(card))))[1:]:
        document = node = json.loads(dumps(card))
        for parent in parents:
            node = node[parent]
        node[key] = junk
        try:
            str(loads(json.dumps(document)))
        except NeuronkitError:
            refused += 1
    assert refused > 50


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    def fail_halfway():
        with replacing(tmp_path / "model.json") as stream:
            stream.write(b"half")
            raise KeyboardInterrupt

    (tmp_path / "model.json").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
