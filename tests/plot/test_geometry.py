"""The cube, weight space and the margin, each against a brute-force reading of the same rows."""

import itertools
import re

import numpy as np
import pytest
from matplotlib.path import Path
from plot.looking import marked, places_in, shades, words
from scipy.optimize import minimize

import neuronkit as kit
from neuronkit import gates, plot

BITS, AND = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 0, 0, 1]


def separable_rows(width, seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(60, width))
    sums = rows @ random.uniform(0.5, 1, width) + 0.1
    kept = abs(sums) > 0.05
    return rows[kept], (sums[kept] > 0).astype(int)


@pytest.mark.parametrize(
    "network",
    [gates.AND(), kit.circuits.xor(), kit.MCPNeuron([1, -1], 0.5, bipolar=True, strict=True)],
)
@pytest.mark.parametrize("later", [False, True])
def test_a_wider_boundary_stays_true(network, later):
    limits = {"xlim": (-4, 6), "ylim": (-5, 5)}
    ax = plot.boundary(network, **{} if later else limits)
    if later:
        ax.set(**limits)
    assert ax.axis() == (-4, 6, -5, 5)
    places = places_in(ax)
    painted = shades(ax, places)
    assert (painted >= 0).mean() > 0.8
    assert np.array_equal(painted[painted >= 0], (network.activate(places) > 0)[painted >= 0])


def test_a_map_of_numbers_follows_its_axes():
    ax = plot.boundary(kit.MCPNeuron([1, 2], 0, activation="identity"))
    ax.axis((-10, 10, 0, 5))
    assert ax.images[0].get_clim() == pytest.approx((-10, 20), abs=0.01)


@pytest.mark.parametrize("limits", [(1, 1), (0, np.inf), 3, ("a", "b")])
def test_a_range_must_rise(limits):
    with pytest.raises(kit.NeuronkitError, match="xlim is"):
        plot.boundary(gates.AND(), xlim=limits)


@pytest.mark.parametrize(
    ("gate", "n_sides"),
    [(gates.AND(3), 3), (gates.majority(3), 6), (kit.MCPNeuron([0, 0, -1], 0, bipolar=True), 4)],
)
def test_the_cube_marks_the_firing_corners(gate, n_sides):
    ax = plot.boundary(gate)
    firing = ax.collections[0].get_offsets().tolist()
    corners = {text.get_text(): list(text.xy) in firing for text in ax.texts if hasattr(text, "xy")}
    expected = {str(row).replace("-", "−"): output == 1 for row, output in gate.truth_table()}
    assert corners == expected
    assert len(marked(ax, "plane")[0].get_xy()) == n_sides + 1


@pytest.mark.parametrize("gate", [gates.AND(5), gates.NAND(4), gates.majority(7)])
def test_a_wide_gate_is_sliced_where_its_boundary_is(gate):
    points = [one for one in plot.boundary(gate).collections if one.get_zorder() == 3]
    assert len(points) == 2


def test_the_shaded_weights_are_those_that_get_every_row_right():
    rows, answers = separable_rows(2, 0)
    model = kit.Perceptron.textbook().fit(rows[:8], answers[:8])
    ax = plot.weight_path(model)
    weights = places_in(ax, 5000)
    right = ((weights @ rows[:8].T + model.bias_ >= 0) == answers[:8]).all(axis=1)
    assert right.any()
    assert np.array_equal(Path(marked(ax, "solutions")[0].get_xy()).contains_points(weights), right)
    assert marked(ax, "end")[0].get_offsets()[0].tolist() == pytest.approx(model.weights_)


@pytest.mark.parametrize(("width", "seed"), list(itertools.product([1, 2, 5], range(2))))
def test_the_bound_is_the_tightest_and_the_perceptron_keeps_to_it(width, seed):
    rows, answers = separable_rows(width, seed)
    title = plot.margin(kit.separable(rows, answers), rows, answers).get_title()
    bound = int(re.sub(r"\D", "", title))
    signed = np.c_[rows, np.ones(len(rows))] * (2 * answers[:, None] - 1)
    every_row = {"type": "ineq", "fun": lambda v: signed @ v - 1}
    shortest = minimize(lambda v: v @ v, np.zeros(width + 1), constraints=every_row).fun
    assert bound == pytest.approx(shortest * (signed**2).sum(axis=1).max(), rel=1e-3, abs=1)
    model = kit.Perceptron.textbook(epochs=bound + 1, start="zeros").fit(rows, answers)
    assert model.converged_
    assert sum(model.history_) <= bound


def test_figures_say_what_they_need():
    xor = [0, 1, 1, 0]
    for draw, message in [
        (lambda: plot.margin(kit.separable(BITS, xor), BITS, xor), "Draw the proof"),
        (lambda: plot.margin(gates.AND(), BITS, xor), "No margin was found"),
        (lambda: plot.margin(gates.AND()), "needs rows"),
        (lambda: plot.cube(gates.AND()), "three numbers"),
        (lambda: plot.weight_path(kit.Perceptron().fit(BITS, AND)), "textbook"),
    ]:
        with pytest.raises(kit.NeuronkitError, match=message):
            draw()
    assert "Fires where x1 + x2 > 1." in words(plot.draw(kit.MCPNeuron([1, 1], 1, strict=True)))
