"""A lender's scale: points to double the odds, a higher total being safer (Siddiqi, 2006)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.card import Card
from neuronkit.core.network import Network
from neuronkit.core.outputs import LenderScale
from neuronkit.learn.registry import is_size, require_settings

_USUAL = {"pdo": 20.0, "base_score": 600.0, "base_odds": 50.0}
# Under this a whole point is too coarse a step in the odds to keep a card's lines apart.
_LEAST_PDO = 5
_LARGEST = 100_000
# The factor may stray this far from the exact one, nearest first, if rounding then changes no
# decision. Further would find such a rounding more often, and make the stated odds less true.
_STRETCHES = sorted(np.linspace(0.98, 1.02, 41).tolist(), key=lambda stretch: abs(stretch - 1))


@dataclass(frozen=True)
class Scaling:
    """With any of these given, the card is scaled, and the others take their usual values.

    Attributes
    ----------
    pdo : float, optional
        The points that double the odds against the positive class. Usually 20.
    base_score, base_odds : float, optional
        The total at which those odds are `base_odds` to 1. Usually 600 and 50.

    Examples
    --------
    >>> Scaling().is_wanted, Scaling(pdo=40).score(100 / 1)
    (False, 640.0)
    """

    pdo: float | None = None
    base_score: float | None = None
    base_odds: float | None = None

    def __post_init__(self) -> None:
        pdo, score, odds = self._values()
        rules = {
            "pdo": (is_size(pdo) and _LEAST_PDO <= pdo <= 1000, f"from {_LEAST_PDO} to 1000"),
            "base_score": (is_size(score) and score <= _LARGEST, f"from 0 to {_LARGEST:,}"),
            "base_odds": (is_size(odds) and odds > 0, "a number above 0, such as 50 for 50 to 1"),
        }
        require_settings(self, rules)

    def _values(self) -> list[float]:
        given = ((getattr(self, name), usual) for name, usual in _USUAL.items())
        return [usual if value is None else value for value, usual in given]

    @property
    def is_wanted(self) -> bool:
        return self != Scaling()

    def or_that_of(self, card: Network) -> "Scaling":
        """With whatever is not given taken from the scale that this card is on, if any."""
        if (scale := card.readout.scale) is None:
            return self
        lacking = (name for name in _USUAL if getattr(self, name) is None)
        return replace(self, **{name: getattr(scale, name) for name in lacking})

    def score(self, odds: float) -> float:
        """The total that stands for these odds against the positive class."""
        pdo, base_score, base_odds = self._values()
        return base_score + pdo * math.log2(odds / base_odds)

    def applied(self, network: Network, *, keep_specificity: bool = False) -> Network:
        """A fitted scorecard with its lines worth new whole points, and its risks carried over.

        It makes the same decisions wherever a rounding allows that. Otherwise it also flags a few
        rows next to the threshold, or with `keep_specificity` passes a few. A card whose risk
        is the same at every total has no odds to scale, and is returned as it is.
        """
        card, table = network.card, network.risks
        if not self.is_wanted or card is None or table is None or np.ptp(table.risks) < 1e-9:
            return network
        pdo, base_score, base_odds = self._values()
        totals, risks = np.array(table.totals), np.array(table.risks)
        slope, intercept = table.log_odds_line()
        exact = slope * pdo / math.log(2)
        # A stretch turns about the middle of the card, where it does least harm.
        pivot = float(totals.mean())
        pivot_score = self.score(math.exp(-intercept - slope * pivot))

        def rounding(stretch: float) -> _Rounding:
            return _Rounding.of(card, exact * stretch, pivot, pivot_score)

        tried = map(rounding, _STRETCHES)
        chosen = next((one for one in tried if one.keeps_decisions), None) or rounding(1)
        threshold = chosen.lowest_passed
        if not (chosen.keeps_decisions or keep_specificity):
            threshold = chosen.highest_flagged + 1
        scale = LenderScale(float(pdo), float(base_score), float(base_odds))
        scaled = replace(
            network,
            layers=(
                replace(
                    network.neuron, weights=chosen.weights[None], thresholds=np.array([threshold])
                ),
            ),
            readout=network.readout.but(higher_is_safer=True, scale=scale),
        )
        # The table stands at round totals. Half a doubling apart, a straight line errs by 1.5%.
        step = round(pdo / 2)
        low, high = ((end - round(base_score)) / step for end in (chosen.lowest, chosen.highest))
        entries = round(base_score) + step * np.arange(math.floor(low), math.ceil(high) + 1)
        unscaled = pivot + (pivot_score - entries) / chosen.factor
        beyond = unscaled - unscaled.clip(totals[0], totals[-1])
        at_entries = np.interp(unscaled, totals, np.log(risks / (1 - risks))) + slope * beyond
        return scaled.with_risks(entries, 1 / (1 + np.exp(-at_entries)))


@dataclass(frozen=True)
class _Rounding:
    """Whole points at `factor` for each old one, and the new totals that matter."""

    factor: float
    weights: FloatArray
    lowest: float
    highest: float
    highest_flagged: float
    lowest_passed: float

    @property
    def keeps_decisions(self) -> bool:
        return self.highest_flagged < self.lowest_passed

    @staticmethod
    def of(card: Card, factor: float, pivot: float, pivot_score: float) -> "_Rounding":
        """Each item's riskiest line gets an equal share of the lowest score."""
        weights = np.zeros(len(card.lines))
        gains = [np.rint(factor * (item.weights.max() - item.weights)) for item in card.items]
        # What rounding adds on average is taken off again, so that the scale is not shifted.
        drift = sum(
            (gain - factor * (item.weights.max() - item.weights)).mean()
            for item, gain in zip(card.items, gains, strict=True)
        )
        riskiest = sum(item.weights.max() for item in card.items)
        floor = round(pivot_score - factor * (riskiest - pivot) - drift)
        share, spare = divmod(floor, len(card.items))
        # For each old total, the lowest and the highest new total of a row that scores it.
        spans = {0.0: (0.0, 0.0)}
        for at, (item, gain) in enumerate(zip(card.items, gains, strict=True)):
            weights[list(item.inputs)] = points = gain + share + (at < spare)
            earlier, spans = spans, {}
            for old, new in set(zip(item.weights.tolist(), points.tolist(), strict=True)):
                for total, (low, high) in earlier.items():
                    least, most = spans.get(total + old, (math.inf, -math.inf))
                    spans[total + old] = min(least, low + new), max(most, high + new)
        lowest, highest = min(spans.values())[0], max(high for _, high in spans.values())
        flagged = (high for total, (_, high) in spans.items() if card.flags(total))
        passed = (low for total, (low, _) in spans.items() if not card.flags(total))
        ends = max(flagged, default=lowest - 1), min(passed, default=highest + 1)
        return _Rounding(factor, weights, lowest, highest, *ends)
