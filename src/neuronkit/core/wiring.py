"""Neurons set by hand, alone (McCulloch and Pitts, 1943) or wired by name into a network."""

import graphlib
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from neuronkit.core.columns import NumberColumn, Record
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.features import Number
from neuronkit.core.inputs import Inputs, numbered
from neuronkit.core.layers import Activation, Fatigue, Layer
from neuronkit.core.naming import find_name, number_text
from neuronkit.core.network import Network
from neuronkit.core.readout import Bits


class MCPNeuron(Network):
    """A neuron that fires when the weighted sum of its inputs is at least its threshold.

    Parameters
    ----------
    weights : list or dict
        A list for inputs x1, x2 and so on, or a mapping by name. A negative one inhibits.
    threshold : float
        The least sum at which it fires.
    veto : list of str or int, optional
        Inputs, by name or by position from 0, that stop it whenever they are not 0. A new name adds
        an input.
    activation : str, default "step"
        "step", or a curve such as "sigmoid", of the sum minus the threshold.
    strict : bool, default False
        Fire only when the sum is above the threshold.
    bipolar : bool, default False
        Give -1 in place of 0. The truth table's inputs are -1 and 1 too.
    name : str, default "output"
        What its output is called.

    Examples
    --------
    >>> bouncer = MCPNeuron({"guests": 1, "vips": 2, "police": -2}, threshold=3)
    >>> bouncer.weighted_sum([2, 1, 0]), bouncer.activate([2, 1, 0]), bouncer.activate([2, 1, 1])
    (4, 1, 0)
    """

    def __init__(
        self,
        weights: Sequence[float] | Mapping[str, float],
        threshold: float,
        *,
        veto: Sequence[str | int] | str | int = (),
        activation: Activation = "step",
        strict: bool = False,
        bipolar: bool = False,
        name: str = "output",
    ) -> None:
        named = _named(weights)
        vetoes = [veto] if isinstance(veto, str | int) else veto
        vetoing = [_veto_name(item, named) for item in vetoes]
        named |= {source: 0.0 for source in vetoing if source not in named}
        if not named:
            raise NeuronkitError("A neuron needs at least one input.")
        layer = Layer(
            [name],
            np.arange(len(named)),
            [[_number(weight, f'weight of "{source}"') for source, weight in named.items()]],
            [_number(threshold, "threshold")],
            activation,
            vetoes=[[source in vetoing for source in named]],
            strict=strict,
            bipolar=bipolar,
        )
        inputs = _inputs(list(named), bipolar)
        super().__init__(inputs, (layer,), Bits((name,), (len(named),)), "neuron")

    def __repr__(self) -> str:
        names, layer = self.inputs.names, self.neuron
        weights = [number_text(weight) for weight in self.weights]
        if names == numbered(len(names)):
            arguments = [f"[{', '.join(weights)}]"]
        else:
            pairs = (f"{name!r}: {weight}" for name, weight in zip(names, weights, strict=True))
            arguments = [f"{{{', '.join(pairs)}}}"]
        arguments.append(f"threshold={number_text(self.threshold)}")
        if layer.vetoes is not None:
            arguments.append(f"veto={[names[at] for at in np.flatnonzero(layer.vetoes)]}")
        if layer.activation != "step":
            arguments.append(f"activation={layer.activation!r}")
        arguments += [f"{flag}=True" for flag in ("strict", "bipolar") if getattr(layer, flag)]
        return f"MCPNeuron({', '.join(arguments)})"


def _inputs(names: Sequence[str], bipolar: bool) -> Inputs:
    """A range on record makes figures reach down to -1, and gives hardware signed inputs."""
    if not bipolar:
        return Inputs.numbers(names)
    return Inputs([NumberColumn(name, -1.0, 1.0) for name in names], map(Number, names))


def _named(weights: Sequence[float] | Mapping[str, float]) -> dict[str, float]:
    if hasattr(weights, "items"):
        return {str(source): weight for source, weight in weights.items()}
    if np.ndim(np.array(weights, object)) != 1:
        raise NeuronkitError("Give the weights as a list, or as a dictionary by input name.")
    return dict(zip(numbered(len(weights)), weights, strict=True))


def _veto_name(item: str | int, named: Mapping[str, float]) -> str:
    if not isinstance(item, Integral):
        return str(item)
    if not 0 <= item < len(named):
        raise NeuronkitError(f"Veto position {item} is not from 0 to {len(named) - 1}.")
    return list(named)[item]


def _number(value: float, what: str) -> float:
    try:
        # Through text, a float32 0.1 stays the 0.1 that was typed.
        return float(str(value) if isinstance(value, np.floating) else value)
    except (TypeError, ValueError, OverflowError):
        raise NeuronkitError(f"The {what} must be a number, not {value!r}.") from None


class Delayed(Record, frozen=True):
    """A path that delivers its source's value `delay` ticks late, as a weight or a veto.

    Parameters
    ----------
    source : str
        The name of any input or neuron, its own included.
    weight : float, default 0
        What the value is multiplied by.
    delay : int, default 1
        Whole ticks, from 1.
    veto : bool, default False
        Whether a value other than 0 stops the neuron.

    Examples
    --------
    >>> echo = Neuron("echo", threshold=1, delayed=[Delayed("a", 1, delay=2)])
    >>> wire(["a"], [echo]).simulate([1, 0, 0, 0])["echo"].tolist()
    [0, 0, 1, 0]
    """

    source: str
    weight: float = 0.0
    delay: int = 1
    veto: bool = False


class Neuron(Record, frozen=True):
    """A unit, with the weight of each input or neuron that it reads, by name.

    Parameters
    ----------
    name : str
        What other neurons and the outputs call it.
    weights : dict, optional
        By the name of an input or a neuron.
    veto : list of str, optional
        Inputs or neurons that stop it whenever they are not 0.
    threshold, activation, strict, bipolar
        As in `MCPNeuron`. The threshold is 0 unless given.
    delayed : list of Delayed, optional
        Its paths from earlier ticks.
    fatigue : Fatigue, optional
        How firing raises its threshold.

    Examples
    --------
    >>> wire(["a", "b"], [Neuron("both", {"a": 1, "b": 1}, threshold=2)]).activate([1, 1])
    1
    """

    name: str
    weights: Mapping[str, float] = {}
    threshold: float = 0.0
    veto: Sequence[str] = ()
    delayed: Sequence[Delayed] = ()
    activation: Activation = "step"
    fatigue: Fatigue | None = None
    strict: bool = False
    bipolar: bool = False


class _Path(NamedTuple):
    unit: int
    delay: int
    signal: int
    weight: float
    veto: bool


def wire(
    inputs: Sequence[str],
    neurons: Sequence[Neuron],
    outputs: Sequence[str] | Mapping[str, str] | None = None,
    *,
    kind: str = "network",
    remark: str = "",
) -> Network:
    """Connect neurons, given in any order. Paths may skip layers, and loop if they have a delay.

    Parameters
    ----------
    inputs : list of str
        The names of the inputs.
    neurons : list of Neuron
        The neurons, each of which names what it reads.
    outputs : list or dict, optional
        A list of inputs or neurons, or a mapping from each output's name to one. By default they
        are the neurons that no other neuron reads, in the order given.
    kind, remark : str, optional
        What the network is called in print, and a note under it.

    Examples
    --------
    >>> both = Neuron("both", {"a": 1, "b": 1}, threshold=2)
    >>> xor = wire(["a", "b"], [both, Neuron("xor", {"a": 1, "b": 1, "both": -2}, threshold=1)])
    >>> xor.activate([[0, 0], [0, 1], [1, 0], [1, 1]]).tolist()
    [0, 1, 1, 0]
    """
    if not all(isinstance(one, Neuron) and isinstance(one.weights, Mapping) for one in neurons):
        raise NeuronkitError(
            'To be wired, each neuron must name what it reads: Neuron("both", {"a": 1, "b": 1}, 2).'
        )
    signal_numbers([*inputs, *(neuron.name for neuron in neurons)])
    groups = _layered(neurons)
    signals = signal_numbers([*inputs, *(neuron.name for group in groups for neuron in group)])
    if outputs is None:
        outputs = _unread(neurons)
    named = outputs if isinstance(outputs, Mapping) else {name: name for name in outputs}
    layers = tuple(layer_of(group, signals) for group in groups)
    given = _inputs(list(inputs), any(neuron.bipolar for neuron in neurons))
    return Network(given, layers, bits_of(named, signals), kind, remark)


def signal_numbers(names: Sequence[str]) -> dict[str, int]:
    numbers: dict[str, int] = {}
    for name in names:
        if name in numbers:
            raise NeuronkitError(f'Two inputs or neurons are called "{name}". Rename one.')
        numbers[name] = len(numbers)
    return numbers


def bits_of(outputs: Mapping[str, str], signals: Mapping[str, int]) -> Bits:
    return Bits(tuple(outputs), tuple(_signal(name, signals) for name in outputs.values()))


def layer_of(
    neurons: Sequence[Neuron], signals: Mapping[str, int], tolerance: float | None = None
) -> Layer:
    """One layer of neurons that differ only in their paths and thresholds."""
    paths = [path for at, neuron in enumerate(neurons) for path in _paths(at, neuron, signals)]
    sources = sorted({(path.delay, path.signal) for path in paths})
    places = {source: at for at, source in enumerate(sources)}
    weights = np.zeros((len(neurons), len(sources)))
    vetoes, wired = np.zeros((2, *weights.shape), bool)
    for path in paths:
        place = path.unit, places[path.delay, path.signal]
        weights[place] += path.weight
        vetoes[place] |= path.veto
        wired[place] = True
    return Layer(
        [neuron.name for neuron in neurons],
        [signal for _, signal in sources],
        weights,
        [neuron.threshold for neuron in neurons],
        neurons[0].activation,
        tolerance,
        vetoes,
        [delay for delay, _ in sources],
        neurons[0].fatigue,
        wired,
        neurons[0].strict,
        neurons[0].bipolar,
    )


def _paths(unit: int, neuron: Neuron, signals: Mapping[str, int]) -> list[_Path]:
    for path in neuron.delayed:
        if path.delay != int(path.delay) or path.delay < 1:
            raise NeuronkitError(
                f'A delay of neuron "{neuron.name}" must be 1 or more whole ticks.'
            )
    named = [
        *((name, weight, 0, False) for name, weight in neuron.weights.items()),
        *((name, 0.0, 0, True) for name in _vetoes(neuron)),
        *((path.source, path.weight, path.delay, path.veto) for path in neuron.delayed),
    ]
    return [
        _Path(unit, delay, _signal(name, signals), weight, veto)
        for name, weight, delay, veto in named
    ]


def _unread(neurons: Sequence[Neuron]) -> list[str]:
    read = {
        source
        for neuron in neurons
        for source in (*neuron.weights, *_vetoes(neuron), *(path.source for path in neuron.delayed))
        if source != neuron.name
    }
    unread = [neuron.name for neuron in neurons if neuron.name not in read]
    if neurons and not unread:
        raise NeuronkitError(
            "Every neuron is read by another, so none is plainly the output. "
            f"Name it, as in {setting('outputs', [neurons[-1].name])}."
        )
    return unread


def _vetoes(neuron: Neuron) -> Sequence[str]:
    return [neuron.veto] if isinstance(neuron.veto, str) else neuron.veto


def _signal(name: str, signals: Mapping[str, int]) -> int:
    if name in signals:
        return signals[name]
    find_name(name, signals, "input or neuron")
    raise NeuronkitError(f'There is no input or neuron "{name}". Check its letter case and spaces.')


def _layered(neurons: Sequence[Neuron]) -> list[list[Neuron]]:
    """Each neuron goes into the first layer that comes after all it reads within one tick."""
    names = {neuron.name for neuron in neurons}
    reads = {
        neuron.name: [name for name in (*neuron.weights, *_vetoes(neuron)) if name in names]
        for neuron in neurons
    }
    depths: dict[str, int] = {}
    try:
        for name in graphlib.TopologicalSorter(reads).static_order():
            depths[name] = 1 + max((depths[source] for source in reads[name]), default=0)
    except graphlib.CycleError as loop:
        raise NeuronkitError(
            f"The loop {' -> '.join(loop.args[1])} has no delay. Make one of its paths Delayed."
        ) from None
    groups: dict[object, list[Neuron]] = {}
    for neuron in sorted(neurons, key=lambda neuron: depths[neuron.name]):
        alike = (neuron.activation, neuron.fatigue, neuron.strict, neuron.bipolar)
        groups.setdefault((depths[neuron.name], alike), []).append(neuron)
    return list(groups.values())
