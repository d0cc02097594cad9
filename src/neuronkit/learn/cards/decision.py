"""Choosing the total from which a card says "positive"."""

from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.learn.registry import is_size, require_settings


@dataclass(frozen=True)
class DecisionRule:
    """Decide by the costs of the two mistakes, or by a least sensitivity or specificity."""

    false_positive_cost: float = 1.0
    false_negative_cost: float = 1.0
    min_sensitivity: float | None = None
    min_specificity: float | None = None

    def __post_init__(self) -> None:
        rules = {
            name: (is_size(cost := getattr(self, name)) and cost > 0, "a number above 0")
            for name in ("false_positive_cost", "false_negative_cost")
        }
        for name in ("min_sensitivity", "min_specificity"):
            share = getattr(self, name)
            valid = share is None or (is_size(share) and share <= 1)
            rules[name] = (valid, "a share from 0 to 1, such as 0.8")
        require_settings(self, rules)
        if self.has_minimum and self.false_positive_cost != self.false_negative_cost:
            raise NeuronkitError(
                "Costs and a minimum sensitivity or specificity each set the threshold. Give one."
            )

    @property
    def minimums(self) -> dict[str, float]:
        wanted = {"sensitivity": self.min_sensitivity, "specificity": self.min_specificity}
        return {measure: least for measure, least in wanted.items() if least}

    @property
    def has_minimum(self) -> bool:
        return self.min_sensitivity is not None or self.min_specificity is not None

    def threshold(
        self, totals: FloatArray, risks: FloatArray, positives: FloatArray, negatives: FloatArray
    ) -> float:
        """Pick from rising totals, given each one's risk and training rows.

        One more than the last total means that the card never says "positive".
        """
        if self.has_minimum:
            chosen = self._meeting_minimum(positives, negatives)
        else:
            quiet = risks * self.false_negative_cost <= (1 - risks) * self.false_positive_cost
            chosen = int(np.count_nonzero(quiet))
        return float(totals[chosen] if chosen < len(totals) else totals[-1] + 1)

    def _meeting_minimum(self, positives: FloatArray, negatives: FloatArray) -> int:
        """Meet the minimum, and do as well as possible on the other measure."""
        missed, cleared = np.append(0, positives.cumsum()), np.append(0, negatives.cumsum())
        sensitivity, specificity = 1 - missed / missed[-1], cleared / cleared[-1]
        sensitive = sensitivity >= (self.min_sensitivity or 0) - 1e-12
        allowed = np.flatnonzero(sensitive & (specificity >= (self.min_specificity or 0) - 1e-12))
        if not len(allowed):
            raise NeuronkitError(
                f"No threshold gives both sensitivity {self.min_sensitivity:g} and specificity "
                f"{self.min_specificity:g}: at that sensitivity, the best specificity is "
                f"{specificity[sensitive].max():.3f}. Lower one of them, or allow a larger card."
            )
        if self.min_sensitivity is None:
            return int(max(allowed, key=lambda at: (sensitivity[at], specificity[at])))
        return int(max(allowed, key=lambda at: (specificity[at], sensitivity[at])))
