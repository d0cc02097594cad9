"""What a user can say about a file that could be read in more than one way."""

from dataclasses import dataclass

from neuronkit.core.errors import NeuronkitError

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DECIMAL_NAMES = {"point": ".", "dot": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    """The fixes that messages name. Whatever is None is worked out from the file.

    Rows count from 1, as in a spreadsheet; `header_row=0` says that the file has no header.
    `missing` adds to the usual spellings of a blank. `keep_blank_rows` keeps a row such as
    `,,,`, so that predictions line up with the rows of the file.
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
