"""A card's lines, in the words a person fills it in by."""

from dataclasses import dataclass

from neuronkit.core.features import Band, Blank, Feature, Number, OneOf
from neuronkit.core.naming import number_text
from neuronkit.core.network import Network


@dataclass(frozen=True)
class CardLine:
    """`input` is the line's position among the network's inputs."""

    column: str
    condition: str
    points: float
    input: int


def card_lines(network: Network) -> list[CardLine]:
    """A line per input, with each column's lines together."""
    features = network.inputs.features
    lines = [
        CardLine(feature.column, condition(feature), float(points), at)
        for at, (feature, points) in enumerate(zip(features, network.weights, strict=True))
    ]
    columns = list(dict.fromkeys(feature.column for feature in features))
    return sorted(lines, key=lambda line: columns.index(line.column))


def condition(feature: Feature) -> str:
    """All that makes the input 1: "50 to under 60, or blank"."""
    match feature:
        case Number():
            return "per unit"
        case Blank():
            return "blank"
        case Band():
            parts = [_band(feature)]
        case OneOf():
            parts = [", ".join(feature.categories)] if feature.categories else []
            parts += ["anything else"] * feature.unseen
    *others, last = parts + ["blank"] * feature.blank or ["nothing"]
    return f"{', '.join(others)}, or {last}" if others else last


def _band(band: Band) -> str:
    cuts = {sign: number_text(cut) for sign, cut in band.bounds}
    if len(cuts) == 2:
        (low_sign, low), (high_sign, high) = cuts.items()
        if low == high:
            return low
        return f"{'over ' * (low_sign == '>')}{low} to {'under ' * (high_sign == '<')}{high}"
    words = {">": "over {}", ">=": "{} or more", "<": "under {}", "<=": "{} or less"}
    return next((words[sign].format(cut) for sign, cut in cuts.items()), "any number")
