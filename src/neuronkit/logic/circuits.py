"""Ready-made networks of threshold neurons, exact at any width.

Numbers go in and come out with the most significant bit first, as they are written.
"""

from numbers import Integral

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import numbered
from neuronkit.core.network import Network
from neuronkit.core.wiring import Neuron, wire

__all__ = ["adder", "comparator", "full_adder", "half_adder", "parity", "xor"]

MAX_WIDTH = 100_000
# A comparing neuron reads this many bits of each number, so its sums are exact in 32-bit integers.
_BLOCK = 16


def xor() -> Network:
    """Fire when exactly one of `a` and `b` does.

    Returns
    -------
    Network
        Two neurons.

    Examples
    --------
    >>> xor().activate([[0, 1], [1, 1]]).tolist()
    [1, 0]
    """
    return wire(["a", "b"], _column(["a", "b"], "xor", "both"), kind="logic")


def half_adder() -> Network:
    """Add the bits `a` and `b`.

    Returns
    -------
    Network
        Two neurons, for the outputs `sum` and `carry`.

    Examples
    --------
    >>> half_adder().activate([1, 1]).tolist()
    [0, 1]
    """
    return wire(["a", "b"], _column(["a", "b"], "sum", "carry"), ["sum", "carry"], kind="logic")


def full_adder() -> Network:
    """Add the bits `a`, `b` and `carry_in`.

    Returns
    -------
    Network
        Two neurons, for the outputs `sum` and `carry`.

    Examples
    --------
    >>> full_adder().activate([1, 1, 1]).tolist()
    [1, 1]
    """
    inputs = ["a", "b", "carry_in"]
    return wire(inputs, _column(inputs, "sum", "carry"), ["sum", "carry"], kind="logic")


def parity(n: int) -> Network:
    """Fire when an odd number of inputs do.

    The neurons give the count's binary digits from the highest down (Kautz, 1961).

    Parameters
    ----------
    n : int
        The number of inputs, from 1 to 100,000.

    Returns
    -------
    Network
        One neuron for each binary digit of `n`.

    Examples
    --------
    >>> parity(3).activate([1, 1, 1])
    1
    """
    inputs = numbered(checked_width(n))
    remainder = dict.fromkeys(inputs, 1)
    neurons = []
    for place in reversed(range(len(inputs).bit_length())):
        neurons.append(Neuron(f"count{place}" if place else "parity", dict(remainder), 2**place))
        remainder[neurons[-1].name] = -(2**place)
    return wire(inputs, neurons, kind="logic")


def adder(n: int) -> Network:
    """Add two numbers with a ripple carry. The inputs are the bits of a, then those of b.

    Parameters
    ----------
    n : int
        The bits in each number, from 1 to 100,000.

    Returns
    -------
    Network
        2n neurons, for the n + 1 bits of a + b.

    Examples
    --------
    >>> adder(2).activate([1, 1, 0, 1]).tolist()  # 3 + 1
    [1, 0, 0]
    """
    inputs, neurons = _two_numbers(n), []
    for place in range(n):
        bits = [f"a{place}", f"b{place}", *([f"carry{place}"] if place else [])]
        carry = f"sum{n}" if place == n - 1 else f"carry{place + 1}"
        neurons += _column(bits, f"sum{place}", carry)
    return wire(inputs, neurons, [f"sum{place}" for place in range(n, -1, -1)], kind="logic")


def comparator(n: int) -> Network:
    """Fire when a > b. The inputs are the bits of a, then those of b.

    Parameters
    ----------
    n : int
        The bits in each number, from 1 to 100,000.

    Returns
    -------
    Network
        One neuron per 16 bits. It weighs its own bits, and the lower ones break a tie.

    Examples
    --------
    >>> comparator(2).activate([1, 0, 0, 1])  # 2 > 1
    1
    """
    inputs = _two_numbers(n)
    neurons: list[Neuron] = []
    for start in range(0, n, _BLOCK):
        end = min(start + _BLOCK, n)
        weights = {lower.name: 1 for lower in neurons[-1:]}
        for place in range(start, end):
            weights |= {f"a{place}": 2 ** (place - start), f"b{place}": -(2 ** (place - start))}
        neurons.append(Neuron("greater" if end == n else f"greater{end}", weights, 1))
    return wire(inputs, neurons, kind="logic")


def checked_width(n: int, most: int = MAX_WIDTH) -> int:
    if not isinstance(n, Integral) or not 1 <= n <= most:
        raise NeuronkitError(f"The size must be a whole number from 1 to {most:,}, not {n!r}.")
    return int(n)


def _two_numbers(n: int) -> list[str]:
    return [f"{number}{place}" for number in "ab" for place in reversed(range(checked_width(n)))]


def _column(bits: list[str], total: str, carry: str) -> list[Neuron]:
    """One column of an addition: two or more bits carry, and the sum is what is left."""
    ones = dict.fromkeys(bits, 1)
    return [Neuron(carry, ones, 2), Neuron(total, {**ones, carry: -2}, 1)]
