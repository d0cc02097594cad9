import re
import runpy
from fractions import Fraction
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.collections import PathCollection
from matplotlib.patches import Circle
from PIL import Image
from plot.looking import marked, words

import neuronkit as nk
from neuronkit import NeuronkitError, circuits, gates, nets_in_time, plot
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.readout import Bits, Label
from neuronkit.explain.geometry import lay_out
from neuronkit.logic.nets_in_time import EXAMPLES
from neuronkit.plot.style import look_of
from neuronkit.workflow.samples import find_sample

BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]
AWKWARD = ["$x$", "<script>alert(1)</script>", "_hidden", r"$\frac{$", r"a\$b$", "年齢"]


def svg_words(ax, tmp_path):
    plot.save(ax, tmp_path / "figure.svg")
    root = ElementTree.parse(tmp_path / "figure.svg").getroot()
    assert not root.findall(".//{*}script")
    return ["".join(text.itertext()) for text in root.findall(".//{*}text")]


def test_a_diagram_shows_weights_threshold_and_veto():
    neuron = nk.MCPNeuron({"guests": 1, "vips": 2.125, "police": -2}, 3, veto=["fire"])
    ax = neuron.plot()
    assert {"guests", "vips", "police", "fire", "1", "2.125", "−2", "≥ 3"} <= set(words(ax))
    lines = {
        kind: len(marked(ax, kind)[0].get_segments()) for kind in ("excites", "inhibits", "vetoes")
    }
    assert lines == {"excites": 2, "inhibits": 1, "vetoes": 1}


@pytest.mark.parametrize(
    "network",
    [circuits.adder(30), circuits.comparator(4), *(make() for make in EXAMPLES.values())],
    ids=repr,
)
def test_a_diagram_has_every_neuron_and_link_with_none_on_top_of_another(network):
    ax = plot.diagram(network)
    circles = [(np.array(circle.center), circle.radius) for circle in ax.findobj(Circle)]
    assert len(circles) == network.layer_starts[-1]
    assert all(np.hypot(*(a - b)) > r + s for (a, r), (b, s) in combinations(circles, 2))
    lines = [one for kind in ("excites", "inhibits", "vetoes") for one in marked(ax, kind)]
    links = sum(layer.connected.sum() for layer in network.layers)
    assert sum(len(one.get_segments()) for one in lines) == links


def test_delays_are_labelled():
    assert "2, t−3" in words(nets_in_time.delay(3).plot())


def test_a_wide_mlp_shows_a_dozen_of_each_layer_and_counts_the_rest():
    random = np.random.default_rng(0)
    weights = random.normal(size=(100, 784))
    weights[:, 500] *= 9
    layers = (
        Layer([f"h{at}" for at in range(100)], range(784), weights, np.zeros(100), "relu"),
        Layer(
            "0123456789", range(784, 884), random.normal(size=(10, 100)), np.zeros(10), "softmax"
        ),
    )
    ax = nk.Network(Inputs.numbers(784), layers, Label("digit", tuple(range(10))), "mlp").plot()
    assert {"784 inputs (12 shown)", "100 relu units (12 shown)", "x501"} <= set(words(ax))
    assert len(ax.findobj(Circle)) == 34


def test_a_network_with_no_neuron_is_a_wire():
    network = nk.Network(Inputs.numbers(["a", "b"]), (), Bits(("y",), (1,)), "logic")
    assert {"a", "b", "y"} <= set(words(network.plot()))
    assert list(lay_out(network).rows[-1]) == [1]


def test_a_card_shows_its_lines_rule_and_risks():
    card = nk.card({"age": {">= 75": 2, "< 40": -1}}, threshold=2, target="stroke")
    shown = words(card.with_risks([-1, 0, 2], [0.001, 0.2, 0.64]).plot())
    assert shown[shown.index("75 or more") - 1] == "2"
    assert shown[shown.index("under 40") - 1] == "-1"
    assert {"0.10%", "20%", "64%"} <= set(shown)
    assert any("if the total is 2 or more" in text for text in shown)


def test_names_stay_text(tmp_path):
    neuron = nk.MCPNeuron(dict.fromkeys(AWKWARD, 1), 2)
    assert set(AWKWARD) <= set(svg_words(neuron.plot(), tmp_path))
    assert set(AWKWARD) <= set(svg_words(plot.raster(neuron, [[1] * 6]), tmp_path))
    card = nk.card({name: {"> 1": 1} for name in AWKWARD}, threshold=2)
    assert set(AWKWARD) <= set(svg_words(card.plot(), tmp_path))
    layer = Layer(AWKWARD, [0, 1], np.ones((6, 2)), np.zeros(6))
    classes = nk.Network(Inputs.numbers(["$a$", "_b"]), (layer,), Label("$y$", tuple(AWKWARD)))
    ax = plot.boundary(classes, np.arange(12).reshape(6, 2), AWKWARD)
    assert {*AWKWARD, "$a$", "_b", "Network for $y$"} <= set(svg_words(ax, tmp_path))


def test_a_hundred_classes_all_look_different():
    assert len({look_of(place) for place in range(100)}) == 100
    assert [look_of(place).colour for place in (0, 1)] == ["#E69F00", "#0072B2"]


def test_history_of_a_perceptron_and_an_mlp():
    perceptron = nk.Perceptron.textbook().fit(BITS, [0, 0, 0, 1])
    assert plot.history(perceptron).lines[0].get_ydata().tolist() == perceptron.history_
    mlp = nk.MLPClassifier(hidden_layer_sizes=(4,)).fit(BITS, [0, 1, 1, 0])
    assert plot.history(mlp).lines[0].get_ydata().tolist() == [one.loss for one in mlp.history_]
    with pytest.raises(NeuronkitError, match="Pass the estimator"):
        plot.history(mlp.network_)


def test_the_theatres_error_against_threshold(tmp_path):
    path = tmp_path / "theatres.csv"
    path.write_text(find_sample("theatres").text())
    result = nk.fit_table(path, "preferred", model="mp-neuron", weights=[1, 1, 0, 1])
    for ax in (plot.thresholds(result), plot.thresholds(result.network, path)):
        assert ax.lines[0].get_xdata().tolist() == [0, 1, 2, 3, 4]
        assert ax.lines[0].get_ydata() == pytest.approx([1 / 2, 1 / 3, 0, 1 / 3, 1 / 2])
        assert "threshold 2: 0.0% wrong" in words(ax)


def test_error_against_threshold_agrees_with_trying_each():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 4, (60, 3)), random.integers(0, 2, 60)
    ax = plot.thresholds(nk.MCPNeuron([0.7, 0.1, -0.2], 0.8), X, y)
    for threshold, error in ax.lines[0].get_xydata():
        assert error == pytest.approx(
            (nk.MCPNeuron([0.7, 0.1, -0.2], threshold).activate(X) != y).mean()
        )


def test_activation_curves():
    step, sigmoid = (line.get_xydata() for line in plot.activations(["step", "Sigmoid"]).lines)
    assert set(step[~np.isnan(step[:, 0]), 1]) == {0, 1}
    assert step[step[:, 0] == 0, 1] == 1
    np.testing.assert_allclose(sigmoid[:, 1], 1 / (1 + np.exp(-sigmoid[:, 0])))
    assert "tanh" in words(plot.activations(nk.MCPNeuron([1], 0, activation="tanh")))


def test_a_raster_has_a_spike_at_each_firing_tick():
    network, ticks = nets_in_time.heat_illusion(), [[0, 1], [0, 0], [0, 0], [0, 0], [1, 0], [0, 0]]
    ax = network.plot(ticks)
    spikes = marked(ax, f"signal {network.signal_names.index('heat')}")[0].get_segments()
    assert [spike[0, 0] for spike in spikes] == [3, 5]
    row = round(spikes[0][:, 1].mean())
    assert ax.get_yticklabels()[row].get_text() == "heat"


@pytest.mark.parametrize("expression", ["a ^ b", "a ^ b ^ c", "(a & b) | (c & d)"])
def test_a_proof_shows_weights_that_average_to_the_star(expression):
    ax = plot.proof(nk.minimal_neuron(expression))
    star = ax.findobj(PathCollection)[2].get_offsets()[0]
    labels = [(Fraction(text.get_text()), text.xy) for text in ax.texts if hasattr(text, "xy")]
    assert sum(share for share, _ in labels) == 2
    assert sum(float(share) * np.array(place) for share, place in labels) / 2 == pytest.approx(
        star.data
    )


def test_proofs_in_one_input_and_of_equal_rows():
    assert "1/2" in words(plot.proof(nk.separable([[0], [1], [2]], [0, 1, 0])))
    assert "1" in words(plot.proof(nk.separable([[3, 4], [3, 4]], [0, 1])))
    with pytest.raises(NeuronkitError, match="no proof"):
        plot.proof(nk.minimal_neuron("a & b"))


def test_the_gif_has_a_frame_for_each_correction(tmp_path):
    model = nk.Perceptron.textbook(start="zeros").fit(BITS, ["no", "yes", "yes", "yes"])
    with Image.open(plot.learning_gif(model, tmp_path / "or.gif")) as gif:
        assert gif.n_frames == 1 + sum(model.history_) + 1
    assert not pyplot.get_fignums()
    with pytest.raises(NeuronkitError, match="textbook"):
        plot.learning_gif(nk.Perceptron().fit(BITS, [0, 1, 1, 1]), tmp_path / "or.gif")


def test_what_cannot_be_drawn_says_why():
    for model, message in ((nk.Perceptron(), "Call fit first"), ("and.json", "Pass a Network")):
        with pytest.raises(NeuronkitError, match=message):
            plot.diagram(model)
    with pytest.raises(NeuronkitError, match="not a card"):
        plot.card(gates.AND())
    with pytest.raises(NeuronkitError, match="takes no rows"):
        gates.AND().plot(BITS, figure="diagram")


def test_the_script_draws_the_images_that_the_docs_show(tmp_path):
    docs = Path(__file__).parents[2] / "docs"
    runpy.run_path(str(docs / "draw_figures.py"))["draw_all"](tmp_path)
    pages = "".join((docs / page).read_text("utf-8") for page in ("tutorial.md", "plots.md"))
    assert {path.name for path in tmp_path.iterdir()} == set(re.findall(r"images/([\w.]+)", pages))


def test_show_writes_each_kind_of_file(neuronkit, tmp_path):
    gates.AND().save("and.json")
    for name, start in (("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")):
        assert "Neuron with 2 inputs" in neuronkit("show", "and.json", "--plot", name).out
        assert (tmp_path / name).read_bytes().startswith(start)


def test_show_draws_a_tables_rows_in_the_figure_asked_for(neuronkit, tmp_path):
    gates.AND(3).save("and.json")
    (tmp_path / "rows.csv").write_text("x1;x2;x3;truth\n1;1;1;0\n0;1;1;0\n")
    drawing = ("show", "and.json", "rows.csv", "--plot", "a.svg")
    neuronkit(*drawing, "--target", "truth", "--axis", "x3", "--axis", "x1", "--at", "x2=7")
    assert "wrong (1 of 2)" in (tmp_path / "a.svg").read_text("utf-8")
    assert "x2 = 7" in (tmp_path / "a.svg").read_text("utf-8")
    neuronkit(*drawing, "--figure", "raster")
    assert ">tick<" in (tmp_path / "a.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plot", "a.jpeg"], ".png, .svg or .pdf"),
        (["--plot", "and.json"], "is an input"),
        (["--figure", "diagram"], "--plot"),
        (["--plot", "a.png", "--figure", "diagramm"], 'Did you mean "diagram"'),
        (["--plot", "a.png", "--figure", "thresholds"], "true answers"),
        (["--plot", "a.png", "--figure", "diagram", "--at", "x1=1"], "not an option"),
    ],
)
def test_show_refuses_and_writes_nothing(neuronkit, tmp_path, arguments, message):
    gates.AND().save("and.json")
    assert message in neuronkit("show", "and.json", *arguments, fails=True).err
    assert [path.name for path in tmp_path.iterdir()] == ["and.json"]
