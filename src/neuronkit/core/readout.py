"""How a network's units become an answer, and the columns of results that go with it.

A new kind of outcome is a new readout. Scoring, the displays and the exports loop over the
`Output`s that it declares, and never ask which readout they hold.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar, TypeAlias

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import Record
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted, listed, number_text
from neuronkit.core.outputs import (
    TOTAL,
    ByTotal,
    LenderScale,
    Output,
    RiskTable,
    TotalTable,
    TrainingShares,
)

if TYPE_CHECKING:
    from neuronkit.core.network import Network

LabelValue: TypeAlias = str | bool | int | float


class BaseReadout(Record, frozen=True):
    """What every readout can say. The defaults are those of one that gives no labels."""

    foretells: ClassVar[str] = "risks"  # What a card's table holds, for a message.

    if TYPE_CHECKING:

        @property
        def target(self) -> str: ...

    @property
    def labels(self) -> tuple[LabelValue, ...]:
        return ()

    @property
    def positive(self) -> LabelValue | None:
        return None

    @property
    def horizons(self) -> tuple[float, ...]:
        """The times by which it gives the risk of an event."""
        return ()

    @property
    def subject(self) -> str:
        """What is predicted, for a title: "price", or "died = yes"."""
        return self.target if self.positive is None else f"{self.target} = {self.positive}"

    @property
    def n_units(self) -> int:
        """The size of the last layer."""
        return 1

    @property
    def suits_card(self) -> bool:
        return False

    @property
    def table(self) -> TotalTable | None:
        """The table as it is stored. `Network.table` withholds one that an edit has outdated."""
        return None

    @property
    def training(self) -> TrainingShares | None:
        """A readout that suits a card has this as a field."""
        return None

    @property
    def scale(self) -> LenderScale | None:
        return None

    def ladder(self, threshold: float) -> tuple[tuple[float, ...], tuple[int, ...]]:
        """For one output unit: the sums at which the label changes, and the labels' positions.

        Both go by rising sum, so there is one more label than there are thresholds.
        """
        return (), ()

    def probabilities(self, totals: FloatArray) -> FloatArray | None:
        """Each label's chance at these totals, by the table."""
        return None

    def outputs(self, network: "Network") -> list[Output]:
        """The columns of results, the prediction first."""
        raise NotImplementedError

    def check(self, layers: Sequence[Layer], n_signals: int) -> None:
        if not layers or len(layers[-1].units) != self.n_units:
            raise NeuronkitError(
                f'To give "{self.target}", the last layer needs {counted(self.n_units, "unit")}.'
            )


class Bits(BaseReadout, frozen=True):
    """The values of the chosen signals, each under its output's name."""

    names: tuple[str, ...]
    signals: tuple[int, ...]

    @property
    def target(self) -> str:
        return self.names[0]

    def outputs(self, network: "Network") -> list[Output]:
        if len(self.names) > 1:
            return [Output(name, "", "signal", place=at) for at, name in enumerate(self.names)]
        prediction = Output("prediction", self.target, "signal")
        return [prediction, TOTAL] if network.n_neurons == 1 else [prediction]

    def check(self, layers: Sequence[Layer], n_signals: int) -> None:
        known = all(0 <= signal < n_signals for signal in self.signals)
        if not known or not 0 < len(self.signals) == len(self.names):
            raise NeuronkitError("A network needs outputs, each of them an input or a unit.")


class Label(BaseReadout, frozen=True, tag="label"):
    """With two labels, the last layer is one unit, which fires for the second, positive label.

    With more, it has a unit for each; the largest sum minus threshold wins, the first on a tie.
    On a card with `higher_is_safer`, the positive label goes with the totals under the threshold.
    `shares` are the labels' shares of the training rows. With `one_vs_rest`, the first of two
    labels stands for every class but the second.
    """

    target: str
    labels: tuple[LabelValue, ...]
    shares: tuple[float, ...] = ()
    risks: RiskTable | None = None
    higher_is_safer: bool = False
    one_vs_rest: bool = False
    training: TrainingShares | None = None
    scale: LenderScale | None = None

    def __post_init__(self) -> None:
        if self.scale and not self.higher_is_safer:
            raise NeuronkitError('A lender\'s "scale" needs "higher_is_safer": true.')
        if self.one_vs_rest and len(self.labels) != 2:
            raise NeuronkitError(f'"{self.target}" needs two labels to set one against the rest.')
        if len(self.labels) < 2 or len(set(self.labels)) < len(self.labels):
            raise NeuronkitError(f'"{self.target}" needs two or more different labels.')
        if len(self.shares) not in (0, len(self.labels)):
            raise NeuronkitError(f'"{self.target}" needs one share for each label.')

    @property
    def positive(self) -> LabelValue | None:
        return self.labels[1] if len(self.labels) == 2 else None

    @property
    def n_units(self) -> int:
        return 1 if len(self.labels) == 2 else len(self.labels)

    @property
    def suits_card(self) -> bool:
        return len(self.labels) == 2

    @property
    def table(self) -> TotalTable | None:
        if self.risks is None:
            return None
        meaning = f"the chance of {self.subject} at that total"
        risk = Output("risk", meaning, "table", is_chance=True, values=self.risks.risks)
        caption = f"The risk of {self.subject} at each total"
        return TotalTable(self.risks.totals, (risk,), self.risks.fitted_to, caption)

    def ladder(self, threshold: float) -> tuple[tuple[float, ...], tuple[int, ...]]:
        return (threshold,), (1, 0) if self.higher_is_safer else (0, 1)

    def probabilities(self, totals: FloatArray) -> FloatArray | None:
        if self.risks is None:
            return None
        risks = self.risks.at(totals)
        return np.column_stack([1 - risks, risks])

    def outputs(self, network: "Network") -> list[Output]:
        outputs = [Output("prediction", f"{self.target}, one of {listed(self.labels)}", "label")]
        if network.n_neurons == 1:
            outputs.append(TOTAL)
        if network.gives_probabilities:
            subject = "the predicted label" if self.positive is None else self.subject
            outputs.append(Output("probability", f"the chance of {subject}", "probability", True))
        elif network.table:
            outputs += network.table.outputs
        elif self.positive is None:
            outputs.append(
                Output("score", "the predicted label's sum minus its threshold", "margin")
            )
        return outputs


class Quantity(BaseReadout, frozen=True, tag="number"):
    """The output of the last layer's one unit. `unit` is as for `Estimates`."""

    target: str
    unit: str = ""

    def outputs(self, network: "Network") -> list[Output]:
        return [Output("prediction", self.target, "signal", unit=self.unit)]


class TableReadout(BaseReadout, frozen=True, kw_only=True):
    """The readout of a card whose table has several outputs. A subclass names them."""

    target: str
    by_total: ByTotal | None = None
    training: TrainingShares | None = None

    def __post_init__(self) -> None:
        names = [output.name for output in self.tabled()]
        if self.by_total and self.by_total.values.keys() != set(names):
            raise NeuronkitError(f'"by_total" needs the values {listed(names)}, and no others.')

    def tabled(self) -> list[Output]:
        """The table's outputs, without their values."""
        raise NotImplementedError

    @property
    def caption(self) -> str:
        raise NotImplementedError

    @property
    def suits_card(self) -> bool:
        return True

    @property
    def table(self) -> TotalTable | None:
        if (stored := self.by_total) is None:
            return None
        outputs = tuple(replace(one, values=stored.values[one.name]) for one in self.tabled())
        return TotalTable(stored.totals, outputs, stored.fitted_to, self.caption)


class Grades(TableReadout, frozen=True, kw_only=True, tag="grades"):
    """Three or more `labels`, from low to high, and each one's chance at each total.

    The second grade starts at the unit's threshold, and the rest at the `higher_thresholds`.
    `shares` are the grades' shares of the training rows.
    """

    labels: tuple[LabelValue, ...]
    higher_thresholds: tuple[float, ...]
    shares: tuple[float, ...] = ()
    foretells = "chances"

    def __post_init__(self) -> None:
        size = len(self.labels)
        if size < 3 or len(set(map(str, self.labels))) < size or len(self.shares) not in (0, size):
            raise NeuronkitError(
                f'"{self.target}" needs three or more different grades, and one share for each.'
            )
        super().__post_init__()
        chances = np.array([*self.by_total.values.values()] if self.by_total else [1.0])
        if chances.min() < 0 or abs(chances.sum(axis=0) - 1).max() > 0.02:
            raise NeuronkitError("The grades' chances at each total must add up to 1.")

    def check(self, layers: Sequence[Layer], n_signals: int) -> None:
        super().check(layers, n_signals)
        thresholds, _ = self.ladder(float(layers[-1].thresholds[0]))
        if len(thresholds) != len(self.labels) - 1 or list(thresholds) != sorted(thresholds):
            raise NeuronkitError(
                f"The grades {listed(self.labels)} need {len(self.labels) - 1} thresholds, from "
                f"low to high, but have {listed(map(number_text, thresholds))}."
            )

    def tabled(self) -> list[Output]:
        return [
            Output(f"chance_{label}", f"the chance of {self.target} = {label}", "table", True)
            for label in self.labels
        ]

    @property
    def caption(self) -> str:
        return f"The chance of each {self.target} at each total"

    def ladder(self, threshold: float) -> tuple[tuple[float, ...], tuple[int, ...]]:
        return (threshold, *self.higher_thresholds), tuple(range(len(self.labels)))

    def probabilities(self, totals: FloatArray) -> FloatArray | None:
        table = self.table
        return np.column_stack([table.at(one, totals) for one in table.outputs]) if table else None

    def outputs(self, network: "Network") -> list[Output]:
        prediction = Output("prediction", f"{self.target}, one of {listed(self.labels)}", "label")
        return [prediction, TOTAL, *(network.table.outputs if network.table else ())]


# The share of new cases that a card's range is meant to hold.
RANGE_COVERAGE = 0.8


class Estimates(TableReadout, frozen=True, kw_only=True, tag="estimates"):
    """A number's estimate at each total, and a range that holds `RANGE_COVERAGE` of new cases.

    `unit` is a currency, a length of time, or "%" over fractions that are shown as percentages.
    """

    unit: str = ""
    foretells = "estimates"

    def __post_init__(self) -> None:
        super().__post_init__()
        if (table := self.by_total) and np.less(table.values["high"], table.values["low"]).any():
            raise NeuronkitError('A range\'s "low" cannot be above its "high".')

    def tabled(self) -> list[Output]:
        holds = f"end of a range that holds {RANGE_COVERAGE:.0%} of cases"
        unit = {"": "", "%": ", as a fraction"}.get(self.unit, f", in {self.unit}")
        estimate = f"the estimate of {self.target} at that total{unit}"
        meanings = {"prediction": estimate, "low": f"the low {holds}", "high": f"the high {holds}"}
        return [Output(name, text, "table", unit=self.unit) for name, text in meanings.items()]

    @property
    def caption(self) -> str:
        return f"The {self.target} at each total, and a range for {RANGE_COVERAGE:.0%} of cases"

    def outputs(self, network: "Network") -> list[Output]:
        if network.table is None:
            return [TOTAL]
        estimate, *ends = network.table.outputs
        return [estimate, TOTAL, *ends]


class Survival(TableReadout, frozen=True, kw_only=True, tag="survival"):
    """The risk of an event by each of the `horizons`, at each total.

    In the target's column, `event` and `censored` say how a row's follow-up ended. The column
    `time` says when, in the `unit` if that is known.
    """

    event: LabelValue
    censored: LabelValue
    time: str
    unit: str = ""
    horizons: tuple[float, ...]

    def __post_init__(self) -> None:
        rising = all(low < high for low, high in pairwise((0, *self.horizons, np.inf)))
        if not rising or not self.horizons or self.event == self.censored:
            raise NeuronkitError(
                f'"{self.target}" needs rising horizons above 0, and different values for '
                '"event" and "censored".'
            )
        super().__post_init__()
        risks = np.array([*self.by_total.values.values()] if self.by_total else [0])
        if not 0 <= risks.min() <= risks.max() <= 1:
            raise NeuronkitError("A risk must be from 0 to 1.")

    @property
    def subject(self) -> str:
        return f"{self.unit or 'time'} to {self.target} = {self.event}"

    def tabled(self) -> list[Output]:
        chance = f"the chance of {self.target} = {self.event} by"
        return [
            Output(f"risk_{time}", f"{chance} {time} {self.unit}".strip(), "table", True)
            for time in map(number_text, self.horizons)
        ]

    @property
    def caption(self) -> str:
        times = " and ".join(", ".join(map(number_text, self.horizons)).rsplit(", ", 1))
        by = f"{times} {self.unit}" if self.unit else f"{self.time} {times}"
        return f"The risk of {self.target} = {self.event} at each total, by {by}"

    def outputs(self, network: "Network") -> list[Output]:
        total = replace(TOTAL, meaning="the sum of the points, higher for an earlier event")
        return [total, *(network.table.outputs if network.table else ())]


TargetReadout: TypeAlias = Label | Quantity | Grades | Estimates | Survival
Readout: TypeAlias = Bits | TargetReadout
