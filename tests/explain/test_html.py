import re
from html import unescape

import pytest

from neuronkit import MCPNeuron, card, circuits, gates, nets_in_time

SCRIPT = "<script>alert(1)</script>"


def table_rows(html):
    rows = re.findall(r"<tr>(.*?)</tr>", html, re.DOTALL)
    return [[unescape(cell) for cell in re.findall(r"<t[hd][^>]*>(.*?)</t", row)] for row in rows]


def test_a_gate_shows_its_weights_rule_and_truth_table():
    html = gates.NAND()._repr_html_()
    rows = table_rows(html)
    assert ["x1", "-1", ""] in rows
    assert rows[-4:] == [["0", "0", "1"], ["0", "1", "1"], ["1", "0", "1"], ["1", "1", "0"]]
    assert "at least -1" in html


def test_a_card_shows_its_lines_and_only_risks_that_fit_it():
    typed = card({"age": {">= 75": 2}}, threshold=2)
    assert ["75 or more", "2"] in table_rows(typed._repr_html_())
    assert "no risks" in typed._repr_html_()
    assert "<dd>64%</dd>" in typed.with_risks([0, 2], [0.1, 0.64])._repr_html_()


@pytest.mark.parametrize("network", [circuits.adder(3), nets_in_time.heat_illusion()], ids=repr)
def test_a_network_has_a_line_for_each_neuron(network):
    assert network._repr_html_().count("fires if") == network.n_neurons


def test_a_wide_neuron_says_what_it_leaves_out():
    html = MCPNeuron(range(1, 2001), 5)._repr_html_()
    assert "The 40 strongest of 2,000 inputs" in html
    assert table_rows(html)[-1] == ["x2000", "2000", ""]


@pytest.mark.parametrize(
    "network",
    [
        MCPNeuron({SCRIPT: 1}, 1, name=SCRIPT),
        card({SCRIPT: {"> 1": 1}}, threshold=1, target=SCRIPT),
    ],
    ids=["neuron", "card"],
)
def test_names_stay_text(network):
    html = network._repr_html_()
    assert "<script" not in html
    assert SCRIPT in unescape(html)
    assert "tex2jax_ignore" in html
