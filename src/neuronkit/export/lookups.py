"""What one column is worth, as a list of cases: a card's points, or a single input's 0 or 1."""

from collections.abc import Sequence

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.columns import Categories, ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.features import Band, Feature, Number
from neuronkit.core.inputs import Inputs
from neuronkit.export.syntax import Case, Syntax


def unanswerable(inputs: Inputs, syntax: Syntax) -> str | None:
    """The condition under which a row gets no prediction, as in `Inputs.answerable`."""
    if needed := [spec for spec in inputs.columns if spec.name in inputs.needed]:
        return syntax.any_of(list(map(syntax.is_blank, needed)))
    return syntax.all_of(list(map(syntax.is_blank, inputs.columns))) if inputs.columns else None


def input_values(inputs: Inputs, syntax: Syntax) -> list[str]:
    values = {
        at: _number_input(inputs.specs[feature.column], feature, syntax)
        for at, feature in inputs.numeric.items()
    }
    for name, lookup in inputs.lookups.items():
        spec = inputs.specs[name]
        assert isinstance(spec, TextColumn)
        for at, holds in zip(lookup.inputs, _each_category(spec, inputs).T, strict=True):
            values[at] = _by_category(spec, holds.astype(float), syntax)
    return [values[at] for at in range(len(inputs))]


def column_points(
    spec: ColumnSpec, features: Sequence[Feature], weights: FloatArray, syntax: Syntax
) -> str:
    """The weights of the features that hold, added up. The model itself is asked for each case."""
    inputs = Inputs([spec], features)
    if isinstance(spec, TextColumn):
        return _by_category(spec, _each_category(spec, inputs) @ weights, syntax)
    return _by_band(spec, inputs, weights, syntax)


def _number_input(spec: ColumnSpec, feature: Feature, syntax: Syntax) -> str:
    if not isinstance(feature, Number):
        return column_points(spec, [feature], np.ones(1), syntax)
    if feature.blank is None:
        return syntax.cell(spec)
    return syntax.choose([(syntax.is_blank(spec), syntax.number(feature.blank))], syntax.cell(spec))


def _each_category(spec: TextColumn, inputs: Inputs) -> BoolArray:
    """The column's inputs for each known category, then for a new one, then for a blank."""
    names, lookup = (*spec.categories, "\0"), inputs.lookups[spec.name]
    return lookup.values[lookup.lines(Categories(np.append(np.arange(len(names)), -1), names))]


def _by_category(spec: TextColumn, lines: FloatArray, syntax: Syntax) -> str:
    """`lines` has the points for each row of `_each_category`."""
    unseen, blank = lines[-2:].tolist()
    groups: dict[float, list[int]] = {}
    for code in np.flatnonzero(lines[:-2] != unseen).tolist():
        groups.setdefault(float(lines[code]), []).append(code)
    cases = [(syntax.among(spec, codes), syntax.number(points)) for points, codes in groups.items()]
    return _chosen(spec, blank, cases, unseen, syntax)


def _chosen(
    spec: ColumnSpec, blank: float, cases: list[Case], otherwise: float, syntax: Syntax
) -> str:
    if_blank = (syntax.is_blank(spec), syntax.number(blank))
    return syntax.choose([if_blank, *cases], syntax.number(otherwise))


def _by_band(spec: NumberColumn, inputs: Inputs, weights: FloatArray, syntax: Syntax) -> str:
    bands = (feature for feature in inputs.features if isinstance(feature, Band))
    ends = sorted(
        {(cut, "<" if sign in (">=", "<") else "<=") for band in bands for sign, cut in band.bounds}
    )
    highest = [np.nextafter(cut, -np.inf) if sign == "<" else cut for cut, sign in ends]
    probes = np.array([np.nan, *highest, np.inf])
    blank, *points = (inputs.encode({spec.name: probes}) @ weights).tolist()
    cases = [
        (f"{syntax.cell(spec)} {sign} {syntax.number(cut)}", syntax.number(here))
        for (cut, sign), here, above in zip(ends, points, points[1:], strict=False)
        if here != above
    ]
    return _chosen(spec, blank, cases, points[-1], syntax)
