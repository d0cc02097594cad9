"""Read SPSS, Stata and SAS data files, with value labels in place of their codes."""

import datetime
import io
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import listed
from neuronkit.tables.storage import Cells, NumberCells, TextCells, cell_text
from neuronkit.tables.table import ReadOptions, Table

# How each kind of file starts, and pyreadstat's function for it.
_FORMATS = {
    "an SPSS file": (rb"\$FL[23]@", "read_sav"),
    "a Stata file": (rb"<stata_dta>|[h-s][\x01\x02]\x01", "read_dta"),
    "a SAS file": (rb"\0{12}\xc2\xea\x81\x60", "read_sas7bdat"),
    "a SAS transport file": (rb"HEADER RECORD\*{7}LIB", "read_xport"),
}
_NO_ANSWER = re.compile(
    r"refus|do(es)?n.?t know|do not know|not (applicable|answered|asked|ascertained|stated|known)"
    r"|no (answer|response)|inapplicable|unknown|missing|skip|^(dk|n/?a)\b",
    re.IGNORECASE,
)


def statistical_format(start: bytes) -> str | None:
    """What the file is, in words, going by its first bytes."""
    return next((kind for kind, (head, _) in _FORMATS.items() if re.match(head, start)), None)


def statistical_table(name: str, content: bytes, kind: str, options: ReadOptions) -> Table:
    """Codes that the file declares as missing are blank."""
    try:
        import pyreadstat
    except ImportError:
        raise NeuronkitError(
            f'{name} is {kind}, which needs pyreadstat.\nRun pip install "neuronkit[stats]".'
        ) from None

    def read(**choices: bool) -> Any:
        reader = getattr(pyreadstat, _FORMATS[kind][1])
        source = io.BytesIO(content)
        return reader(source, output_format="dict", encoding=options.encoding, **choices)

    try:
        values, about = read()
        spss = kind == "an SPSS file"
        ranges = read(metadataonly=True, user_missing=True)[1].missing_ranges if spss else {}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise NeuronkitError(
            f"{name} is {kind} that cannot be read: {error}.\n"
            f"Save it again, or if its text is at fault, name its {setting('encoding')}."
        ) from None
    columns: list[Cells] = []
    notes = []
    for column, cells in values.items():
        is_text = about.readstat_variable_types[column] == "string"
        labels = {
            code: label
            for code, label in about.variable_value_labels.get(column, {}).items()
            if isinstance(code, str) == is_text  # Stata's .a to .z come as letters.
            and not any(span["lo"] <= code <= span["hi"] for span in ranges.get(column, ()))
        }
        unanswered = {code for code, label in labels.items() if _NO_ANSWER.search(label)}
        present = set(cells) - {None, ""}
        # A few labels on a measurement or on the ends of a scale leave it a column of numbers.
        if len(labels) - len(unanswered) > max(1, len(present - labels.keys())):
            ordered = not is_text and about.variable_measure.get(column) != "nominal"
            columns.append(_labelled_cells(cells, labels, ordered))
            continue
        if blanked := sorted(unanswered & present):
            cells = [None if cell in unanswered else cell for cell in cells]
            told = listed(f"{cell_text(code)} ({labels[code]})" for code in blanked)
            notes.append(f'{name}, column "{column}": read {told} as blank.')
        columns.append(_plain_cells(cells, about.readstat_variable_types[column]))
    n_rows = len(columns[0]) if columns else 0
    return Table(name, tuple(values), columns, np.arange(1, n_rows + 1), tuple(notes))


def _labelled_cells(cells: list[Any], labels: Mapping[Any, str], ordered: bool) -> TextCells:
    codes = sorted((labels.keys() | set(cells)) - {None, ""})
    texts = {code: labels.get(code) or cell_text(code) for code in codes}
    column = TextCells.of([texts.get(cell, "") for cell in cells], "category")
    return replace(column, order=tuple(dict.fromkeys(texts.values()))) if ordered else column


def _plain_cells(cells: list[Any], stored_type: str) -> Cells:
    first = next((cell for cell in cells if cell is not None), None)
    if isinstance(first, datetime.date | datetime.time):
        return TextCells.of(list(map(cell_text, cells)), "date")
    if stored_type == "string":
        return TextCells.of(list(map(cell_text, cells)))
    return NumberCells(np.array(cells, np.float32 if stored_type == "float" else np.float64))
