"""What neuronkit raises and warns."""


class NeuronkitError(ValueError):
    """A mistake in the user's input. The message gives the place, the cause and the fix."""


class NeuronkitWarning(UserWarning):
    """The work finished, but the user should know something about the result."""
