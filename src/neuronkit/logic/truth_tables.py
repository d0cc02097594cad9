"""Truth tables that people write: a column for each input, then one for each output."""

from collections.abc import Sequence

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import category_key, listed, text_key
from neuronkit.logic.cubes import Cube, marked, require_agreement
from neuronkit.logic.function import MAX_INPUTS, BooleanFunction, require_size
from neuronkit.tables.cells import TRUTH
from neuronkit.tables.table import Table, shortened

_SYMBOLS = {
    **{word: f"{truth:g}" for word, truth in TRUTH.items()},
    **dict.fromkeys(("on", "high", "h"), "1"),
    **dict.fromkeys(("off", "low", "l"), "0"),
    **dict.fromkeys(("-", "–", "—", "x", "*", "?", "d", "dc", "don't care"), "-"),
}
_BLANKS = ("", "none", "nan", "<na>", "na", "n/a", "null")
_OUTPUT_NAMES = ("out", "output", "result", "target", "label")


def symbol_of(text: str, *, blank: str | None = "-") -> str | None:
    """`0`, `1` or `-` for don't-care. None for a cell that is none of them."""
    key = category_key(text)
    return blank if key in _BLANKS else _SYMBOLS.get(key)


def table_function(
    table: Table, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None
) -> BooleanFunction:
    """Rows that the table leaves out are don't-cares, and `-` for an input stands for both values.

    Naming the input or the output columns makes the rest the other kind.
    """
    if not table.n_rows or len(table.names) < 2:
        raise NeuronkitError(f"{table.name} needs rows, an input column and an output column.")
    inputs = None if inputs is None else [table.find(name) for name in inputs]
    outputs = None if outputs is None else [table.find(name) for name in outputs]
    if inputs is None:
        outputs = _output_columns(table) if outputs is None else outputs
        inputs = [name for name in table.names if name not in outputs]
    elif outputs is None:
        outputs = [name for name in table.names if name not in inputs]
    require_size(len(inputs), len(outputs))
    cubes = list(
        map(
            Cube,
            table.row_numbers.tolist(),
            _patterns(table, inputs, blank=None),
            _patterns(table, outputs, blank="-"),
        )
    )
    on, off = (marked(cubes, len(inputs), len(outputs), symbol) for symbol in "10")
    require_agreement(cubes, on & off, outputs, f"{table.name}: rows")
    if empty := [name for name, given in zip(outputs, on | off, strict=True) if not given.any()]:
        raise NeuronkitError(f"{table.name} has no 0 or 1 for the output {listed(empty)}.")
    notes = table.notes
    if free := int((~(on | off)).all(axis=0).sum()):
        notes += (f"{table.name} leaves {free:,} of {on.shape[1]:,} rows open as don't-cares.",)
    return BooleanFunction(tuple(inputs), tuple(outputs), on, on | off, notes)


def _patterns(table: Table, names: Sequence[str], blank: str | None) -> list[str]:
    columns = [[""] * table.n_rows]
    for name in names:
        cells = table.cells(name).distinct()
        symbols = [symbol_of(text, blank=blank) or "" for text in cells.texts]
        columns.append([symbols[code] for code in cells.codes.tolist()])
        if "" in symbols:
            row = columns[-1].index("")
            raise NeuronkitError(
                f'{table.place(row, name)}: "{shortened(cells.texts[cells.codes[row]])}" is not '
                "0, 1 or - (either). Correct it, or choose columns with --inputs and --outputs."
            )
    return list(map("".join, zip(*columns, strict=True)))


def _output_columns(table: Table) -> Sequence[str]:
    """A telling name decides. Else the inputs are the first columns that make every combination."""
    names = table.names
    if named := [name for name in names if text_key(name) in _OUTPUT_NAMES]:
        after = names[names.index(named[0]) :]
        return after if len(after) < len(names) else named
    rows = set(_patterns(table, names, blank="-"))
    for count in range(1, min(len(names) - 1, MAX_INPUTS + 1)):
        starts = {row[:count] for row in rows}
        if len(starts) < len(rows):
            continue
        if sum(2 ** start.count("-") for start in starts) >= 2**count:
            return names[count:]
        if text_key(names[-1]) == "y":
            break
        raise NeuronkitError(
            f"{table.name} leaves rows out, so its outputs could be {listed(names[count:])} or "
            "fewer. Name them with --outputs, or in Python with outputs=[...]."
        )
    return names[-1:]
