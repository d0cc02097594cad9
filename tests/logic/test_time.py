import random
from fractions import Fraction

import numpy as np
import pytest

from neuronkit import Delayed, Fatigue, Neuron, NeuronkitError, load, nets_in_time, wire

A, B = np.random.default_rng(0).integers(0, 2, (2, 400))


def ago(signal, ticks):
    return np.concatenate([np.zeros(ticks, int), signal[:-ticks]])


def run(net, *signals):
    return net.simulate(np.column_stack(signals))


def test_the_nets_of_1943():
    assert (run(nets_in_time.delay(), A)["out"] == ago(A, 1)).all()
    assert (run(nets_in_time.delay(7), A)["out"] == ago(A, 7)).all()
    assert (run(nets_in_time.disjunction(), A, B)["out"] == ago(A | B, 1)).all()
    assert (run(nets_in_time.conjunction(), A, B)["out"] == ago(A & B, 1)).all()
    assert (run(nets_in_time.and_not(), A, B)["out"] == ago(A & ~B, 1)).all()
    assert (run(nets_in_time.temporal_summation(), A)["out"] == ago(A, 1) & ago(A, 2)).all()
    felt = run(nets_in_time.heat_illusion(), A, B)
    assert (felt["heat"] == ago(A, 1) | (ago(B, 3) & ~ago(B, 2))).all()
    assert (felt["chill"] == ago(B, 2) & ago(B, 1)).all()


def test_the_memory_loop():
    held = run(nets_in_time.memory_loop(), [0, 1, 0, 0, 0, 0, 1, 0], [0, 0, 0, 0, 1, 0, 1, 0])
    assert held["memory"].tolist() == [0, 0, 1, 1, 1, 0, 0, 0]


@pytest.mark.parametrize("bits", [1, 3, 6])
def test_the_counter_counts_and_wraps(bits):
    counts = run(nets_in_time.binary_counter(bits), A).outputs @ 2 ** np.arange(bits)[::-1]
    assert (counts == A.cumsum() % 2**bits).all()


def test_a_tired_neuron_pauses():
    assert nets_in_time.fatigue().simulate([1] * 7)["out"].tolist() == [1, 0, 0, 1, 0, 0, 1]
    assert nets_in_time.fatigue().simulate([1] * 5).tiredness[:, 1].tolist() == [0, 2, 1, 0, 2]
    assert nets_in_time.fatigue().simulate([5] * 7)["out"].tolist() == [1, 1, 1, 0, 0, 1, 0]


def test_a_loop_with_no_delay_is_refused_with_its_path():
    loop = [Neuron("p", {"a": 1, "r": 1}), Neuron("q", {"p": 1}), Neuron("r", veto=["q"])]
    with pytest.raises(NeuronkitError, match=r"loop p -> q -> r -> p has no delay"):
        wire(["a"], loop)


def random_neurons(rng, scale):
    """Each reads earlier ones at once, and any with a delay. Small steps make ties common."""

    def number(low=-4):
        return rng.randint(low, 6) / scale

    names = ["a", "b", *(f"n{at}" for at in range(rng.randint(1, 7)))]
    return [
        Neuron(
            name,
            {source: number() for source in rng.sample(names[:at], rng.randint(0, 2))},
            number(),
            rng.sample(names[:at], rng.random() < 0.2),
            [
                Delayed(
                    rng.choice(names), number(), rng.choice([1, 1, 2, 5, 90]), rng.random() < 0.1
                )
                for _ in range(rng.randint(0, 3))
            ],
            fatigue=Fatigue(number(0), number(0)) if rng.random() < 0.4 else None,
        )
        for at, name in enumerate(names[2:], 2)
    ]


def tick_by_tick(neurons, rows):
    """The rules as the manual states them, in exact arithmetic."""

    def exact(number):
        return Fraction(str(number))

    history, raised = [], {neuron.name: 0 for neuron in neurons}

    def value(source, delay):
        return history[-1 - delay][source] if delay < len(history) else 0

    for a, b in rows:
        history.append({"a": exact(a), "b": exact(b)})
        for neuron in neurons:
            paths = [
                *(Delayed(source, weight, 0) for source, weight in neuron.weights.items()),
                *(Delayed(source, 0, 0, veto=True) for source in neuron.veto),
                *neuron.delayed,
            ]
            total = sum(exact(path.weight) * value(path.source, path.delay) for path in paths)
            vetoed = any(path.veto and value(path.source, path.delay) for path in paths)
            fires = not vetoed and total >= exact(neuron.threshold) + raised[neuron.name]
            history[-1][neuron.name] = int(fires)
            if neuron.fatigue:
                change = neuron.fatigue.rise if fires else -neuron.fatigue.recovery
                raised[neuron.name] = max(0, raised[neuron.name] + exact(change))
    return history


@pytest.mark.parametrize("scale", [1, 10], ids=["whole", "decimal"])
def test_random_nets_match_a_naive_loop(scale, tmp_path):
    for seed in range(150):
        rng = random.Random(seed)
        neurons = random_neurons(rng, scale)
        rows = [[rng.randint(0, 1), rng.randint(-2, 3) / scale] for _ in range(30)]
        shuffled = rng.sample(neurons, len(neurons))
        wire(["a", "b"], shuffled, [neurons[-1].name]).save(tmp_path / "net.json")
        result, expected = load(tmp_path / "net.json").simulate(rows), tick_by_tick(neurons, rows)
        for name in (neuron.name for neuron in neurons):
            assert result[name].tolist() == [tick[name] for tick in expected], (seed, name)


def test_a_run_leaves_no_state_behind():
    net = nets_in_time.binary_counter()
    assert (run(net, A).signals == run(net, A).signals).all()
    assert net.simulate([]).outputs.shape == (0, 3)
