import random
from itertools import product

import pytest

from neuronkit import NeuronkitError, circuits


def bits(number, width):
    return [int(bit) for bit in f"{number:0{width}b}"]


def pairs(width):
    """All pairs if they are few; else random ones, long carries and neighbours at every bit."""
    if width <= 4:
        return list(product(range(2**width), repeat=2))
    rng, top = random.Random(width), 2**width - 1
    starts = [rng.getrandbits(width) for _ in range(width)]
    return [
        *((top, other) for other in (0, 1, top - 1, top)),
        *((start, rng.getrandbits(width)) for start in starts),
        *((start, start ^ 1 << place) for place, start in enumerate(starts)),
        *((2**place, 2**place - 1) for place in range(width)),
        *((2**place - 1, 2**place) for place in range(width)),
    ]


def test_the_small_circuits_take_two_neurons():
    nets = xor, half, full = circuits.xor(), circuits.half_adder(), circuits.full_adder()
    assert [net.n_neurons for net in nets] == [2, 2, 2]
    for a, b, carry in product((0, 1), repeat=3):
        assert xor.activate([a, b]) == a ^ b
        assert list(half.activate([a, b])) == [a ^ b, a & b]
        assert list(full.activate([a, b, carry])) == bits(a + b + carry, 2)[::-1]


@pytest.mark.parametrize("width", [1, 2, 4, 16, 17, 64, 200])
def test_adders_and_comparators_are_exact(width):
    cases = pairs(width)
    rows = [bits(a, width) + bits(b, width) for a, b in cases]
    assert circuits.adder(width).activate(rows).tolist() == [
        bits(a + b, width + 1) for a, b in cases
    ]
    assert circuits.comparator(width).activate(rows).tolist() == [a > b for a, b in cases]


@pytest.mark.parametrize("width", [1, 2, 3, 7, 8, 64, 200])
def test_parity_at_every_count(width):
    rng, counts = random.Random(0), range(width + 1)
    rows = [rng.sample([1] * count + [0] * (width - count), width) for count in counts]
    assert circuits.parity(width).activate(rows).tolist() == [count % 2 for count in counts]
    assert circuits.parity(width).n_neurons == width.bit_length()


@pytest.mark.parametrize("make", [circuits.parity, circuits.adder, circuits.comparator])
@pytest.mark.parametrize("width", [0, 2.5, "3", 10**9])
def test_a_width_must_be_a_count(make, width):
    with pytest.raises(NeuronkitError, match="from 1 to 100,000"):
        make(width)
