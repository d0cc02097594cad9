"""Read a column as the type that the caller, or a model, says it has."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import BEYOND, Categories, Column, ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import COMPARE, Bound
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import (
    NO,
    TICKED,
    UNTICKED,
    YES,
    category_key,
    listed,
    number_text,
    shared_keys,
    text_key,
)
from neuronkit.tables.blanks import blanks_among_categories
from neuronkit.tables.lookalikes import cased_symbols, code_lists
from neuronkit.tables.meanings import listed_ticks
from neuronkit.tables.numerals import (
    SECONDS_IN,
    Scan,
    certain_numbers,
    is_number,
    limit_error,
    number_readings,
    scan_column,
    with_limits,
)
from neuronkit.tables.table import Table, unguarded

# These stand for one another.
TRUTH = dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0)
# Of two values, one of these is the one that counts as 1.
YES_WORDS = frozenset({*TICKED, "on", "positive", "pos", "+", "+ve", "present", "abnormal"})


def model_columns(
    table: Table, specs: Sequence[ColumnSpec], cuts: Mapping[str, Sequence[Bound]] | None = None
) -> dict[str, Column]:
    """The columns that a model uses, under the model's names and read by their meanings.

    `cuts` are the model's `Inputs.cuts`, which say whether a limit such as "<5" has one answer.
    """
    # Each of several answers may also come as a tick box of its own, as on a form.
    specs = [
        spec.but(listed_in="") if not table.has(spec.header) and table.has(spec.name) else spec
        for spec in specs
    ]
    headers = list(dict.fromkeys(spec.header for spec in specs))
    if absent := [header for header in headers if not table.has(header)]:
        raise NeuronkitError(
            f"{table.name} has no column {listed(absent)}, which the model needs.\n"
            + table.suggest(absent[0], taken=headers)
        )
    lists = {
        header: read_categories(table, header, TextColumn(header, (), listed_in=header))
        for header in {spec.header for spec in specs if spec.header != spec.name}
    }
    columns: dict[str, Column] = {}
    for spec in specs:
        if isinstance(spec, NumberColumn):
            columns[spec.name] = _model_numbers(table, spec, (cuts or {}).get(spec.name))
        elif spec.listed_in:
            columns[spec.name] = listed_ticks(lists[spec.listed_in], spec.answer)
        else:
            columns[spec.name] = column = read_categories(table, spec.name, spec)
            _refuse_other_codes(table, spec, column)
    return columns


def input_columns(table: Table, inputs: Inputs) -> dict[str, Column]:
    """A model's columns. A model that reads none still learns the number of rows."""
    return model_columns(table, inputs.columns, inputs.cuts) or {"": np.zeros(table.n_rows)}


def read_numbers(table: Table, name: str, like: NumberColumn | None = None) -> FloatArray:
    """A column of exact numbers, NaN where blank. True and false, or yes and no, are 1 and 0.

    It must write percentages as the column did that it is `like`.
    """
    name = table.find(name)
    scan = scan_column(table, name)
    if like:
        _require_same_scale(table, name, like, scan)
    return certain_numbers(table, name, _with_truths(scan))


def read_categories(
    table: Table, name: str, spec: TextColumn | None = None, levels: Sequence[object] = ()
) -> Categories:
    """A column of categories: numbers in order, then words, each in its commonest spelling.

    A category that `spec` knows takes that spelling, and is never taken for a blank. Declared
    `levels` that differ only by letter case stay apart.
    """
    cells = table.cells(name).distinct()
    comma = table.marks == {","} and cells.kind != "number"
    if comma and spec:
        comma = not (spec.listed_in or code_lists(spec.categories))
    elif comma:
        comma = not code_lists(cells.texts).given(table.marks)
    spellings = [_tidy(text, comma) for text in cells.texts]
    keys = list(map(category_key, spellings))
    missing = table.blanks_of(name) + (spec.missing if spec else ())
    blank = blanks_among_categories(set(keys), missing)
    cased = spec.cased if spec else ()
    if not spec and len(set(keys)) < len(keys):
        cased = shared_keys(map(str, levels)) or cased_symbols(name, spellings)
    if cased:
        keys = [category_key(text, set(cased) - blank) for text in spellings]
    names: dict[str, str] = {}
    if spec:
        known = codes_by_key(spec)
        names = {key: spec.categories[known[key]] for key in keys if key in known}
        if spec.tick:
            names = dict.fromkeys(blank, spec.categories[0]) | names
    for key, spelling in _commonest_first(keys, spellings, cells.codes):
        if key not in blank and key not in names:
            names[key] = (
                key if key[-1:].isdigit() and is_number(key) else spelling
            )  # 1.0 is called 1
    if not spec:
        names = _one_yes_and_one_no(names)
    ordered = in_order(set(names.values()))
    code_of = {name: code for code, name in enumerate(ordered)}
    codes = np.array([code_of[names[key]] if key in names else -1 for key in keys], np.int32)
    return Categories(codes[cells.codes], ordered)


def codes_by_key(spec: TextColumn) -> dict[str, int]:
    """Each key that names a category, with its position. Any way to say yes matches any other."""
    codes = {spec.key(name): code for code, name in enumerate(spec.categories)}
    if spec.tick:
        others = dict.fromkeys(UNTICKED, 0) | dict.fromkeys(TICKED, 1)
    elif len(codes) == 2 and {TRUTH.get(key) for key in codes} == {0, 1}:
        by_truth = {TRUTH[key]: code for key, code in codes.items()}
        others = {key: by_truth[truth] for key, truth in TRUTH.items()}
    else:
        return codes
    return others | codes


def _refuse_other_codes(table: Table, spec: TextColumn, column: Categories) -> None:
    """In a column of 1 and 2, or of F and M, nothing says that 1 is yes or that F is false.

    This only ever stops a table. A cell is read by itself, as every export must read it.
    """
    strangers = [name for name in column.names if name not in spec.categories]
    if len(spec.categories) != 2 or not 0 < len(strangers) < len(column.names):
        return
    keys = {spec.key(_tidy(text, False)) for text in table.cells(spec.name).distinct().texts}
    taken = keys & codes_by_key(spec).keys()
    if not taken or taken & set(map(spec.key, spec.categories)) or max(map(len, taken)) > 1:
        return
    is_code = is_number if min(taken).isdigit() else lambda name: len(name) == 1 and name.isalpha()
    codes = [name for name in strangers if is_code(name)]
    # Beside both 0 and 1, or Y and N, one more code is a third answer, such as 9 for unknown.
    if len(codes) >= min(len(taken), 2):
        row = int((column.codes == column.names.index(codes[0])).argmax())
        raise NeuronkitError(
            f'{table.place(row, table.find(spec.name))}: "{codes[0]}" beside '
            f"{listed(sorted(map(str.upper, taken)))} could mean either answer, as the model knows "
            f"{listed(spec.categories)}.\nRecode the column as it was in training."
        )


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


def _sort_key(name: str) -> tuple[float, str, str]:
    return number_readings(name).get(".", np.inf), name.lower(), name


def _tidy(text: str, decimal_comma: bool) -> str:
    """Undo what nobody can see, and spell a number as the same table would with points."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "")
    if decimal_comma and "," in text and "," in (readings := number_readings(text)):
        return number_text(readings[","])
    return " ".join(unguarded(text).rstrip("\0").split())


def _model_numbers(table: Table, spec: NumberColumn, cuts: Sequence[Bound] | None) -> FloatArray:
    name = table.find(spec.name)
    cells = table.cells(name)
    scan = scan_column(table, name, spec)
    if {spec.low, spec.high} <= {None, 0, 1}:
        scan = _with_truths(scan)
    scan, limits = with_limits(scan, infinite=cuts is not None)
    values = certain_numbers(table, name, scan)
    for rows, end in ((limits.below, -np.inf), (limits.above, np.inf)):
        for sign, cut in cuts if cuts and len(rows) else ():
            if cut in spec.special:
                continue
            if (apart := COMPARE[sign](values[rows], cut) != COMPARE[sign](end, cut)).any():
                problem = f"could be on either side of the model's cut at {spec.shown(cut)}"
                raise limit_error(table, name, int(rows[apart.argmax()]), problem)
    if cells.kind == "duration":
        if spec.unit not in SECONDS_IN:
            raise NeuronkitError(
                f'"{name}" holds durations, but the model learned from plain numbers.\n'
                "Convert it to numbers in the same unit."
            )
        return values / SECONDS_IN[spec.unit]
    _require_same_scale(table, name, spec, scan)
    return values


def _require_same_scale(table: Table, name: str, spec: NumberColumn, scan: Scan) -> None:
    """45% is 0.45, so a model that learned from either of 45% and 45 would misread the other."""
    if spec.high is None:
        return
    if spec.unit == "%":
        bare = np.abs(scan.values) > spec.largest_fraction
        bare[scan.percent_rows] = False
        bare &= (np.abs(scan.values) < BEYOND) & ~np.isin(scan.values, spec.special)
        if bare.any():
            row = int(bare.argmax())
            value = number_text(float(scan.values[row]))
            raise NeuronkitError(
                f"{table.place(row, name)}: {value} has no percent sign, but the model learned "
                f"from percentages.\nWrite it as {value}%, or as a fraction: 45% is 0.45."
            )
    elif len(scan.percent_rows):
        largest = float(np.abs(scan.values[scan.percent_rows]).max())
        if spec.high > 5 * max(1.0, largest):
            raise NeuronkitError(
                f"{table.place(int(scan.percent_rows[0]), name)}: a percentage is read as a "
                f"fraction, but the model learned from numbers up to {number_text(spec.high)}.\n"
                "Remove the percent signs."
            )


def _with_truths(scan: Scan) -> Scan:
    """The column as 0 and 1, if all its cells are ways to say no and yes."""
    truths = [TRUTH.get(text_key(text)) for text in scan.strays.texts]
    if not truths or None in truths or not np.isin(np.nan_to_num(scan.values), (0, 1)).all():
        return scan
    values, none = scan.values.copy(), scan.stray_rows[:0]
    values[scan.stray_rows] = np.array(truths)[scan.strays.codes]
    return replace(scan, values=values, stray_rows=none, strays=scan.strays.take(none))
