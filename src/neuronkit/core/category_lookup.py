"""All the inputs that come from one text column, as a table to look categories up in."""

from collections.abc import Sequence

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.columns import Categories, Column, TextColumn
from neuronkit.core.features import Feature, OneOf
from neuronkit.core.naming import category_key

_UNSEEN, _BLANK = -2, -1


class CategoryLookup:
    """`values` has lines for the known categories, then one for any other, then one for a blank.

    Its columns are the network's inputs at the positions `inputs`. Categories that set the same
    inputs share a line, so that thousands of rare ones cost no more than one.
    """

    def __init__(self, spec: TextColumn, features: Sequence[Feature]) -> None:
        self.inputs = [at for at, feature in enumerate(features) if feature.column == spec.name]
        own = [features[at] for at in self.inputs]
        sets: dict[str, tuple[int, ...]] = dict.fromkeys(map(category_key, spec.categories), ())
        for place, feature in enumerate(own):
            for name in feature.categories if isinstance(feature, OneOf) else ():
                sets[category_key(name)] += (place,)
        lines = {places: line for line, places in enumerate(dict.fromkeys(sets.values()))}
        self._line_of = {key: lines[places] for key, places in sets.items()}
        self.values = np.zeros((len(lines) + 2, len(own)), bool)
        for places, line in lines.items():
            self.values[line, list(places)] = True
        self.values[_UNSEEN] = [isinstance(feature, OneOf) and feature.unseen for feature in own]
        self.values[_BLANK] = [not isinstance(feature, OneOf) or feature.blank for feature in own]

    def lines(self, column: Column, rows: slice = slice(None)) -> IntArray:
        """Each row's line of `values`."""
        assert isinstance(column, Categories)
        lines = [self._line_of.get(key, _UNSEEN) for key in column.keys]
        return np.array([*lines, _BLANK])[column.codes[rows]]
