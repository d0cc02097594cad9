"""Invented networks of every kind, and rows that probe their edges."""

import itertools
import math
from dataclasses import replace

import numpy as np

from neuronkit.core.columns import NumberColumn, TextColumn
from neuronkit.core.features import Band, Blank, Number, OneOf
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Fatigue, Layer
from neuronkit.core.network import Network
from neuronkit.core.readout import Bits, Estimates, Grades, Label, Quantity, Survival
from neuronkit.core.wiring import Delayed, MCPNeuron, Neuron, wire
from neuronkit.learn.cards.scaling import Scaling

AWKWARD = [
    "it's",
    'say "hi"',
    "a */ b /* c",
    "two\nlines",
    "=1+1",
    "Größe É",
    "select",
    "ends\\",
    "??/ %s {0} a + -b",
    "x~ y; -- <b>&",
    "ОБЩИЙ счёт",
    "ΟΔΟΣ İz",
]


def single(columns, items, threshold, labels=("no", "yes"), kind="scorecard", target="ill"):
    features, points = zip(*items, strict=True) if items else ((), ())
    layer = Layer(["total"], range(len(items)), [points], [threshold], tolerance=0)
    return Network(Inputs(columns, features), (layer,), Label(target, labels), kind)


def scorecard():
    columns = [
        NumberColumn("age", 18, 95),
        NumberColumn("unused"),
        NumberColumn("Blood sugar", 0.1, 9.5, missing=("999", "refused")),
        TextColumn("region", ("EU", "NA", "South East", "None"), missing=("withheld",)),
        TextColumn("smoker", ("no", "yes")),
        TextColumn("class", ("1", "2", "2.5", "10", "1.2.0")),
    ]
    items = [
        (Band("age", below=50), 0),
        (Band("age", at_least=50, below=65, blank=True), 2),
        (Band("age", at_least=65), 5),
        (Band("Blood sugar", at_most=0.7), 3),
        (Band("Blood sugar", above=0.7, below=6.35), 0),
        (Band("Blood sugar", at_least=6.35), 4),
        (Blank("Blood sugar"), 1),
        (OneOf("region", ("EU", "None")), 0),
        (OneOf("region", ("NA", "South East")), 3),
        (OneOf("region", (), unseen=True), 1),
        (Blank("region"), 2),
        (OneOf("smoker", ("no",), blank=True, unseen=True), 0),
        (OneOf("smoker", ("yes",)), 4),
        (OneOf("class", ("1", "2.5", "1.2.0")), 2),
        (OneOf("class", ("2",), blank=True, unseen=True), 0),
        (OneOf("class", ("10",)), 1),
    ]
    totals = np.array([*range(1, 12), 14, 17])
    return single(columns, items, 8).with_risks(totals, 1 / (1 + np.exp(4 - totals / 2)))


def edited_card():
    card = scorecard()
    layer = Layer(["total"], card.neuron.sources, card.neuron.weights / 10, [0.8])
    return replace(card, layers=(layer,))


def graded_card():
    """No total predicts the second grade."""
    labels = ("none", "a bit", "it's bad", "worst")
    totals = np.array([*range(1, 12), 14, 17])
    odds = np.exp(np.outer(np.arange(4), totals / 4 - 2))
    card = replace(
        scorecard(), readout=Grades(target="pain", labels=labels, higher_thresholds=(8, 11))
    )
    return card.with_table(totals, odds / odds.sum(axis=0))


def number_card():
    totals = np.array([*range(1, 12), 14, 17])
    card = replace(scorecard(), readout=Estimates(target="days of stay"))
    return card.with_table(totals, np.outer([1, 0.5, 2], totals**2 / 8) - 1.5)


def survival_card():
    totals = np.array([*range(1, 12), 14, 17])
    readout = Survival(target="died", event=1, censored=0, time="years", horizons=(0.5, 5.0))
    risks = 1 - np.exp(-np.outer(readout.horizons, np.exp(totals / 4 - 4)))
    return replace(scorecard(), readout=readout).with_table(totals, risks)


def lenders_card():
    return Scaling(pdo=20).applied(scorecard())


def checklist():
    columns = [NumberColumn("big"), NumberColumn("total"), TextColumn("flag", ("False", "True"))]
    items = [
        (Band("big", at_least=16777216.5), 1),
        (Band("total", below=-0.03), 1),
        (OneOf("flag", ("True",)), 1),
    ]
    return single(columns, items, 2, (False, True), "checklist")


def awkward_card():
    values = tuple(" ".join(text.split()) for text in AWKWARD)
    columns = [TextColumn(name, values) for name in AWKWARD[::2]]
    columns += [NumberColumn(name, 0, 9) for name in AWKWARD[1::2]]
    items = [
        (OneOf(name, (value,)), 1 + at % 3)
        for name in AWKWARD[::2]
        for at, value in enumerate(values)
    ]
    items += [(Band(name, at_least=3), 1) for name in AWKWARD[1::2]]
    labels = ("=SUM(1,2) 'a'\\", 'b" */\n é')
    return single(columns, items, 10, labels, "checklist", "coding: rot13 */\n'\"\\")


def genotypes():
    """Letter case counts in some categories of a column, and not in the others."""
    names = ("AA", "Aa", "aa", "B/b", "Жж", "ЖЖ", "Not typed")
    column = TextColumn("genotype", names, cased=("aa", "b/b", "жж"))
    items = [(OneOf("genotype", (name,)), at) for at, name in enumerate(names[:-2])]
    items += [(OneOf("genotype", names[-2:]), 5), (OneOf("genotype", (), True, True), 6)]
    return single([column, NumberColumn("age")], [*items, (Band("age", at_least=50), 1)], 2)


def layered(inputs, sizes, activations, readout, kind="mlp", seed=0):
    random = np.random.default_rng(seed)
    layers, start, width = [], 0, len(inputs)
    for depth, (size, activation) in enumerate(zip(sizes, activations, strict=True)):
        weights = random.normal(size=(size, width)) / math.sqrt(width)
        units = [f"h{depth}_{unit}" for unit in range(size)]
        sources = range(start, start + width)
        layers.append(Layer(units, sources, weights, random.normal(size=size) / 4, activation, 0))
        start, width = start + width, size
    return Network(inputs, tuple(layers), readout, kind)


def mixed_inputs():
    colours = ("blue", "green", "red")
    return Inputs(
        [NumberColumn("size", -2, 2), NumberColumn("mass", -3, 3), TextColumn("colour", colours)],
        [
            Number("size", blank=0.25),
            Blank("size"),
            Number("mass", blank=-1.5),
            *(OneOf("colour", (name,), name == "red", name == "red") for name in colours),
        ],
    )


def filled_inputs():
    columns = [NumberColumn(name, -2, 2) for name in "abcd"]
    return Inputs(columns, [Number("a", 0.5), Number("c", -1), Number("d")])


def half_adder_and_more():
    neurons = [
        Neuron("carry", {"a": 1, "b": 1}, 2),
        Neuron("sum", {"a": 1, "b": 1, "carry": -2}, 1),
        Neuron("idle", {"a": 1, "spare": 1}, 1),
        Neuron("always", {}, 0),
        Neuron("wire", {"sum": -1, "c": 2}, 1, veto=["carry"]),
    ]
    outputs = {"sum": "sum", "carry": "carry", "wire": "wire", "one": "always", "copy": "c"}
    return wire(["a", "b", "c", "spare"], neurons, outputs, kind="logic")


def vote():
    """A whole-number perceptron whose classes often tie."""
    weights = [[1, 0, -1], [0, 1, 0], [-1, 1, 1], [1, 1, -2]]
    layer = Layer(list("pqrs"), range(3), weights, [0, 0, 1, 0], tolerance=0)
    return Network(Inputs.numbers(3), (layer,), Label("y", (-1, 0, 7, 3)), "perceptron")


def wide():
    return layered(Inputs.numbers(2000), [1], ["step"], Label("y", (0, 1)), "perceptron")


def many_categories():
    names = tuple(f"c{code}" for code in range(250))
    columns = [TextColumn(f"t{at}", names) for at in range(8)]
    features = [OneOf(spec.name, (name,)) for spec in columns for name in names]
    return layered(Inputs(columns, features), [1], ["step"], Label("y", (0, 1)), "perceptron")


THREE = Label("kind", ("ash", "birch", "cedar"))


def meanings():
    """Special codes, a tick box and a learned blank, on a card and in a weighted sum."""
    columns = [
        NumberColumn("late", 0, 60, special=(-7.0, 30.0), blank_is_answer=True),
        TextColumn("fever", ("no", "x"), tick=True, blank_is_answer=True),
    ]
    codes = [
        (Band("late", at_least=code, at_most=code), 3 + at) for at, code in enumerate((-7, 30))
    ]
    rest = [(Blank("late"), 2), (OneOf("fever", ("x",)), 4)]
    rest.append((OneOf("fever", ("no",), unseen=True), 0))
    bands = [(Band("late", below=12), 7), (Band("late", at_least=12), 1)]
    return {
        "meanings_card": single(columns, bands + codes + rest, 6),
        "ticks_only": single(columns[1:], rest[1:], 1),
        "meanings_sum": single(
            columns, [(Number("late", 20), 0.25), *codes, *rest], 9, kind="perceptron"
        ),
    }


AT_ONCE = {
    **meanings(),
    "scorecard": scorecard(),
    "edited_card": edited_card(),
    "lenders_card": lenders_card(),
    "graded_card": graded_card(),
    "number_card": number_card(),
    "survival_card": survival_card(),
    "number_card_without_table": replace(scorecard(), readout=Estimates(target="days")),
    "checklist": checklist(),
    "genotypes": genotypes(),
    "awkward_card": awkward_card(),
    "empty_card": single([NumberColumn("age")], [], 1),
    "typed_decimals": MCPNeuron([0.7, 0.1], 0.8),
    "typed_order": MCPNeuron([0.7, 0.2, 0.1], 1),
    "decimal_inputs": MCPNeuron([1, 1], 0.8),
    "bouncer": MCPNeuron({"guests": 1, "vips": 2, "police": -2}, 3, veto=["fire"]),
    "strict": MCPNeuron([1, 1], 1, strict=True),
    "strict_decimals": MCPNeuron([0.1, 0.2], 0.3, strict=True),
    "bipolar": MCPNeuron([1, 1], 1, bipolar=True),
    "bipolar_xor": wire(
        ["a", "b"],
        [
            Neuron("both", {"a": 1, "b": 1}, 0, strict=True, bipolar=True),
            Neuron("xor", {"a": 1, "b": 1, "both": -2}, 2, bipolar=True),
        ],
    ),
    "not_gate": MCPNeuron([-1], 0),
    "soft_neuron": MCPNeuron([2, -3], -0.5, activation="sigmoid"),
    "logic": half_adder_and_more(),
    "vote": vote(),
    "perceptron": layered(mixed_inputs(), [1], ["step"], Label("y", (0.5, 1.5)), "perceptron"),
    "ten_classes": layered(
        mixed_inputs(), [10], ["step"], Label("y", tuple(range(10))), "perceptron"
    ),
    "mlp_binary": layered(mixed_inputs(), [5, 1], ["relu", "sigmoid"], Label("y", ("a", 2))),
    "mlp_softmax": layered(filled_inputs(), [4, 3, 3], ["tanh", "leaky_relu", "softmax"], THREE),
    "mlp_sigmoids": layered(Inputs.numbers(2), [3, 3], ["sigmoid", "sigmoid"], THREE),
    "mlp_regression": layered(mixed_inputs(), [4, 1], ["leaky_relu", "identity"], Quantity("y")),
    "small_softmax": layered(Inputs.numbers(2), [2, 3], ["relu", "softmax"], THREE, "network"),
    "step_layers": layered(
        Inputs.numbers(6), [6, 2], ["step", "step"], Bits(("p", "q"), (12, 13)), "network"
    ),
}
LARGE = {"wide": wide(), "many_categories": many_categories()}

IN_TIME = {
    "heat": wire(
        ["hot", "cold"],
        [
            Neuron("brief", {}, 1, delayed=[Delayed("cold", 1, 2), Delayed("cold", veto=True)]),
            Neuron("heat", {}, 1, delayed=[Delayed("hot", 1), Delayed("brief", 1)]),
            Neuron("chill", {}, 2, delayed=[Delayed("cold", 1), Delayed("cold", 1, 2)]),
        ],
        ["heat", "chill"],
    ),
    "memory": wire(
        ["set", "reset"],
        [
            Neuron(
                "on",
                {},
                1,
                delayed=[Delayed("set", 1), Delayed("on", 1), Delayed("reset", veto=True)],
            )
        ],
    ),
    "tiring": wire(
        ["a", "b"], [Neuron("out", {"a": 0.7, "b": 0.3}, 0.4, fatigue=Fatigue(0.3, 0.1))]
    ),
    "echo": wire(["a"], [Neuron("out", {"a": 1}, 1, delayed=[Delayed("out", -1, 7)])]),
}


def probes(network, spec):
    """Ordinary values, values on and beside every cut, blanks and new categories."""
    if isinstance(spec, TextColumn):
        return [*spec.categories[:30], "never seen", None]
    own = [f for f in network.inputs.features if f.column == spec.name]
    cuts = [cut for f in own if isinstance(f, Band) for _, cut in f.bounds]
    if cuts:
        beside = [math.nextafter(cut, side) for cut in cuts for side in (-math.inf, math.inf)]
        return [*cuts, *beside, *(cut + by for cut in cuts for by in (-0.5, 0.5, 1e-4)), None]
    if network.kind == "logic":
        return [0.0, 1.0]
    if network is AT_ONCE["vote"]:
        return [0.0, 1.0, 2.0, -1.0, 0.5]
    return [0.0, 1.0, 2.0, 0.7, 0.1, -1.0, -1.375, 3000.0, -3000.0]


def rows_for(network, count=120):
    """Rows as dictionaries of floats, text and None, with every column of the training table."""
    random = np.random.default_rng(1)
    specs, order = network.inputs.specs, network.inputs.order
    choices = [probes(network, specs[name]) if name in specs else [1.0] for name in order]
    rows = [
        [values[pick % len(values)] for values, pick in zip(choices, picks, strict=True)]
        for picks in random.integers(1 << 30, size=(count, len(order))).tolist()
    ]
    rows += [[None, *rows[0][1:]], [*rows[1][:-1], None], [None] * len(order)]
    if len(order) <= 4 and all(isinstance(spec, NumberColumn) for spec in specs.values()):
        rows += itertools.product([0.0, 1.0], repeat=len(order))
    if len(order) == 2 and network.kind == "neuron":
        rows += [[0.7, 0.1], [0.1, 0.7], [0.7, 0.0999999]]
    return [dict(zip(order, row, strict=True)) for row in rows]


def ticks_for(network):
    bits = np.random.default_rng(2).random((150, len(network.inputs))) < 0.6
    return [dict(zip(network.inputs.order, row, strict=True)) for row in (bits * 1.0).tolist()]
