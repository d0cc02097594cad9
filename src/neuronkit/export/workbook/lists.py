"""The rows of constants that a workbook's formulas refer to. No user's text enters a formula."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from xlsxwriter.utility import xl_range_abs

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.readout import LabelValue

SHEET = "Lists"
MOST_COLUMNS = 16_384


@dataclass
class Lists:
    rows: list[tuple[str, Sequence[LabelValue]]] = field(default_factory=list)

    def add(self, title: str, values: Sequence[LabelValue]) -> str:
        """The range that will hold these values."""
        if len(values) >= MOST_COLUMNS:
            raise too_large(f'"{title}" needs {len(values):,} columns', f"{MOST_COLUMNS:,}")
        self.rows.append((title, values))
        row = len(self.rows) - 1
        return f"{SHEET}!{xl_range_abs(row, 1, row, max(len(values), 1))}"


def too_large(need: str, limit: str) -> NeuronkitError:
    return NeuronkitError(
        f"This model is too large for a workbook: {need}, and a spreadsheet takes {limit}. "
        "Export it to python or c."
    )
