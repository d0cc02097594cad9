"""Exact integer exports against the model itself, on this computer and on an ATmega328P."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from core.test_card import Grades
from export.chips import (
    AVR,
    PRINTING,
    STRICT,
    assert_exact,
    c_fields,
    c_rows,
    run_c,
    run_verilog,
    simulate,
    succeed,
    unscaled,
)
from export.models import AT_ONCE, IN_TIME, probes, single, ticks_for

from neuronkit import MCPNeuron, fit_table, gates
from neuronkit.core.cases import as_cases
from neuronkit.core.columns import Categories, NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Blank, Number, OneOf
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.network import Network
from neuronkit.core.outputs import TOTAL, Output, TotalTable
from neuronkit.core.readout import BaseReadout, Bits, Label, Quantity

CARDS = ["scorecard", "lenders_card", "edited_card", "checklist", "awkward_card", "empty_card"]
NEURONS = ["typed_decimals", "typed_order", "bouncer", "not_gate", "vote", "logic"]
NEURONS += ["strict", "strict_decimals", "bipolar", "bipolar_xor"]
# The ends of int16_t, but for the one that is a blank.
EXTREMES = [-32767.0, -1.0, 0.0, 0.0, 1.0, 2.0, 32767.0]


def random_network(seed):
    """Whole or typed weights on numbers, bands, blanks and categories."""
    random = np.random.default_rng(seed)
    cut, digits = round(random.normal() * 30, seed % 3), int(random.integers(3))
    columns = [*map(NumberColumn, "abc"), TextColumn("kind", ("p", "q", "r"))]
    features = [
        Number("a", blank=float(random.integers(-5, 5))),
        Number("b", blank=0 if seed % 2 else None),
        Band("c", **{random.choice(["above", "at_least", "below", "at_most"]): cut}),
        Blank("c"),
        OneOf("kind", ("p",), blank=True),
        OneOf("kind", ("q",), unseen=True),
    ]
    sizes = [*random.integers(1, 4, seed % 3), (1, 3, 2, 1)[seed % 4]]
    layers, start, width = [], 0, len(features)
    for depth, size in enumerate(sizes):
        step = random.random() < 0.6
        # Only step units allow for the rounding of typed decimals, and only at their own threshold.
        typed = step and depth == 0 and len(sizes) > 1
        most = random.choice([3, 300])
        weights = random.integers(-most, most + 1, (size, width)) / 10 ** (digits * typed)
        layers.append(
            Layer(
                [f"u{depth}{unit}" for unit in range(size)],
                range(start, start + width),
                weights,
                random.integers(-4, 5, size) / 2,
                "step" if step else random.choice(["relu", "identity"]).item(),
                vetoes=(random.random((size, width)) < 0.1) & (step and seed % 8 != 2),
                strict=step and seed % 4 == 2,
                bipolar=step and seed % 8 == 2,
            )
        )
        start, width = start + width, size
    readouts = [Label("y", (0, 1)), Label("y", (0, 1, 2)), Bits(("p", "q"), (start, start + 1))]
    return Network(Inputs(columns, features), tuple(layers), [*readouts, Quantity("y")][seed % 4])


def sparse_card():
    """Its risks are known at a few totals only, and they fall."""
    items = [(Band("age", at_least=10 * at), 2**at / 4) for at in range(7)]
    card = single([NumberColumn("age")], items, 8.1, kind="checklist")
    return card.with_risks([0.5, 3.3, 20], [0.9, 0.7, 0.01])


class Price(BaseReadout, frozen=True):
    """A readout with no labels, whose prediction comes from its table."""

    fitted_to: str
    target: str = "price"

    @property
    def table(self):
        price = Output("prediction", "the price", "table", values=(-1500.0, 2.5e6))
        return TotalTable((0.0, 31.75), (price,), self.fitted_to, "The price at each total")

    def outputs(self, network):
        return [*self.table.outputs, TOTAL]


def card_with(readout):
    card = sparse_card()
    return replace(card, readout=readout(replace(card, readout=readout("")).fingerprint()))


def extreme_rows(network, count=40):
    """Numbers at the ends of their type, and on and beside every cut, however finely."""
    random, columns = (
        np.random.default_rng(0),
        {name: [1.0] * count for name in network.inputs.order},
    )
    summed = {one.column for one in network.inputs.features if isinstance(one, Number)}
    for name, spec in network.inputs.specs.items():
        values = [*EXTREMES * 3, None] if name in summed else probes(network, spec)
        if network.kind == "logic":
            values = [0.0, 1.0]
        if name == "Blood sugar":  # Its cuts face both ways, so no rounding suits a third decimal.
            values = [0.69, 0.7, 0.71, 6.34, 6.35, 999.0, None]
        if name == "moles":
            values = [0.0, 2.4e-9, 2.49e-9, 2.5e-9, 3e-7]
        columns[name] = [values[at] for at in random.integers(len(values), size=count)]
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [*rows, dict.fromkeys(columns)]


MODELS = {name: AT_ONCE[name] for name in CARDS + NEURONS} | IN_TIME
MODELS |= {"sparse_card": sparse_card(), "huge": MCPNeuron([5e9, -5e9 + 1, 0.5], 1.25)}
MODELS["survival_card"] = AT_ONCE["survival_card"]
MODELS |= {"graded_card": card_with(Grades), "price_card": card_with(Price)}
MODELS["tiny_cut"] = single(
    [NumberColumn("moles", 0, 1e308)], [(Band("moles", at_least=2.5e-9), 1)], 1, kind="checklist"
)
MODELS |= {f"random{seed}": random_network(seed) for seed in range(24)}
ROWS = {
    name: ticks_for(network)[:40] if network.runs_in_time else extreme_rows(network)
    for name, network in MODELS.items()
}


@pytest.fixture(scope="module")
def jobs():
    sources = {name: one.export("c", integer=True, name=name) for name, one in MODELS.items()}
    return {name: (text, c_rows(MODELS[name], text, ROWS[name])) for name, text in sources.items()}


@pytest.fixture(scope="module")
def on_host(program, jobs, tmp_path_factory):
    return run_c(program, tmp_path_factory.mktemp("host"), jobs)


@pytest.mark.parametrize("name", MODELS)
def test_exact_at_every_cut_and_at_the_ends_of_the_type(jobs, on_host, name):
    source = jobs[name][0]
    assert_exact(MODELS[name], ROWS[name], unscaled(on_host[name], c_fields(source).values()))
    code = re.sub(r'/\*.*?\*/|".*?[^\\]"', "", source, flags=re.DOTALL)
    assert not re.search(r"float|double|\d\.\d", code)


@pytest.mark.parametrize("part", range(3))
def test_a_16_bit_int_gives_the_same(program, jobs, on_host, tmp_path, part):
    names = list(jobs)[part::3]
    found = run_c(program, tmp_path, {name: jobs[name] for name in names}, avr=True)
    assert found == {name: on_host[name] for name in names}


@pytest.mark.parametrize(
    "name", ["sparse_card", "graded_card", "price_card", *(f"random{seed}" for seed in range(24))]
)
def test_verilog_gives_the_same(program, on_host, tmp_path, name):
    source = MODELS[name].export("verilog", name="xor")
    found, _ = run_verilog(program, tmp_path, MODELS[name], source, ROWS[name], "#(16, 1)")
    assert found == on_host[name]


@pytest.mark.parametrize("compiler", [["g++"], ["avr-g++", *AVR]], ids=lambda words: words[0])
def test_is_also_cpp(program, jobs, tmp_path, compiler):
    (tmp_path / "all.cpp").write_text("".join(source for source, _ in jobs.values()), "utf-8")
    succeed(tmp_path, program(compiler[0]), *compiler[1:], "-std=c++11", *STRICT, "-c", "all.cpp")


def test_rows_show_the_decimals_of_a_neuron_set_by_hand(program, tmp_path):
    neuron = MCPNeuron({"volts": 1, "amps": 2.5}, 0.8)
    rows = [{"volts": volts / 100, "amps": amps / 10} for volts in range(99) for amps in (0, 1, 3)]
    said, matrix = [], [list(row.values()) for row in rows]
    source = neuron.export("c", integer=True, rows=matrix, report=said.append)
    assert "volts: times 100," in source
    assert "on 297 of 297 rows" in said[0]
    found = run_c(program, tmp_path, {"model": (source, c_rows(neuron, source, rows))})["model"]
    assert_exact(neuron, rows, unscaled(found, c_fields(source).values()))


@pytest.mark.parametrize("model", ["scorecard", "checklist", "perceptron", "mlp"])
def test_column_meanings_reach_the_chip(program, tmp_path, model):
    """Invented people, with special codes, tick boxes, several answers and rare categories."""
    random = np.random.default_rng(0)
    ratio, code = random.uniform(0.05, 9, 900).round(2), random.choice([1, 1, 1, 0, -7.5], 900)
    ticked, aches = random.random(900) < 0.3, random.random((900, 3)) < 0.4
    risk = np.select([code == 0, code < 0], [4, -4], ratio - 4.5) + 3 * ticked + 3 * aches[:, 0]
    table = pd.DataFrame(
        {
            "ratio": np.where(code == 1, ratio, code),
            "smoker": np.where(ticked, "Checked", None),
            "aches": [";".join(np.array(["back", "head", "knee"])[row]) or None for row in aches],
            "ill": risk + random.logistic(size=900) > 2,
        }
    )
    special = {"ratio": [0, -7.5]}
    network = fit_table(table, "ill", model=model, special=special, validate=False).network
    specs = network.inputs.specs
    assert specs["ratio"].special
    assert model == "checklist" or any(getattr(spec, "listed_in", "") for spec in specs.values())

    table.loc[0] = [None, None, None, True]
    typed = as_cases(table, network.inputs, nan_is_blank=True).columns
    cells = {
        name: [column.names[at] if at >= 0 else None for at in column.codes]
        if isinstance(column, Categories)
        else [None if np.isnan(value) else value for value in column.tolist()]
        for name, column in typed.items()
    }
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    options = {} if network.card else {"rows": table}
    source = network.export("c", integer=True, **options)
    found = run_c(program, tmp_path, {"model": (source, c_rows(network, source, rows))})["model"]
    labels = [row and network.readout.labels[row[0]] for row in found]
    assert (network.predict(table) == labels).mean() >= (1 if network.card else 0.995)
    if network.card:
        assert [row[1] for row in found[1:]] == network.weighted_sum(table[1:]).tolist()
    module = network.export("verilog", name="xor", **options)
    assert run_verilog(program, tmp_path, network, module, rows[:100])[0] == found[:100]


@pytest.mark.parametrize("name", ["graded_card", "price_card", "lenders_card", "bipolar_xor"])
def test_rows_confirm_an_exact_export(name):
    said = []
    MODELS[name].export("verilog", rows=pd.DataFrame(ROWS[name]), report=said.append)
    assert re.search(r"is exact.*(\(100%\)|by at most 0)\.$", said[0])


def test_a_tiny_cut_keeps_its_digits(jobs):
    assert "moles: times 10000000000, rounded down" in jobs["tiny_cut"][0]


def test_refuses_sums_beyond_64_bits():
    with pytest.raises(NeuronkitError, match="more than 64 bits"):
        MCPNeuron([1e15, 1], 1).export("c", integer=True)


def test_a_card_is_never_approximated():
    card = AT_ONCE["checklist"]
    edited = replace(card, layers=(Layer(["total"], range(3), [[1 / 3, 1, 1]], [2]),))
    with pytest.raises(NeuronkitError, match="Round the card's points"):
        edited.export("c", integer=True, rows={"big": [1], "total": [1], "flag": ["True"]})


def test_a_gate_in_ordinary_c_runs_with_32_bit_doubles(program, tmp_path):
    gates.AND(2).export("c", tmp_path / "model.c")
    (tmp_path / "main.c").write_text(
        PRINTING
        + """
        #include "model.c"
        int main(void) {
            const double rows[][2] = {{0, 0}, {0, 1}, {1, 1}, {0.7, 1.3}, {3e7, -3e7}};
            for (int at = 0; at < 5; at++) {
                model_result result;
                const model_status status = model_predict(rows[at], &result);
                show(status == MODEL_OK ? result.prediction : status == MODEL_NOT_WHOLE ? 7 : 9);
            }
            put('\\n');
            STOP;
        }"""
    )
    succeed(tmp_path, program("avr-gcc"), *AVR, "-std=c99", *STRICT, "main.c", "-omain.elf", "-lm")
    printed = simulate(program, tmp_path)
    assert "#0#0#1#7#7" in printed


def test_other_ordinary_c_points_an_avr_to_integers(program, tmp_path):
    AT_ONCE["typed_decimals"].export("c", tmp_path / "model.c")
    with pytest.raises(AssertionError, match="Export it again with --integer"):
        succeed(tmp_path, program("avr-gcc"), *AVR, "-std=c99", "-c", "model.c")
