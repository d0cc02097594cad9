"""Logic gates of any width, each of them one McCulloch–Pitts neuron."""

from numbers import Integral

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.wiring import MCPNeuron


def AND(width: int = 2) -> MCPNeuron:
    """Fires when all of its `width` inputs do.

    Parameters
    ----------
    width : int
        The number of inputs.

    Examples
    --------
    >>> AND(3).activate([1, 1, 0])
    0
    """
    return _gate(width, 1, width)


def OR(width: int = 2) -> MCPNeuron:
    """Fires when any of its `width` inputs does.

    Parameters
    ----------
    width : int
        The number of inputs.

    Examples
    --------
    >>> OR().activate([0, 1])
    1
    """
    return _gate(width, 1, 1)


def NOT() -> MCPNeuron:
    """Fires when its input does not.

    Examples
    --------
    >>> NOT().activate([1])
    0
    """
    return _gate(1, -1, 0)


def NAND(width: int = 2) -> MCPNeuron:
    """Fires when not all of its `width` inputs do.

    Parameters
    ----------
    width : int
        The number of inputs.

    Examples
    --------
    >>> NAND(3).activate([1, 1, 0])
    1
    """
    return _gate(width, -1, 1 - width)


def NOR(width: int = 2) -> MCPNeuron:
    """Fires when none of its `width` inputs does.

    Parameters
    ----------
    width : int
        The number of inputs.

    Examples
    --------
    >>> NOR().activate([0, 0])
    1
    """
    return _gate(width, -1, 0)


def majority(width: int = 3) -> MCPNeuron:
    """Fires when more than half of the inputs do.

    Parameters
    ----------
    width : int
        The number of inputs.

    Examples
    --------
    >>> majority().activate([1, 0, 1])
    1
    """
    return _gate(width, 1, width // 2 + 1)


def at_least(k: int, width: int) -> MCPNeuron:
    """Fires when `k` or more of the inputs do.

    Parameters
    ----------
    k, width : int
        The inputs that are needed, and all of them.

    Examples
    --------
    >>> at_least(2, 4).activate([1, 0, 0, 1])
    1
    """
    if not 0 <= k <= width:
        raise NeuronkitError(f"At least {k} of {width} inputs: k must be from 0 to {width}.")
    return _gate(width, 1, k)


def _gate(width: int, weight: int, threshold: int) -> MCPNeuron:
    if not isinstance(width, Integral) or width < 1:
        raise NeuronkitError(f"A gate needs a whole number of inputs, 1 or more, not {width!r}.")
    return MCPNeuron([weight] * width, threshold)
