"""Turn rows of text, from a text file or a sheet, into a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted
from neuronkit.tables.layout import Layout, Row, find_layout, likely_marks, n_filled
from neuronkit.tables.options import ReadOptions
from neuronkit.tables.storage import TextCells
from neuronkit.tables.table import Table, shortened


@dataclass(frozen=True)
class Grid:
    layout: Layout
    options: ReadOptions
    n_fields: int  # in a regular row, empty margins included
    empty: Table  # what all batches share

    @classmethod
    def under(cls, name: str, head: Sequence[Row], options: ReadOptions, delimiter: str) -> "Grid":
        """The grid that the first rows of a file lay down."""
        layout = find_layout(name, head, options)
        body = head[layout.header_row :]
        empty = Table(
            name,
            layout.headers,
            [],
            np.arange(0),
            likely_marks=likely_marks(body, delimiter),
            delimiter=delimiter,
            notes=layout.notes,
        )
        return cls(layout, options, max(layout.width, len(body[0]) if body else 0), empty)

    def table(self, rows: Sequence[Row], n_before: int) -> Table:
        """The rows that follow the file's first `n_before`."""
        positions, width = self.layout.positions, self.layout.width
        margins = sorted(set(range(width)).difference(positions))
        numbers, kept, short = [], [], []
        for number, row in enumerate(rows, n_before + 1):
            if len(row) != width or margins:
                if number in self.options.skip_rows or (
                    len(row) < 2 <= width and not n_filled(row)
                ):
                    continue
                if 1 < len(row) < width and n_filled(row) > 1:
                    short.append(number)
                row = self._fitted(row, number, margins)
            numbers.append(number)
            kept.append(row)
        columns = list(zip(*kept, strict=True)) if kept else [()] * width
        notes = self.empty.notes
        if short:
            notes += (
                f"{self.empty.name}: {counted(len(short), 'row')} ended early, the first being "
                f"row {short[0]}. The cells at the end were read as blank.",
            )
        return replace(
            self.empty,
            columns=[TextCells.of(columns[position]) for position in positions],
            row_numbers=np.array(numbers, np.int64),
            notes=notes,
        )

    def _fitted(self, row: Row, number: int, margins: list[int]) -> Row:
        width = self.layout.width
        padded = [*row, *[""] * (width - len(row))]
        for position in (*margins, *range(width, len(row))):
            if padded[position].strip():
                raise NeuronkitError(
                    f"{self.empty.name}, row {number}: cell {position + 1}, "
                    f'"{shortened(row[position])}", is under none of the '
                    f"{counted(len(self.layout.positions), 'column name')} in row "
                    f"{self.layout.header_row}.\nName its column, or put quotes around a cell that "
                    "holds the delimiter. See also --header-row, --delimiter and --skip-row."
                )
        return padded[:width]
