import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

from neuronkit.explain.geometry import Box, boundary, grid_points, sliced

BOX = Box(-1, 3, 0, 4)
WHOLE = st.integers(-4, 4)


@pytest.mark.parametrize(
    ("weights", "threshold", "ends"),
    [
        ([1, 1], 1, [[-1, 2], [1, 0]]),
        ([0, 1], 2, [[-1, 2], [3, 2]]),
        ([-2, 0], -1, [[0.5, 0], [0.5, 4]]),
        ([1, -1], -1, [[-1, 0], [3, 4]]),
        ([1, 0], 3, [[3, 0], [3, 4]]),
        ([1, 1], 7, []),
        ([0, 0], 0, []),
    ],
)
def test_the_line_ends_on_the_box(weights, threshold, ends):
    assert sorted(boundary(weights, threshold, BOX).line.tolist()) == ends


@given(WHOLE, WHOLE, st.integers(-12, 12))
def test_the_polygon_holds_just_the_points_that_fire(across, up, threshold):
    points = np.random.default_rng(0).uniform([-1, 0], [3, 4], (300, 2))
    firing = boundary([across, up], threshold, BOX).firing
    inside = Path(firing).contains_points(points) if len(firing) else np.zeros(300, bool)
    assert (inside == (points @ [across, up] >= threshold)).all()


def test_a_slice_agrees_with_the_whole_neuron():
    weights, axes, held = np.array([1.0, 2, -2, 5]), (3, 1), [2, 9, 1, 9]
    pair, threshold = sliced(weights, 3, axes, held)
    whole = [weights @ [2, up, 1, across] - 3 for across, up in grid_points(BOX, 5)]
    assert grid_points(BOX, 5) @ pair - threshold == pytest.approx(whole)


def test_the_grid_starts_at_the_bottom_left():
    assert grid_points(BOX, 2).tolist() == [[0, 1], [2, 1], [0, 3], [2, 3]]


def test_a_box_has_room_around_points_that_do_not_vary():
    assert Box.around([[0, 5], [10, 5]], margin=0.1) == (-1, 11, 4, 6)
