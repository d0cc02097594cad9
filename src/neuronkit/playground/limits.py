"""The most that the playground takes on. The commands and the library go further."""

from neuronkit.core.errors import NeuronkitError

MEGABYTE = 1_000_000
FILE_MEGABYTES = 50
UNPACKED_MEGABYTES = 250
# A file travels as base64, which is a third larger.
REQUEST_MEGABYTES = 70
TABLE_CELLS = 10_000_000
NEURON_INPUTS = 6
POINTS = 1000
PERCEPTRON_EPOCHS = 1000
DESCENT_EPOCHS = 5000
MLP_EPOCHS = 5000
HIDDEN_UNITS = 8
LOGIC_INPUTS = 8
LOGIC_OUTPUTS = 8
TICKS = 64
CARD_SIZE = 12
CARD_LINES = 400
MODEL_CHARACTERS = 2_000_000


def require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise NeuronkitError(f"The playground's limit is {limit:,} {what}, and this is {count:,}.")
