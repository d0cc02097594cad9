"""Quantised exports: close to the model, and the same bits in NumPy, C, an AVR and Verilog."""

import os
import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from export.chips import (
    AVR,
    STRICT,
    c_fields,
    c_rows,
    run_c,
    run_verilog,
    simulate,
    succeed,
    unscaled,
)
from export.models import AT_ONCE, THREE, layered
from sklearn.datasets import load_digits

from neuronkit import MCPNeuron, MLPClassifier, load
from neuronkit.core.cases import as_cases
from neuronkit.core.columns import NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Blank, Number, OneOf
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.network import Network
from neuronkit.core.readout import Bits, Label, Quantity
from neuronkit.export.programs.chip import for_chip
from neuronkit.export.programs.integers import whole_columns
from neuronkit.export.programs.quantisation import quantise

BARE = """#include "model.h"
model_value row[MODEL_COLUMNS];
model_result result;
int main(void) { return (int)model_predict(row, &result); }
"""
HIDDEN = ["relu", "leaky_relu", "tanh", "sigmoid", "identity", "step", None]
ENDINGS = {
    "two": (1, "sigmoid", Label("y", ("no", "yes"))),
    "three": (3, "softmax", THREE),
    "number": (1, "identity", Quantity("y")),
    "outputs": (2, None, None),
}


def random_case(seed, hidden, ending):
    """A network, and 1,300 rows whose columns differ in size, offset and decimals."""
    random = np.random.default_rng(seed)
    spreads = 10.0 ** random.integers(-4, 7, 3)
    centres = spreads * random.choice([0, 3, -40], 3)
    numbers = random.uniform(-1.7, 1.7, (1300, 3)) * spreads + centres
    table = {
        name: [float(f"{value:.6g}") for value in column]
        for name, column in zip("abc", numbers.T, strict=True)
    }
    table["count"] = random.integers(0, 3, 1300).astype(float).tolist()
    filled = seed % 3 > 0
    features = [
        Number(name, at if filled else None) for name, at in zip("abc", centres, strict=True)
    ]
    features.append(Number("count", 0.37 if filled else None))
    columns = [NumberColumn("unused"), *map(NumberColumn, table)][seed % 2 :]
    table["unused"] = [0.0] * 1300
    table["a"][::17] = [None] * len(table["a"][::17])
    if seed % 3 == 2:
        columns.append(TextColumn("kind", ("p", "q")))
        features += [Blank("a"), Band("count", above=0.5), OneOf("kind", ("p",), blank=True)]
        table["kind"] = random.choice(np.array(["p", "q", "new", None]), 1300).tolist()
    inputs = Inputs(columns, features)

    size, activation, readout = ENDINGS[ending]
    sizes = [*random.integers(4, 9, 0 if hidden is None else 1 + seed % 2), size]
    start = len(inputs) + sum(sizes[:-1])
    activations = [hidden] * (len(sizes) - 1) + [activation or hidden or "tanh"]
    network = layered(
        inputs, sizes, activations, readout or Bits(("p", "q"), (start, start + 1)), seed=seed
    )
    first, *later = network.layers
    weights = first.weights / np.append(spreads, np.ones(len(inputs) - 3))
    first = replace(first, weights=weights, thresholds=first.thresholds + weights[:, :3] @ centres)
    layers = [first, *later]
    if ending == "number":
        gain, last = 10.0 ** random.integers(-3, 7), layers[-1]
        thresholds = (last.thresholds + 1e4 * (seed % 2)) * gain
        layers[-1] = replace(last, weights=last.weights * gain, thresholds=thresholds)
    return replace(network, layers=tuple(layers)), pd.DataFrame(table)[list(inputs.order)]


CASES = {
    f"{hidden}_{ending}".lower(): random_case(seed, hidden, ending)
    for seed, (ending, hidden) in enumerate(product(ENDINGS, HIDDEN))
}


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def reference(network, quantised, rows):
    """What `QuantisedNetwork.run` gives, laid out as the exports' results."""
    columns = as_cases(pd.DataFrame(rows), network.inputs, nan_is_blank=True).columns
    answers = quantised.run(whole_columns(columns, quantised.formats))
    results = answers.outputs
    if network.readout.labels:
        results = np.column_stack([answers.classes, results.max(axis=1)])
    results = np.column_stack([results, answers.clipped]).tolist()
    return [
        row if ok else None
        for row, ok in zip(results, network.inputs.answerable(columns), strict=True)
    ]


@pytest.mark.parametrize("name", CASES)
def test_close_to_the_model_on_new_rows(name):
    network, frame = CASES[name]
    quantised = for_chip(network, frame[:1000]).integers
    new = frame[1000:].dropna(subset=list(network.inputs.needed))
    found = np.array(reference(network, quantised, records(new)))
    assert found[:, -1].mean() < 0.01
    if network.readout.labels:
        assert (found[:, 0] == network.classes(network.run(new))).mean() >= 0.98
    else:
        wanted = network.run(new).outputs
        errors = abs(found[:, :-1] / quantised.output_scale - wanted)
        assert (np.quantile(errors, 0.98, axis=0) <= 0.02 * wanted.std(axis=0)).all()


@pytest.fixture(scope="module")
def exports():
    """For each case: its C, its Verilog, some rows and their reference results."""
    made = {}
    for turn, (name, (network, frame)) in enumerate(CASES.items()):
        with pytest.MonkeyPatch.context() as patch:
            # A poor network must match bit for bit too.
            patch.setattr("neuronkit.export.programs.chip.MOST_LOSS", np.inf)
            options = {"rows": frame[:1000], "bits": (8, 16)[turn // 2 % 2]}
            chip = for_chip(network, **options)
            source = network.export("c", integer=True, name=name, **options)
            module = network.export("verilog", name="xor", **options)
        rows, formats = records(frame[1000:1024]), chip.integers.formats
        for signs in ([1, 1, 1, 1], [-1, -1, -1, -1], [1, -1, 1, -1], [-1, 1, 1, -1]):
            ends = np.multiply(signs, 2 ** (chip.value_bits - 1) - 1).tolist()
            pairs = zip(formats.items(), ends, strict=True)
            rows.append(rows[1] | {column: end / own.scale for (column, own), end in pairs})
        rows.append(dict.fromkeys(frame))
        made[name] = source, module, rows, reference(network, chip.integers, rows)
    return made


def c_jobs(exports, names):
    return {
        name: (exports[name][0], c_rows(CASES[name][0], exports[name][0], exports[name][2]))
        for name in names
    }


def test_c_matches_the_reference_and_never_overflows(program, exports, tmp_path):
    found = run_c(program, tmp_path, c_jobs(exports, CASES))
    for name, (*_, wanted) in exports.items():
        assert found[name] == wanted, name
        assert [row[-1] for row in wanted[-5:-1]] == [1] * 4
    succeed(tmp_path, program("g++"), "-std=c++11", *STRICT, "-fsyntax-only", "-xc++", "main.c")
    succeed(
        tmp_path,
        program("avr-g++"),
        *AVR,
        "-std=c++11",
        *STRICT,
        "-fsyntax-only",
        "-xc++",
        "main.c",
    )


@pytest.mark.parametrize("part", range(5))
def test_an_avr_matches_the_reference(program, exports, tmp_path, part):
    names = list(CASES)[part::5]
    found = run_c(program, tmp_path, c_jobs(exports, names), avr=True)
    assert found == {name: exports[name][-1] for name in names}


@pytest.mark.parametrize("name", CASES)
def test_verilog_matches_the_reference(program, exports, tmp_path, name):
    source, module, rows, wanted = exports[name]
    found, scales = run_verilog(program, tmp_path, CASES[name][0], module, rows)
    assert found == wanted
    assert scales == list(c_fields(source).values())


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("fan_in", [1, 3, 64, 3000])
def test_no_levels_can_overflow_a_sum(bits, fan_in):
    inputs, rows = Inputs.numbers(fan_in), np.random.default_rng(0).normal(size=(20, fan_in))
    layer = Layer(["y"], range(fan_in), np.full((1, fan_in), np.pi), [1e3], "tanh")
    network = Network(inputs, (layer,), Quantity("y"))
    quantised = quantise(network, dict(zip(inputs.order, rows.T, strict=True)), bits)
    tops, [own] = quantised.rescale.levels(quantised.rescale.high), quantised.layers
    assert tops.max() < 2**bits
    assert abs(own.weights).max() < 2 ** (bits - 1)
    assert abs(own.weights) @ tops + abs(own.biases) < 2**30


@pytest.fixture(scope="module")
def digits():
    images, truth = load_digits(return_X_y=True)
    network = MLPClassifier((16,), random_state=0).fit(images[::2], truth[::2]).network_
    return network, images[::2], images[1::2], truth[1::2]


def test_digits_on_an_atmega328p(program, digits, tmp_path):
    network, training, images, truth = digits
    source = network.export("c", integer=True, rows=training)
    rows = [dict(zip(network.inputs.order, image, strict=True)) for image in images.tolist()]
    whole = c_rows(network, source, rows)
    on_chip = []
    for start in range(0, len(rows), 180):  # as many images as fit in its flash
        job = {"model": (source, whole[start : start + 180])}
        on_chip += run_c(program, tmp_path, job, avr=True)["model"]

    accuracy = np.mean([row[0] for row in on_chip] == truth)
    assert accuracy == pytest.approx(np.mean(network.predict(images) == truth), abs=0.005)
    assert accuracy > 0.95
    assert on_chip == run_c(program, tmp_path, {"model": (source, whole)})["model"]
    assert on_chip == reference(network, for_chip(network, training).integers, rows)
    module = network.export("verilog", name="xor", rows=training)
    assert on_chip[::6] == run_verilog(program, tmp_path, network, module, rows[::6])[0]

    (tmp_path / "bare.c").write_text(BARE)
    succeed(tmp_path, program("avr-gcc"), *AVR, "-std=c99", "bare.c", "-o", "bare.elf")
    code, copied_to_ram, _ = map(
        int, succeed(tmp_path, program("avr-size"), "bare.elf").split()[6:9]
    )
    assert code <= 3000
    assert copied_to_ram == 0
    assert not re.search(r"sf\d|__fp_", succeed(tmp_path, program("avr-nm"), "bare.elf"))


@pytest.mark.parametrize(
    "flags", ["-mmcu=attiny85 -Os", "-mmcu=atmega2560 -O0", "-mmcu=atmega32u4 -O3 -flto"]
)
def test_builds_for_other_avrs(program, digits, tmp_path, flags):
    digits[0].export("c", tmp_path / "model.h", integer=True, rows=digits[1])
    (tmp_path / "bare.c").write_text(BARE)
    succeed(tmp_path, program("avr-gcc"), *flags.split(), "-std=c99", *STRICT, "bare.c")


def test_an_avr_is_told_when_the_weights_are_too_many(program, tmp_path):
    network = layered(Inputs.numbers(200), [90, 3], ["relu", "softmax"], THREE)
    rows = np.random.default_rng(0).normal(size=(50, 200))
    network.export("c", tmp_path / "model.c", integer=True, rows=rows)
    with pytest.raises(AssertionError, match="32 KB of weights for a layer"):
        succeed(tmp_path, program("avr-gcc"), *AVR, "-std=c99", "-c", "model.c")


def test_the_sketch_in_the_manual_runs_on_an_uno(neuronkit, program, tmp_path):
    core = Path("/usr/share/arduino/hardware/arduino/avr")
    if not core.exists() and not os.environ.get("CI"):
        pytest.skip("the Arduino core is not installed")
    page = (Path(__file__).parents[2] / "docs" / "chip.md").read_text("utf-8")
    for command in re.findall(r"^\$ neuronkit (.*)", page, re.MULTILINE)[:3]:
        neuronkit(*command.split())
    sketch = page.split("```cpp\n")[1].split("```")[0]
    (tmp_path / "sketch.cpp").write_text(
        f"#include <Arduino.h>\n#include <avr/sleep.h>\n{sketch}"
        "int main() { init(); setup(); Serial.flush(); cli(); sleep_enable(); sleep_cpu(); }\n"
    )
    parts = ["wiring.c", "hooks.c", "HardwareSerial.cpp", "HardwareSerial0.cpp", "Print.cpp"]
    flags = ["-DF_CPU=16000000L", "-std=gnu++11", "-flto", "-fno-threadsafe-statics"]
    flags += [f"-I{core}/cores/arduino", f"-I{core}/variants/standard"]
    sources = [core / "cores" / "arduino" / part for part in [*parts, "abi.cpp"]]
    succeed(tmp_path, program("avr-gcc"), *AVR, *flags, "sketch.cpp", *sources, "-o", "main.elf")
    assert "setosa" in simulate(program, tmp_path)


def test_the_command_reports_what_the_c_really_does(neuronkit, program, patients, tmp_path):
    patients.loc[::9, "weight"] = None
    patients.to_csv("patients.csv", index=False)
    neuronkit("fit", "patients.csv", "--target", "state", "--model", "perceptron", "-o", "m.json")
    refused = neuronkit("export", "m.json", "--integer", "-o", "m.h", fails=True)
    assert "--rows" in refused.err
    assert (
        "--integer" in neuronkit("export", "m.json", "-om.h", "--rows=patients.csv", fails=True).err
    )
    assert not (tmp_path / "m.h").exists()

    said = neuronkit("export", "m.json", "--integer", "--rows", "patients.csv", "-o", "m.h").err
    network, source = load("m.json"), (tmp_path / "m.h").read_text("utf-8")
    assert source == network.export("c", integer=True, rows=patients)
    assert source == network.export("c", integer=True, rows="patients.csv")
    job = {"model": (source, c_rows(network, source, records(patients)))}
    labels = [network.readout.labels[row[0]] for row in run_c(program, tmp_path, job)["model"]]
    assert f"on {(labels == network.predict(patients)).sum()} of 400 rows" in said
    assert said.startswith(neuronkit("export", "m.json", "--to=verilog", "--rows=patients.csv").err)


def test_a_number_comes_out_at_the_stated_scale(program, tmp_path):
    network, frame = CASES["relu_number"]
    source, rows = network.export("c", integer=True, rows=frame), frame.dropna()[:50]
    found = run_c(program, tmp_path, {"model": (source, c_rows(network, source, records(rows)))})
    wanted = network.predict(rows)
    predictions = [row[0] for row in unscaled(found["model"], c_fields(source).values())]
    assert predictions == pytest.approx(wanted, abs=0.02 * wanted.std())


def skewed(outlier):
    layer = Layer(["y"], [0], [[np.pi]], [np.pi / 2], tolerance=0)
    network = Network(Inputs.numbers(1), (layer,), Label("y", ("low", "high")), "perceptron")
    return network, np.append(np.linspace(0, 1, 999), outlier)[:, None]


def test_takes_16_bits_where_8_are_poor():
    network, rows = skewed(60)
    assert for_chip(network, rows).integers.bits == 16
    with pytest.raises(NeuronkitError, match=r"8 bits.*too poor\. Try bits=16"):
        network.export("verilog", rows=rows, bits=8)


def test_refuses_what_16_bits_cannot_hold():
    network, rows = skewed(1e7)
    with pytest.raises(NeuronkitError, match=r"16 bits.*too poor\. A few extreme values"):
        network.export("c", integer=True, rows=rows)


def test_refuses_to_lose_a_rare_label():
    network, _ = skewed(0)
    rows = np.concatenate([np.linspace(-300, 0, 1995), np.full(5, 0.50001)])[:, None]
    with pytest.raises(NeuronkitError, match=r'1,995 of 2,000.*0 of the 5 that it calls "high"'):
        network.export("c", integer=True, rows=rows, bits=8)


def test_refuses_a_code_beyond_32_bits():
    inputs = Inputs([NumberColumn("a", special=(9999999999.0,))], [Number("a", 1.0)])
    network = layered(inputs, [1], ["tanh"], Quantity("y"))
    with pytest.raises(NeuronkitError, match='codes of "a" need more'):
        network.export("c", integer=True, rows={"a": np.arange(300)})


def test_few_rows_get_16_bits_and_a_caution():
    report = for_chip(AT_ONCE["small_softmax"], [[0, 0], [0, 1], [1, 0], [1, 1]]).report
    assert re.fullmatch(
        r"Quantised to 16 bits.*4 of 4 rows.*say little about other cases\.", report
    )


@pytest.mark.parametrize(
    ("network", "options", "message"),
    [
        (MCPNeuron([np.pi, 1], 1, veto=["x3"]), {"rows": [[1, 1, 0]]}, "Nor can it be quantised"),
        (AT_ONCE["soft_neuron"], {}, "activation sigmoid. To quantise it"),
        (AT_ONCE["soft_neuron"], {"rows": [[np.nan, 1]]}, "no row that the model can answer"),
        (AT_ONCE["soft_neuron"], {"rows": np.empty((0, 2))}, "no row that the model can answer"),
        (AT_ONCE["soft_neuron"], {"rows": [[1, 1]], "bits": 4}, "must be 8 or 16"),
        (AT_ONCE["soft_neuron"], {"rows": {"x1": [1]}}, "x2"),
    ],
)
def test_says_why_it_cannot(network, options, message):
    with pytest.raises(NeuronkitError, match=message):
        network.export("c", integer=True, **options)
