import re
import subprocess

import numpy as np
import pytest
from export.models import AT_ONCE, IN_TIME, rows_for, ticks_for
from export.oracle import assert_agrees

from neuronkit.core.columns import TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.wiring import MCPNeuron
from neuronkit.export.formats import export

CARDS = ["scorecard", "edited_card", "checklist", "awkward_card", "empty_card"]
NEURONS = ["typed_decimals", "typed_order", "decimal_inputs", "bouncer", "not_gate", "vote"]


@pytest.fixture
def check(program, tmp_path):
    def simulate(network, rows, parameters=""):
        source = export(network, "verilog", name="xor")
        inputs = re.findall(r"input wire (?:\[.*\] )?(in_\w+),(?:.* times (\d+))?", source)
        outputs = re.findall(
            r"output wire (?:signed )?(?:\[.*\] )?(\w+),?(?:  // times (\d+))?", source
        )
        ports = re.findall(r"input wire (?:\[.*\] )?(\w+)", source)
        shown = ", ".join(f"unit.{port}" for port, _ in outputs)
        lines = ["reset = 1; #1 clk = 1; #1 clk = 0; reset = 0;"] * network.runs_in_time
        for row in rows:
            for (port, scale), spec in zip(inputs, network.inputs.columns, strict=True):
                lines += assignments(port, int(scale or 1), spec, row[spec.name], ports)
            lines.append(f'#1 $display("{" %0d" * len(outputs)}", {shown});')
            lines += ["clk = 1; #1 clk = 0;"] * network.runs_in_time
        registers = "".join(f"reg [63:0] {port} = 0;\n" for port in ports)
        wiring = ", ".join(f".{port}({port})" for port in ports)
        bench = f"module bench;\n{registers}\\xor {parameters} unit({wiring});\ninitial begin\n"
        (tmp_path / "model.v").write_text(source, encoding="utf-8")
        (tmp_path / "bench.v").write_text(bench + "\n".join(lines) + "\nend\nendmodule\n")
        command = [program("iverilog"), "-g2001", "-Wall", "-o", "bench", "bench.v", "model.v"]
        built = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert not built.returncode, built.stderr
        assert "model.v" not in built.stderr
        printed = subprocess.check_output([program("vvp"), "bench"], cwd=tmp_path, text=True)
        found = []
        for line in printed.splitlines():
            values = zip(outputs, line.split(), strict=True)
            results = {port: int(value) / int(scale or 1) for (port, scale), value in values}
            found.append(results.values() if results.pop("valid", 1) else None)
        labels = getattr(network.readout, "labels", ())
        assert_agrees(network, rows, found, label=labels.index, without=["risk"])

    return simulate


def assignments(port, scale, spec, value, ports):
    flag = port.replace("in_", "blank_", 1)
    lines = [f"{flag} = {int(value is None)};"] * (flag in ports)
    if isinstance(spec, TextColumn):
        return [*lines, f"{port} = {[*spec.categories, value].index(value)};"]
    return [*lines, f"{port} = {round((value or 0) * scale)};"]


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


def test_weights_beyond_32_bits(check):
    network = MCPNeuron([5e9, -5e9 + 1, 0.5], 1.25)
    check(network, [row for row in rows_for(network) if set(row.values()) <= {0, 1}])


@pytest.mark.parametrize("name", IN_TIME)
def test_a_net_in_time_is_clocked(check, name):
    check(IN_TIME[name], ticks_for(IN_TIME[name]))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("soft_neuron", "is a sigmoid unit"),
        ("step_layers", "neither whole nor typed decimals"),
        ("perceptron", 'a blank in "size" counts as 0.25'),
    ],
)
def test_says_why_it_cannot(name, reason):
    with pytest.raises(NeuronkitError, match=reason):
        export(AT_ONCE[name], "verilog")
