from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuronkit.core.errors import NeuronkitError
from neuronkit.logic.boolean_function import BooleanFunction, input_rows
from neuronkit.logic.synthesis.context import Context, Limits
from neuronkit.logic.synthesis.covers import with_cover, with_lookup
from neuronkit.logic.synthesis.decision_diagram import merge, with_diagram
from neuronkit.logic.synthesis.local_search import growing, shrinking
from neuronkit.logic.synthesis.netlist import Circuit, targets_of
from neuronkit.logic.synthesis.search import synthesis_of, synthesize
from neuronkit.logic.synthesis.weighted_sums import polynomial_circuit

BRIEF = 0.02
NO_LIMIT = 10_000


def function_of(values, care=True):
    values = np.atleast_2d(values).astype(bool)
    inputs = tuple(f"x{at}" for at in range(values.shape[1].bit_length() - 1))
    outputs = tuple(f"y{at}" for at in range(len(values)))
    return BooleanFunction(inputs, outputs, values, np.broadcast_to(care, values.shape))


def digits_of(numbers, count):
    return function_of([numbers >> place & 1 for place in range(count)])


def operands(width):
    return np.divmod(np.arange(4**width), 2**width)


def ones(n_inputs):
    return input_rows(n_inputs).sum(axis=1)


def coin_flips(n_outputs, n_inputs):
    return function_of(np.random.default_rng(1).random((n_outputs, 2**n_inputs)) < 0.5)


def assert_computes(network, function):
    """In integer arithmetic, without the Network's own evaluation."""
    signals = list(input_rows(function.n_inputs).T)
    for layer in network.layers:
        assert not (layer.weights % 1).any()
        assert not (layer.thresholds % 1).any()
        for weights, threshold in zip(layer.weights.astype(int), layer.thresholds, strict=True):
            terms = zip(weights, layer.sources, strict=True)
            total = sum(weight * signals[source] for weight, source in terms if weight)
            signals.append(np.broadcast_to(total >= threshold, 2**function.n_inputs))
    answers = np.array([signals[signal] for signal in network.output_signals])
    assert (answers == function.values)[function.care].all()


def synthesized(function, **options):
    found = synthesis_of(function, **{"effort": BRIEF, **options})
    assert_computes(found.network, function)
    assert found.lower_bound <= found.network.n_neurons
    assert found.proven_minimal == (found.lower_bound == found.network.n_neurons)
    return found


@st.composite
def functions(draw, most_inputs=5):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    n_inputs, n_outputs = draw(st.integers(0, most_inputs)), draw(st.integers(1, 3))
    values = random.random((n_outputs, 2**n_inputs)) < draw(st.sampled_from([0.5, 0.15, 0.85]))
    if draw(st.booleans()):
        values = values[:, (input_rows(n_inputs) ^ (random.random(n_inputs) < 0.3)).sum(axis=1)]
    return function_of(values, random.random(values.shape) < draw(st.sampled_from([1, 0.7, 0])))


def test_xor_takes_two_neurons():
    network = synthesize("a xor b")
    assert network.activate([[0, 0], [0, 1], [1, 0], [1, 1]]).tolist() == [0, 1, 1, 0]
    assert (network.n_neurons, network.kind, network.largest_weight) == (2, "logic", 2)
    assert "Proven minimal" in network.remark


def test_a_full_adder_takes_two_neurons_because_the_sum_reads_the_carry():
    network = synthesize("sum = a xor b xor c; carry = a & b | c & (a | b)")
    assert network.output_names == ("sum", "carry")
    assert [layer.units for layer in network.layers] == [("carry",), ("sum",)]
    assert network.activate([1, 0, 1]).tolist() == [0, 1]


def test_wires_are_free_and_equal_outputs_share_a_neuron():
    network = synthesize("same = a; p = a & b; q = b & a; opposite = !a; never = a & !a")
    assert network.n_neurons == 3
    assert network.activate([1, 1]).tolist() == [1, 1, 1, 0, 0]
    assert synthesize("a").n_neurons == 0


def test_names_may_clash_with_inputs_and_hidden_neurons():
    values = np.array([[0, 1, 1, 0]], bool)
    function = BooleanFunction(("h1", "a"), ("a",), values, np.ones_like(values))
    network = synthesized(function).network
    assert (network.inputs.names, network.output_names) == (("h1", "a"), ("a",))


def test_a_dont_care_saves_a_neuron():
    assert synthesize("011-").n_neurons == 1


def test_a_file_is_read(tmp_path):
    (tmp_path / "odd.pla").write_text(".i 2\n.o 1\n01 1\n10 1\n")
    assert synthesize(tmp_path / "odd.pla").activate([[1, 0], [1, 1]]).tolist() == [1, 0]


@given(functions(), st.sampled_from([None, None, 2, 3, 4]))
def test_any_function_gets_a_right_network_within_the_fan_in_limit(function, max_fan_in):
    assert synthesized(function, max_fan_in=max_fan_in).network.fan_in <= (max_fan_in or NO_LIMIT)


@given(functions(6), st.sampled_from([NO_LIMIT, 2, 3, 5]))
def test_each_method_is_right_on_its_own(function, max_fan_in):
    """The search keeps only the smallest circuit, which could hide a wrong one."""
    targets, empty = list(dict.fromkeys(targets_of(function))), Circuit(function.n_inputs)
    context = Context(function.n_inputs, targets, Limits(max_fan_in), 10**12, None)
    narrow = [with_cover(context, empty, 999), with_diagram(context, empty, 999)]
    merged = narrow[-1].copy()
    merge(context, merged)
    assert all(circuit.fan_in <= max_fan_in for circuit in [*narrow, merged])
    wide = [with_lookup(context, empty, 999), polynomial_circuit(context, targets, 999)]
    for circuit in [*narrow, merged, *wide]:
        assert_computes(circuit.network(function, ""), function)


@cache
def tables_of_small_networks():
    """For no, one and two neurons on three inputs: the tables that each network's signals have."""

    def neurons_over(signals):
        weights = np.array(list(product(range(-3, 4), repeat=len(signals))))
        sums = weights @ (np.array(signals)[:, None] >> np.arange(8) & 1)
        return np.unique((sums[:, None] >= np.arange(-8, 10)[:, None]) @ (1 << np.arange(8)))

    inputs = [0b11110000, 0b11001100, 0b10101010]
    one = [[*inputs, first] for first in neurons_over(inputs)]
    two = [[*signals, second] for signals in one for second in neurons_over(signals)]
    return np.array([inputs]), np.array(one), np.array(two)


def test_sizes_and_bounds_agree_with_trying_every_small_network():
    random = np.random.default_rng(0)
    for _ in range(150):
        shape = (random.integers(1, 3), 8)
        function = function_of(random.random(shape) < 0.5, random.random(shape) < 0.93)
        values, cares = (lines @ (1 << np.arange(8)) for lines in (function.values, function.care))
        enough = [
            ((tables[..., None] ^ values) & cares == 0).any(axis=1).all(axis=1).any()
            for tables in tables_of_small_networks()
        ]
        found = synthesized(function, effort=1)
        least = [*enough, True].index(True)
        assert min(found.lower_bound, 3) <= least
        if function.care.all():
            assert min(found.network.n_neurons, 3) == least


@pytest.mark.parametrize(
    ("make", "most"),
    [
        pytest.param(lambda: function_of(ones(16) % 2), 5, id="parity"),
        pytest.param(lambda: function_of(abs(ones(9) - 4.5) < 2), 2, id="3 to 6 of 9"),
        pytest.param(lambda: digits_of(ones(8), 4), 4, id="count of ones"),
        pytest.param(lambda: digits_of(sum(operands(8)), 9), 9, id="adder"),
        pytest.param(lambda: function_of(sum(operands(7)) >> 6 & 1), 2, id="one bit of a sum"),
        pytest.param(lambda: function_of(np.equal(*operands(6))), 3, id="equality"),
        pytest.param(lambda: function_of(np.arange(2**12) % 3 == 0), 5, id="multiple of 3"),
        pytest.param(lambda: digits_of(np.multiply(*operands(5)), 10), 34, id="multiplier"),
        pytest.param(lambda: function_of(np.eye(64)), 64, id="decoder"),
    ],
)
def test_structure_is_found(make, most):
    assert synthesized(make()).network.n_neurons <= most


def test_structure_is_found_whatever_the_order_and_polarity_of_the_inputs():
    weights = np.array([4, -1, 16, 2, -8, 1, -16, 8, 0, 2, -4])
    sums = input_rows(len(weights)) @ weights
    assert synthesized(function_of((sums + 29) >> 4 & 1)).network.n_neurons == 2


def test_a_sum_of_products_takes_no_more_than_a_neuron_for_each():
    random, rows = np.random.default_rng(0), input_rows(14)
    terms = [
        (rows[:, random.choice(14, 6, replace=False)] == random.integers(2, size=6)).all(axis=1)
        for _ in range(20)
    ]
    function = function_of([np.any(terms[:14], axis=0), ~np.any(terms[8:], axis=0)])
    assert synthesized(function).network.n_neurons <= 22


def test_sums_under_a_fan_in_limit_are_made_of_full_adders():
    assert synthesized(digits_of(sum(operands(5)), 6), max_fan_in=4).network.n_neurons <= 10
    assert synthesized(function_of(ones(11) % 2), max_fan_in=4).network.n_neurons <= 10


def test_a_wide_and_under_a_fan_in_limit_is_a_proven_tree():
    found = synthesized(function_of(ones(10) == 10), max_fan_in=4)
    assert (found.network.n_neurons, found.proven_minimal) == (3, True)
    assert "fan-in of up to 4" in found.network.remark


def test_growing_from_a_sample_of_the_rows_is_right_on_all_of_them():
    function = digits_of(np.maximum(*operands(6)) >> 2, 4)
    context = Context(12, targets_of(function), Limits(), 10**12, None)
    assert len(context.rows) < 2**12
    *_, grown = growing(context, Circuit(12), 40)
    assert_computes(grown.network(function, ""), function)


def test_shrinking_gives_ever_smaller_right_circuits():
    function = coin_flips(2, 6)
    context = Context(6, targets_of(function), Limits(), 10**12, None)
    start = with_lookup(context, Circuit(6), 999)
    circuits = list(shrinking(context, start, patience=2))
    assert (np.diff([len(circuit) for circuit in [start, *circuits]]) < 0).all()
    assert len(circuits[-1]) < len(start) / 2
    for circuit in circuits:
        assert_computes(circuit.network(function, ""), function)


def test_a_random_function_of_16_inputs_gets_the_lookup_network():
    found = synthesized(coin_flips(1, 16), effort=1)
    assert found.network.n_neurons <= 2 * 256 + 1
    assert "Not proven minimal" in found.network.remark


@pytest.mark.parametrize(("n_outputs", "max_fan_in"), [(64, None), (1, 4)])
def test_a_function_that_needs_too_many_neurons_is_refused(n_outputs, max_fan_in):
    with pytest.raises(NeuronkitError, match="3,000 neurons"):
        synthesis_of(coin_flips(n_outputs, 16), max_fan_in=max_fan_in)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *product(["max_fan_in", "max_depth", "max_weight"], [0, 2.5, True, "3"]),
        ("max_fan_in", 1),
        *product(["effort"], [0, np.nan, "2"]),
    ],
)
def test_bad_options_are_refused(option, value):
    with pytest.raises(NeuronkitError, match="must be"):
        synthesize("a xor b", **{option: value})


def test_the_same_function_gets_the_same_network_in_any_thread():
    function = coin_flips(2, 6)
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda _: synthesize(function, effort=BRIEF), range(2))
    assert one == other


def test_progress_rises_and_can_cancel():
    seen = []

    def progress(done, total):
        seen.append(done / total)
        if len(seen) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        synthesize(coin_flips(4, 8), progress=progress)
    assert 0 < seen[0] < seen[1] < seen[2] <= 1


def measures(network):
    """Worked out from the layers, without the Network's own properties."""
    depths, fan_in, weight = [0] * len(network.inputs), 0, 0
    for layer in network.layers:
        for weights in layer.weights:
            sources = layer.sources[weights != 0]
            depths.append(1 + max((depths[source] for source in sources), default=0))
            fan_in, weight = max(fan_in, len(sources)), int(abs(weights).max(initial=weight))
    return {"max_fan_in": fan_in, "max_depth": max(depths, default=0), "max_weight": weight}


@given(
    functions(),
    st.sampled_from([None, 2, 3, 5]),
    st.sampled_from([None, 1, 2, 3]),
    st.sampled_from([None, 1, 2, 5]),
)
def test_every_limit_is_kept_or_the_function_is_refused(function, fan_in, depth, weight):
    limits = Limits(fan_in, depth, weight).given
    try:
        network = synthesized(function, **limits).network
    except NeuronkitError:
        # A sum of products is two deep with weights of 1, and a diagram has gates of two inputs.
        assert depth == 1 or (depth and fan_in)
        return
    assert all(measures(network)[name] <= limit for name, limit in limits.items())


@pytest.mark.parametrize("name", Limits._fields)
@pytest.mark.parametrize("seed", range(8))
def test_a_limit_that_does_not_bind_changes_nothing(name, seed):
    random = np.random.default_rng(seed)
    function = function_of(random.random((2, 32)) < 0.4, random.random((2, 32)) < 0.9)
    others = [{}, {"max_fan_in": 4}, {"max_depth": 2}, {"max_weight": 2}][seed % 4]
    others.pop(name, None)
    free = synthesized(function, **others).network
    limited = synthesized(function, **others, **{name: measures(free)[name] + seed // 4}).network
    if others:  # The new limit alone may also lead to a better network that meets both.
        assert (limited.n_neurons, limited.depth) <= (free.n_neurons, free.depth)
    else:
        assert (limited.n_neurons, measures(limited)) == (free.n_neurons, measures(free))


@pytest.mark.parametrize(
    ("make", "limits", "most"),
    [
        # One neuron for every second count, and one to collect them (Muroga, 1971).
        (lambda: function_of(ones(10) % 2), {"max_depth": 2}, 6),
        (lambda: function_of(ones(10) % 2), {"max_weight": 2}, 6),
        (lambda: digits_of(sum(operands(5)), 6), {"max_weight": 2}, 10),
        (lambda: function_of(ones(9) == 9), {"max_depth": 2, "max_fan_in": 3}, 4),
        (lambda: function_of(ones(2) == 1), {"max_weight": 1}, 3),
    ],
)
def test_known_constructions_are_matched_under_limits(make, limits, most):
    assert synthesized(make(), **limits).network.n_neurons <= most


@pytest.mark.parametrize(
    ("source", "limits", "message"),
    [
        ("p = a & b; q = a xor b", {"max_depth": 1}, 'exists, since no single neuron computes "q"'),
        ("a & b & c & d & e", {"max_depth": 2, "max_fan_in": 2}, "5 inputs, and only 4 can reach"),
        ("a & (b | c)", {"max_depth": 1, "max_weight": 1}, "may exist. Raise max_depth or max_w"),
    ],
)
def test_a_refusal_says_whether_it_is_proven(source, limits, message):
    with pytest.raises(NeuronkitError, match=message):
        synthesize(source, **limits)


def test_sparse_noise_past_the_neuron_limit_is_refused_before_the_long_search():
    function, shares = function_of(np.random.default_rng(0).random(2**16) < 0.2), [0]
    with pytest.raises(NeuronkitError, match="3,000 neurons"):
        synthesis_of(
            function, max_fan_in=4, progress=lambda done, total: shares.append(done / total)
        )
    assert shares[-1] < 0.02
