"""All the inputs that come from one text column, as a table with a line per category."""

from collections.abc import Sequence

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.columns import Categories, Column, TextColumn
from neuronkit.core.features import Feature, OneOf
from neuronkit.core.naming import category_key

_UNSEEN, _BLANK = -2, -1


class CategoryLookup:
    """`values` has a line per known category, then one for any other, then one for a blank.

    Its columns are the network's inputs at the positions `inputs`.
    """

    def __init__(self, spec: TextColumn, features: Sequence[Feature]) -> None:
        self.inputs = [at for at, feature in enumerate(features) if feature.column == spec.name]
        self._line_of = {category_key(name): line for line, name in enumerate(spec.categories)}
        self.values = np.zeros((len(spec.categories) + 2, len(self.inputs)), bool)
        for holds, at in zip(self.values.T, self.inputs, strict=True):
            feature = features[at]
            holds[_BLANK] = not isinstance(feature, OneOf) or feature.blank
            if isinstance(feature, OneOf):
                holds[[self._line_of[category_key(name)] for name in feature.categories]] = True
                holds[_UNSEEN] = feature.unseen

    def lines(self, column: Column, rows: slice = slice(None)) -> IntArray:
        """Each row's line of `values`."""
        assert isinstance(column, Categories)
        lines = [self._line_of.get(key, _UNSEEN) for key in column.keys]
        return np.array([*lines, _BLANK])[column.codes[rows]]
