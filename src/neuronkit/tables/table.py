"""A table as it was read: named columns of untyped cells, and where each row came from."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from neuronkit.core.arrays import BoolArray, IntArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import listed, text_key
from neuronkit.tables.storage import Cells, join_cells

# How a cell starts that a spreadsheet would run. A lone sign, or dashes, are no formula.
FORMULA_START = r"(?:[\t\r]|\s*(?:[=@]|[-+]+[^-+]))"
_GUARDED = re.compile(f"'{FORMULA_START}")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DECIMAL_NAMES = {"point": ".", "dot": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Whatever is None is worked out from the file, except the encoding.

    Parameters
    ----------
    encoding : str, optional
        Of a text file; UTF-8 unless given.
    delimiter : str, optional
        One character, or "tab", "space", "comma" or "semicolon".
    decimal : str, optional
        The decimal mark: "point" or "comma".
    sheet : str, optional
        A workbook's sheet, by name or by its number from 1.
    header_row : int, optional
        Counted from 1, as in a spreadsheet; 0 if the file has no header.
    missing : tuple of str
        More spellings of a blank. One such as "glucose=0" holds in that column alone.
    skip_rows : tuple of int
        Rows to pass over, counted as `header_row` is.
    keep_blank_rows : bool
        Keep a row such as `,,,`, so that predictions line up with the rows of the file.

    Examples
    --------
    >>> ReadOptions(encoding="cp1252", delimiter="semicolon").delimiter
    ';'
    """

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    missing: tuple[str, ...] = ()
    skip_rows: tuple[int, ...] = ()
    keep_blank_rows: bool = False

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except LookupError:
                raise NeuronkitError(
                    f'"{self.encoding}" is not an encoding. Common ones are utf-8 and cp1252.'
                ) from None
        if self.delimiter is not None:
            delimiter = _DELIMITER_NAMES.get(self.delimiter.lower(), self.delimiter)
            if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
                raise NeuronkitError(
                    f'"{delimiter}" cannot be a delimiter. Give one ASCII character, tab or space.'
                )
            object.__setattr__(self, "delimiter", delimiter)
        if self.decimal is not None:
            decimal = _DECIMAL_NAMES.get(self.decimal.lower(), self.decimal)
            if decimal not in {".", ","}:
                raise NeuronkitError(f'"{decimal}" is not a decimal mark. Give point or comma.')
            object.__setattr__(self, "decimal", decimal)
        if self.header_row is not None and self.header_row < 0:
            raise NeuronkitError("The header row counts from 1. Give 0 for a file with no header.")

    def with_missing(self, missing: Iterable[object] | Mapping[str, Any]) -> "ReadOptions":
        """With more spellings of a blank, for every column or by column."""
        if isinstance(missing, Mapping):
            missing = [f"{name}={one}" for name, own in missing.items() for one in np.ravel(own)]
        more = [missing] if isinstance(missing, str) else map(str, missing)
        return replace(self, missing=(*self.missing, *more))


class CellsByPosition(Protocol):
    def __getitem__(self, position: int, /) -> Cells: ...


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A file, a batch of one, or a data frame. Build it with `read_table` or `frame_table`."""

    name: str
    headers: tuple[str, ...]  # as written; `names` tidies them
    columns: CellsByPosition
    row_numbers: IntArray  # as a spreadsheet shows them; in a frame, positions from 0
    notes: tuple[str, ...] = ()  # what to tell the user about rows that were passed over
    missing: tuple[str, ...] = ()  # the user's own spellings of a blank
    decimal: str | None = None  # the user's word on the decimal mark
    likely_marks: frozenset[str] = frozenset()  # the decimal marks that the top of the file allows
    # The mark of a column where its own cells may not show it, as in one batch of a long file.
    column_marks: Mapping[str, str] = field(default_factory=dict)
    delimiter: str = ","
    has_bom: bool = False  # whether the file starts with a byte-order mark
    is_frame: bool = False
    parts: tuple[tuple[str, ...], IntArray] | None = None  # file names, and each row's file
    n_cleared: int = 0  # the empty rows at its end that are kept in place, but are no cases

    def __repr__(self) -> str:
        return f"Table({self.name!r}, {self.n_rows} rows, columns {list(self.names)})"

    @property
    def n_rows(self) -> int:
        return len(self.row_numbers)

    @property
    def marks(self) -> frozenset[str]:
        """The decimal marks to reckon with."""
        return frozenset(self.decimal) if self.decimal else self.likely_marks

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The headers without stray spaces; an empty one is named by its position."""
        return tuple(
            unicodedata.normalize("NFC", " ".join(unguarded(header).split())) or f"column_{number}"
            for number, header in enumerate(self.headers, 1)
        )

    def has(self, name: str) -> bool:
        return bool(self._positions(name))

    def find(self, name: str) -> str:
        """The table's own spelling of a column's name, whatever its letter case and spacing."""
        return self.names[self.position(name)]

    def position(self, name: str) -> int:
        positions = self._positions(name)
        if not positions:
            raise NeuronkitError(f'{self.name} has no column "{name}".\n{self.suggest(name)}')
        if len(positions) > 1:
            raise NeuronkitError(
                f"{self.name}: columns {positions[0] + 1} and {positions[1] + 1} are both named "
                f'"{name}".\nRename or delete one of them.'
            )
        return positions[0]

    def suggest(self, name: str, taken: Iterable[str] = ()) -> str:
        """A sentence that helps someone who asked for a column that is not there."""
        by_key = {text_key(own): own for own in self.names}
        free = by_key.keys() - set(map(text_key, taken))
        close = difflib.get_close_matches(text_key(name), free, n=1, cutoff=0.7)
        if close:
            return f'Did you mean "{by_key[close[0]]}"?'
        return f"Its columns are {listed(map(shortened, self.names), most=20)}."

    def blank_entry(self, entry: str) -> tuple[str | None, str]:
        """One of `missing` as its column, if it is of the form COLUMN=VALUE, and its text."""
        column, _, text = entry.rpartition("=")
        return (self.find(column), text) if column and self.has(column) else (None, entry)

    def blanks_of(self, name: str) -> tuple[str, ...]:
        """The user's own spellings of a blank in this column."""
        entries = map(self.blank_entry, self.missing)
        return tuple(text for column, text in entries if column in (None, self.find(name)))

    def cells(self, name: str) -> Cells:
        return self.columns[self.position(name)]

    def order(self, name: str) -> tuple[str, ...]:
        """Every level of a column, if an ordered dtype or value labels put them in order."""
        return self.cells(name).order

    def text(self, row: int, position: int) -> str:
        """One cell as it was written."""
        return self.columns[position].take(np.array([row])).distinct().texts[0]

    def place(self, row: int, column: str | None = None) -> str:
        """Where the row at this index is, for a message: `patients.csv, row 14, column "age"`."""
        source = self.parts[0][self.parts[1][row]] if self.parts else self.name
        place = f"{source}, row {self.row_numbers[row]}"
        if self.is_frame:
            place += " (counting from 0)"
        return place if column is None else f'{place}, column "{column}"'

    def take(self, rows: IntArray | BoolArray) -> "Table":
        """The rows at these indices, or under this mask, still under their own row numbers."""
        indices = np.arange(self.n_rows)[rows]
        if hasattr(self.columns, "take"):
            columns = self.columns.take(indices)
        else:
            columns = [self.columns[position].take(indices) for position in range(len(self.names))]
        return replace(
            self,
            columns=columns,
            row_numbers=self.row_numbers[indices],
            parts=self.parts and (self.parts[0], self.parts[1][indices]),
        )

    def only(self, name: str) -> "Table":
        """One column as a table."""
        position = self.position(name)
        headers, columns = (self.names[position],), [self.columns[position]]
        decimal, missing = self.column_marks.get(headers[0], self.decimal), self.blanks_of(name)
        return replace(self, headers=headers, columns=columns, missing=missing, decimal=decimal)

    def _positions(self, name: str) -> list[int]:
        return self._by_name.get(name) or self._by_key.get(text_key(name), [])

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        return _index(self.names)

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        return _index(map(text_key, self.names))


def join_tables(name: str, batches: Sequence[Table]) -> Table:
    """One table from batches that have the same columns."""
    first = batches[0]
    if len(batches) == 1:
        return first
    sources = tuple(batch.name for batch in batches)
    source_of_row = np.repeat(np.arange(len(batches)), [batch.n_rows for batch in batches])
    several = len(set(sources)) > 1
    return replace(
        first,
        name=name if several else first.name,
        columns=[
            join_cells([batch.columns[position] for batch in batches])
            for position in range(len(first.names))
        ],
        row_numbers=np.concatenate([batch.row_numbers for batch in batches]),
        notes=tuple(note for batch in batches for note in batch.notes),
        likely_marks=frozenset().union(*(batch.likely_marks for batch in batches)),
        column_marks={} if several else first.column_marks,
        parts=(sources, source_of_row) if several else None,
    )


def unguarded(text: str) -> str:
    """A cell without the apostrophe that CSV output puts before text such as +ve."""
    return text[1:] if _GUARDED.match(text) else text


def shortened(text: str, most: int = 60) -> str:
    """A cell fit for a message: one printable line."""
    line = "".join(letter if letter.isprintable() else " " for letter in text.strip()[: most + 1])
    return line if len(line) <= most else line[: most - 1] + "…"


def _index(keys: Iterable[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    return positions
