"""Read a column as the type that the caller, or a model, says it has."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories, Column, ColumnSpec, NumberColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import category_key, listed, number_text, text_key
from neuronkit.tables.blanks import blanks_among_categories
from neuronkit.tables.numerals import Scan, certain_numbers, number_readings, scan_numbers
from neuronkit.tables.table import Table

# These stand for one another.
TRUTH = {
    **dict.fromkeys(("1", "true", "t", "yes", "y"), 1.0),
    **dict.fromkeys(("0", "false", "f", "no", "n"), 0.0),
}
# Of two values, one of these is the one that counts as 1.
YES_WORDS = frozenset(key for key, truth in TRUTH.items() if truth) | {
    *("on", "positive", "pos", "+", "present", "abnormal")
}


def model_columns(table: Table, specs: Sequence[ColumnSpec]) -> dict[str, Column]:
    """The columns that a model uses, under the model's names and with the model's types."""
    if absent := [spec.name for spec in specs if not table.has(spec.name)]:
        raise NeuronkitError(
            f"{table.name} has no column {listed(absent)}, which the model needs.\n"
            + table.suggest(absent[0], taken=[spec.name for spec in specs])
        )
    columns: dict[str, Column] = {}
    for spec in specs:
        own = table.only(spec.name, spec.missing) if spec.missing else table
        if isinstance(spec, NumberColumn):
            columns[spec.name] = _model_numbers(own, spec)
        else:
            columns[spec.name] = read_categories(own, spec.name, spec.categories)
    return columns


def read_numbers(table: Table, name: str) -> FloatArray:
    """A column of numbers, NaN where blank. True and false, or yes and no, are 1 and 0."""
    return _model_numbers(table, NumberColumn(name))


def read_categories(table: Table, name: str, known: Sequence[str] = ()) -> Categories:
    """A column of categories: numbers in order, then words, each in its commonest spelling.

    A category in `known` takes that spelling, and is never taken for a blank.
    """
    cells = table.cells(name).distinct()
    comma = table.marks == {","} and cells.kind != "number"
    spellings = [_tidy(text, comma) for text in cells.texts]
    keys = list(map(category_key, spellings))
    known_codes = codes_by_key(known)
    names = {key: known[known_codes[key]] for key in keys if key in known_codes}
    blank = blanks_among_categories(set(keys), table.missing)
    for key, spelling in _commonest_first(keys, spellings, cells.codes):
        if key not in blank and key not in names:
            names[key] = spelling if spelling.lower() == key else key  # 1.0 is called 1
    if not known:
        names = _one_yes_and_one_no(names)
    ordered = in_order(set(names.values()))
    code_of = {name: code for code, name in enumerate(ordered)}
    codes = np.array([code_of[names[key]] if key in names else -1 for key in keys], np.int32)
    return Categories(codes[cells.codes], ordered)


def codes_by_key(categories: Iterable[str]) -> dict[str, int]:
    """Each key that names a category, with its position. Any way to say yes matches any other."""
    codes = {category_key(name): code for code, name in enumerate(categories)}
    if len(codes) == 2 and {TRUTH.get(key) for key in codes} == {0, 1}:
        by_truth = {TRUTH[key]: code for key, code in codes.items()}
        codes |= {key: by_truth[truth] for key, truth in TRUTH.items()}
    return codes


def in_order(names: set[str]) -> tuple[str, ...]:
    """Categories in the one order that depends on neither the rows nor letter case."""
    return tuple(sorted(names, key=_sort_key))


def _one_yes_and_one_no(names: dict[str, str]) -> dict[str, str]:
    """Y, yes, N and no are two categories. Letters and digits alone may be codes for more."""
    if not names.keys() <= TRUTH.keys():
        return names
    longest = {TRUTH[key]: key for key in sorted(names, key=lambda key: (len(key), key))}
    if len(longest) < 2 or max(map(len, names)) == 1:
        return names
    return {key: names[longest[TRUTH[key]]] for key in names}


def _commonest_first(
    keys: list[str], spellings: list[str], codes: IntArray
) -> Iterable[tuple[str, str]]:
    pairs = zip(keys, spellings, strict=True)
    if len(set(keys)) == len(keys):
        return pairs
    counts: Counter[tuple[str, str]] = Counter()
    for pair, count in zip(pairs, np.bincount(codes).tolist(), strict=True):
        counts[pair] += count
    return sorted(counts, key=lambda pair: (-counts[pair], pair))


def _sort_key(name: str) -> tuple[float, str]:
    return number_readings(name).get(".", np.inf), name.lower()


def _tidy(text: str, decimal_comma: bool) -> str:
    """Undo what nobody can see, and spell a number as the same table would with points."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "")
    if decimal_comma and "," in text and "," in (readings := number_readings(text)):
        return number_text(readings[","])
    return " ".join(text.rstrip("\0").split())


def _model_numbers(table: Table, spec: NumberColumn) -> FloatArray:
    name = table.find(spec.name)
    scan = scan_numbers(table, table.cells(name))
    if len(scan.stray_rows) and {spec.low, spec.high} <= {None, 0, 1}:
        truths = _as_truths(scan)
        if truths is not None:
            return truths
    values = certain_numbers(table, name, scan)
    if len(scan.percent_rows) and spec.high is not None:
        # Learned from 45 and given "45%", the model would see 0.45.
        fractions = values[scan.percent_rows]
        if spec.high > 5 * max(1.0, float(np.abs(fractions).max())):
            raise NeuronkitError(
                f"{table.place(int(scan.percent_rows[0]), name)}: a percentage is read as a "
                f"fraction, but the model learned from numbers up to {number_text(spec.high)}.\n"
                "Remove the percent signs."
            )
    return values


def _as_truths(scan: Scan) -> FloatArray | None:
    """The column as 0 and 1, if all its cells are ways to say no and yes."""
    truths = [TRUTH.get(text_key(text)) for text in scan.strays.texts]
    if None in truths or not np.isin(scan.values[~np.isnan(scan.values)], (0, 1)).all():
        return None
    values = scan.values.copy()
    values[scan.stray_rows] = np.array(truths)[scan.strays.codes]
    return values
