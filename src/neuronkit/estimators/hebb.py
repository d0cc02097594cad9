"""Hebb's rule for scikit-learn."""

from neuronkit.estimators.linear import LinearClassifier
from neuronkit.learn.examples import Examples
from neuronkit.learn.hebb import learn_hebb


class HebbClassifier(LinearClassifier):
    """Weights that add up input × answer over the rows, with answers of +1 and -1.

    A column of two values counts as -1 and +1. The fitted weights apply to raw values.

    >>> model = HebbClassifier().fit([[-1, -1], [-1, 1], [1, -1], [1, 1]], [-1, -1, -1, 1])
    >>> model.weights_.tolist(), model.bias_
    ([2.0, 2.0], -2.0)
    """

    def _learn(self, examples: Examples) -> tuple[str, ...]:
        fit = learn_hebb(examples)
        self.network_, self.history_ = fit.network, [fit.errors]
        return fit.notes
