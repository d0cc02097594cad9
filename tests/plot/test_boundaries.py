import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from plot.looking import marked, places_in, shades, words
from scipy.sparse import csr_array

from neuronkit import MCPNeuron, NeuronkitError, card, circuits, gates, nets_in_time, plot
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.network import Network
from neuronkit.core.readout import Label, Quantity

BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]
CARD = card(
    {"age": {">= 75": 2, "65 to 74": 1}, "ward": {"north": 1, "south": 0}, "bmi": {"> 30": 1}},
    threshold=2,
)


def random_mlp(readout, n_outputs, activation, n_inputs=2):
    random = np.random.default_rng(3)
    hidden = Layer(
        "abcdefghij",
        range(n_inputs),
        random.normal(0, 3, (10, n_inputs)),
        random.normal(size=10),
        "tanh",
    )
    sources, weights = range(n_inputs, n_inputs + 10), random.normal(size=(n_outputs, 10))
    last = Layer(
        [f"u{at}" for at in range(n_outputs)], sources, weights, np.zeros(n_outputs), activation
    )
    return Network(Inputs.numbers(n_inputs), (hidden, last), readout, "mlp")


def assert_shaded_as(ax, answer, n_classes=2):
    places = places_in(ax)
    painted = shades(ax, places, n_classes)
    assert (painted >= 0).mean() > 0.8
    assert len(set(painted) - {-1}) > 1
    np.testing.assert_array_equal(painted[painted >= 0], np.asarray(answer(places))[painted >= 0])


@pytest.mark.parametrize(
    "network",
    [
        gates.AND(),
        gates.NOR(),
        MCPNeuron([0, 1], 2),
        MCPNeuron([-1, 0], -0.5),
        MCPNeuron([1, 1], 143),
        circuits.xor(),
        random_mlp(Label("y", (0, 1)), 1, "sigmoid"),
    ],
    ids=repr,
)
def test_the_firing_side_is_shaded(network):
    assert_shaded_as(plot.boundary(network), network.predict)


def test_each_of_many_classes_has_its_own_region():
    network = random_mlp(Label("y", tuple(range(5))), 5, "softmax")
    assert_shaded_as(plot.boundary(network), network.predict, 5)


def test_known_lines():
    (weather,) = marked(plot.boundary(MCPNeuron({"temperature": 0, "humidity": 1}, 2)), "boundary")
    assert weather.get_ydata() == pytest.approx([2, 2])
    (diagonal,) = marked(plot.boundary(MCPNeuron([1, 1], 1)), "boundary")
    assert diagonal.get_xydata().sum(axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize(("threshold", "shade"), [(0, 1), (1, 0)])
def test_a_neuron_with_no_weights_is_one_colour(threshold, shade):
    ax = plot.boundary(MCPNeuron([0, 0], threshold))
    assert set(shades(ax, places_in(ax))) - {-1} == {shade}


def test_a_gate_shows_its_truth_table_in_two_shapes():
    quiet, firing = gates.AND().plot().findobj(PathCollection)[:2]
    assert quiet.get_offsets().tolist() == BITS[:3]
    assert firing.get_offsets().tolist() == BITS[3:]
    assert len(quiet.get_paths()[0]) != len(firing.get_paths()[0])


def test_wrong_rows_are_ringed():
    ax = plot.boundary(gates.OR(), BITS, [0, 1, 1, 0])
    assert marked(ax, "wrong")[0].get_offsets().tolist() == [[1, 1]]
    assert "wrong (1 of 4)" in words(ax)
    assert not marked(plot.boundary(gates.OR(), BITS, [False, True, True, True]), "wrong")


def test_a_slice_is_drawn_where_it_says():
    bouncer = MCPNeuron({"guests": 1, "vips": 2, "police": -2}, threshold=3)
    ax = plot.boundary(bouncer, columns=["VIPs", 0], at={"police": 1})
    assert any("Slice at police = 1." in text for text in words(ax))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("vips", "guests")
    assert_shaded_as(ax, lambda places: 2 * places[:, 0] + places[:, 1] - 2 >= 3)


def test_the_default_slice_has_the_columns_that_matter_and_the_others_medians():
    X = np.random.default_rng(0).normal(size=(41, 3)) * [1, 1000, 0.001] + [0, 0, 5]
    ax = plot.boundary(MCPNeuron([1, 0.001, 10], 50), X)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x1", "x2")
    (note,) = [text for text in words(ax) if "Slice" in text]
    stated = note.split("x3 = ")[1].split(". ")[0]
    assert float(stated) == pytest.approx(np.median(X[:, 2]), abs=1e-5)


def test_a_card_over_a_number_and_a_category():
    ax = plot.boundary(CARD, columns=["age", "ward"], at={"bmi": None})
    wards = [label.get_text() for label in ax.get_yticklabels()]
    assert any("bmi = blank" in text for text in words(ax))
    north = wards.index("north")
    assert_shaded_as(ax, lambda at: at[:, 0] >= np.where(at[:, 1].round() == north, 65, 75))


def test_rows_are_judged_on_all_their_columns_and_blanks_are_counted():
    table = pd.DataFrame(
        {
            "age": [70, 70, None, 50],
            "ward": ["south", "south", "north", "north"],
            "bmi": [35, 20, 20, 20],
            CARD.answer_name: ["yes", "yes", "no", None],
        }
    )
    ax = plot.boundary(CARD, table, columns=["age", "ward"])
    assert "wrong (1 of 2)" in words(ax)
    assert any("Not drawn: 1 row" in text for text in words(ax))


def test_a_large_table_is_sampled_and_says_so():
    ax = plot.boundary(gates.AND(), np.random.default_rng(0).random((50_000, 2)) * 2)
    assert any("1,000 of 50,000 rows" in text for text in words(ax))


def test_a_veto_has_a_strip_of_its_own():
    ax = plot.boundary(MCPNeuron({"hungry": 1}, 0.5, veto=["asleep"]))
    assert_shaded_as(ax, lambda places: (places[:, 0] >= 0.5) & (places[:, 1] < 0.5))


def test_one_input_and_a_chosen_output():
    assert_shaded_as(plot.boundary(gates.NOT()), lambda places: places[:, 0] <= 0)
    adder = circuits.half_adder()
    for place, name in enumerate(adder.output_names):
        ax = plot.boundary(adder, output=name)
        assert_shaded_as(ax, lambda places, place=place: adder.activate(places)[:, place])


def test_a_quantity_is_a_curve_or_a_map():
    network = random_mlp(Quantity("price"), 1, "identity", n_inputs=1)
    across, up = plot.boundary(network).lines[0].get_data()
    assert up == pytest.approx(network.predict(across[:, None]))
    network = random_mlp(Quantity("price"), 1, "identity")
    (image,) = plot.boundary(network, BITS, [1, 2, 3, 4]).images
    left, right, bottom, _ = image.get_extent()
    corners = network.predict([[left, bottom], [right, bottom]])
    assert np.asarray(image.get_array())[0, [0, -1]] == pytest.approx(corners, abs=1e-4)


def test_it_draws_on_the_axes_it_is_given():
    ax = Figure().add_subplot()
    assert plot.boundary(gates.AND(), ax=ax) is ax


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": BITS, "y": [0, 1]}, "4 rows, but y has 2"),
        ({"X": BITS, "y": [0, 1, 2, 1]}, '"2" is not one of'),
        ({"X": BITS, "y": "label"}, "A matrix has no column"),
        ({"X": [[1, 2, 3]]}, "takes 2 inputs"),
        ({"X": np.empty((0, 2))}, "no rows"),
        ({"X": csr_array((2, 10**8))}, "limited to"),
        ({"columns": ["x1", "x1"]}, "two different"),
        ({"columns": ["x1", "x7"]}, "x7"),
        ({"columns": ["x1", "x2"], "at": {"x2": 1}}, "is an axis"),
        ({"at": {"x2": "tall"}}, "tall"),
        ({"at": {"x2": None}}, "blank"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(NeuronkitError, match=message):
        plot.boundary(gates.AND(), **arguments)


@pytest.mark.parametrize("name", nets_in_time.EXAMPLES)
def test_a_net_in_time_has_no_boundary(name):
    with pytest.raises(NeuronkitError, match="Use simulate"):
        plot.boundary(nets_in_time.EXAMPLES[name]())
