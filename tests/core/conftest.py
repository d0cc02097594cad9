import pytest

from neuronkit import Network
from neuronkit.core.columns import NumberColumn, TextColumn
from neuronkit.core.features import Band, OneOf
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.readout import Label


@pytest.fixture
def card():
    inputs = Inputs(
        [NumberColumn("age", 18, 90), TextColumn("smoker", ("no", "yes"))],
        [
            Band("age", below=60, blank=True),
            Band("age", at_least=60),
            OneOf("smoker", ("no",), blank=True, unseen=True),
            OneOf("smoker", ("yes",)),
        ],
    )
    layer = Layer(["total"], range(4), [[0, 3, 0, 2]], [3], tolerance=0)
    network = Network(inputs, (layer,), Label("state", ("well", "ill"), (0.7, 0.3)), "scorecard")
    return network.with_risks([0, 2, 3, 5], [0.1, 0.4, 0.6, 0.9])
