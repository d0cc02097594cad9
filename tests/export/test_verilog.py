import numpy as np
import pytest
from export.chips import assert_exact, run_verilog, unscaled
from export.models import AT_ONCE, IN_TIME, rows_for, ticks_for

from neuronkit import separable
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.wiring import MCPNeuron
from neuronkit.export.formats import export

CARDS = ["scorecard", "edited_card", "checklist", "awkward_card", "empty_card", "survival_card"]
NEURONS = ["typed_decimals", "typed_order", "decimal_inputs", "bouncer", "not_gate", "vote"]
NEURONS += ["strict", "strict_decimals"]


@pytest.fixture
def check(program, tmp_path):
    def simulate(network, rows, parameters=""):
        source = export(network, "verilog", name="xor")
        found, scales = run_verilog(program, tmp_path, network, source, rows, parameters)
        assert_exact(network, rows, unscaled(found, scales))

    return simulate


@pytest.mark.parametrize("name", CARDS)
def test_cards_on_and_beside_every_cut(check, name):
    network = AT_ONCE[name]
    # The last digit that each port holds.
    decimals = {"Blood sugar": 2, "big": 1, "total": 2}
    rows = [
        {
            column: round(
                value + turn % 3 // 2 * 10.0 ** -decimals.get(column, 0), decimals.get(column, 0)
            )
            if isinstance(value, float)
            else value
            for column, value in row.items()
        }
        for turn, row in enumerate(rows_for(network))
    ]
    rows += [rows[0] | {"Blood sugar": value} for value in (0.69, 6.34, 999.0)] * (
        name in CARDS[:2]
    )
    check(network, rows)


@pytest.mark.parametrize("name", [*NEURONS, "logic"])
def test_bits_by_default(check, name):
    network = AT_ONCE[name]
    rows = [row for row in rows_for(network) if set(row.values()) <= {0, 1}]
    check(network, rows)


@pytest.mark.parametrize("name", NEURONS)
def test_signed_numbers_to_their_limits(check, name):
    network = AT_ONCE[name]
    matrix = np.random.default_rng(0).choice(
        [-128, -2, -1, 0, 0, 1, 2, 127], (150, len(network.inputs))
    )
    rows = [dict(zip(network.inputs.order, row, strict=True)) for row in matrix.tolist()]
    check(network, rows, "#(.WIDTH(8), .SIGNED(1))")


@pytest.mark.parametrize("name", ["bipolar", "bipolar_xor"])
def test_a_bipolar_network_takes_signed_inputs_by_default(check, name):
    network = AT_ONCE[name]
    rows = network.truth_table().inputs.tolist()
    check(network, [dict(zip(network.inputs.order, row, strict=True)) for row in rows])


def test_a_neuron_that_separates_numbers_takes_signed_inputs_by_default(check):
    numbers = [[-3.0, 5.0], [2.0, 5.0], [9.0, 5.0], [12.0, 5.0]]
    network = separable(numbers, [0, 0, 1, 1]).neuron
    check(network, [{"x1": x1, "x2": x2} for x1, x2 in numbers])


def test_weights_beyond_32_bits(check):
    network = MCPNeuron([5e9, -5e9 + 1, 0.5], 1.25)
    check(network, [row for row in rows_for(network) if set(row.values()) <= {0, 1}])


@pytest.mark.parametrize("name", IN_TIME)
def test_a_net_in_time_is_clocked(check, name):
    check(IN_TIME[name], ticks_for(IN_TIME[name]))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("soft_neuron", "has the activation sigmoid"),
        ("step_layers", "neither whole nor typed decimals"),
        ("perceptron", "give typical rows"),
    ],
)
def test_says_why_it_cannot(name, reason):
    with pytest.raises(NeuronkitError, match=reason):
        export(AT_ONCE[name], "verilog")
