import json
import subprocess

import pytest
from export.models import AT_ONCE, AWKWARD, IN_TIME, LARGE

from neuronkit.core.wiring import MCPNeuron
from neuronkit.export.formats import export


@pytest.fixture
def draw(program):
    def drawn(network):
        """The text of each node, and of each edge with its ends, as Graphviz laid them out."""
        source = export(network, "dot").encode()
        done = subprocess.run([program("dot"), "-Tjson"], input=source, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        graph = json.loads(done.stdout)

        def text(item):
            return [part["text"] for part in item.get("_ldraw_", []) if "text" in part]

        nodes = {node["_gvid"]: text(node) for node in graph["objects"] if "pos" in node}
        edges = [
            (nodes[one["tail"]][0], nodes[one["head"]][0], *text(one)) for one in graph["edges"]
        ]
        return list(nodes.values()), edges

    return drawn


@pytest.mark.parametrize("name", ["scorecard", "empty_card", "logic", "mlp_softmax", "ten_classes"])
def test_draws_every_connection(draw, name):
    network = AT_ONCE[name]
    connections = sum(layer.connected.sum() for layer in network.layers)
    assert len(draw(network)[1]) == connections + len(network.output_signals)


def test_weights_vetoes_and_delays(draw):
    nodes, edges = draw(IN_TIME["heat"])
    assert ["chill", "≥ 2"] in nodes
    assert ("cold", "brief", "1", "after 2 ticks") in edges
    assert ("cold", "brief", "veto", "after 1 tick") in edges


def test_names_stay_text(draw):
    names = [*AWKWARD, "\\N &lt;"]
    nodes, _ = draw(MCPNeuron(dict.fromkeys(names, 1), 1))
    assert nodes[: len(names)] == [[name.replace("\n", " ")] for name in names]


def test_a_large_network_is_drawn_by_layers(draw):
    assert ("2,000 inputs", "1 step unit", "2,000 connections") in draw(LARGE["wide"])[1]
