"""What one column is worth, as a list of cases: a card's points, or a single input's 0 or 1."""

from collections.abc import Sequence

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import Categories, ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.features import Band, Feature, Number
from neuronkit.core.inputs import Inputs
from neuronkit.export.syntax import Case, Syntax


def unanswerable(inputs: Inputs, syntax: Syntax) -> str | None:
    """The condition under which a row gets no prediction, as in `Inputs.answerable`."""
    if needed := [spec for spec in inputs.columns if spec.name in inputs.needed]:
        return syntax.any_of(list(map(syntax.is_blank, needed)))
    return syntax.all_of(list(map(syntax.is_blank, inputs.columns))) if inputs.columns else None


def input_value(spec: ColumnSpec, feature: Feature, syntax: Syntax) -> str:
    if not isinstance(feature, Number):
        return column_points(spec, [feature], np.ones(1), syntax)
    if feature.blank is None:
        return syntax.cell(spec)
    return syntax.choose([(syntax.is_blank(spec), syntax.number(feature.blank))], syntax.cell(spec))


def column_points(
    spec: ColumnSpec, features: Sequence[Feature], weights: FloatArray, syntax: Syntax
) -> str:
    """The weights of the features that hold, added up. The model itself is asked for each case."""
    inputs = Inputs([spec], features)
    if isinstance(spec, TextColumn):
        blank, cases, otherwise = _by_category(spec, inputs, weights, syntax)
    else:
        blank, cases, otherwise = _by_band(spec, inputs, weights, syntax)
    if_blank = (syntax.is_blank(spec), syntax.number(blank))
    return syntax.choose([if_blank, *cases], syntax.number(otherwise))


def _by_category(
    spec: TextColumn, inputs: Inputs, weights: FloatArray, syntax: Syntax
) -> tuple[float, list[Case], float]:
    names = (*spec.categories, "\0")
    probes = Categories(np.arange(-1, len(names)), names)
    blank, *known, unseen = (inputs.encode({spec.name: probes}) @ weights).tolist()
    groups: dict[float, list[int]] = {}
    for code, points in enumerate(known):
        if points != unseen:
            groups.setdefault(points, []).append(code)
    cases = [(syntax.among(spec, codes), syntax.number(points)) for points, codes in groups.items()]
    return blank, cases, unseen


def _by_band(
    spec: NumberColumn, inputs: Inputs, weights: FloatArray, syntax: Syntax
) -> tuple[float, list[Case], float]:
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
    return blank, cases, points[-1]
