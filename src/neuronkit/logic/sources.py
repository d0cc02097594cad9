"""Every way to state a Boolean function, brought to one form."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from neuronkit.core.cases import is_frame
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.inputs import numbered
from neuronkit.core.naming import category_key, counted, find_name, listed, text_key
from neuronkit.core.network import Network
from neuronkit.logic.boolean_function import (
    MAX_INPUTS,
    BooleanFunction,
    Cube,
    input_rows,
    marked,
    require_agreement,
    require_size,
)
from neuronkit.logic.circuit_files import parse_blif, parse_pla
from neuronkit.logic.expressions import parse_expression
from neuronkit.tables.cells import TRUTH
from neuronkit.tables.delimited import decoded_blocks
from neuronkit.tables.frames import frame_table
from neuronkit.tables.reading import ReadOptions, read_table
from neuronkit.tables.storage import cell_text
from neuronkit.tables.table import Table, shortened

Names = Sequence[str] | None

_CIRCUIT_PARSERS = {".pla": parse_pla, ".blif": parse_blif}
# Outside a comment, no expression has a slash or ends in a file's suffix.
_PATH = re.compile(r"[^\n]*\.[A-Za-z]\w*|-|[^\s/]*/\S+")
# x1 and x10 are names.
_OUTPUT_COLUMN = re.compile(r"(?![xX][01]{0,2}\s*$)[01xX?,\s-]+")
_GATES = ("and", "or", "not", "nand", "nor", "xor", "xnor")
_AS_FOUND = ReadOptions()
_SYMBOLS = {
    **{word: f"{truth:g}" for word, truth in TRUTH.items()},
    **dict.fromkeys(("on", "high", "h"), "1"),
    **dict.fromkeys(("off", "low", "l"), "0"),
    **dict.fromkeys(("-", "–", "—", "x", "*", "?", "d", "dc", "don't care"), "-"),
}
_BLANKS = ("", "none", "nan", "<na>", "na", "n/a", "null")
_OUTPUT_NAMES = ("out", "output", "result", "target", "label")


def as_function(
    source: Any, inputs: Names = None, outputs: Names = None, options: ReadOptions = _AS_FOUND
) -> BooleanFunction:
    """Read a Boolean function, however it is stated.

    Text that has a slash or ends in a suffix is a path, so give text from strangers to
    `parse_expression` instead.

    Parameters
    ----------
    source : str, path, sequence, mapping, data frame, callable or Network
        An expression, a truth table, a Python function, or a table, PLA or BLIF file.
    inputs : sequence of str, optional
        Picks a table's input columns, orders an expression's inputs, or names unnamed ones.
    outputs : sequence of str, optional
        Picks outputs by name. From a PLA or BLIF file of over 16 inputs, only the inputs that lead
        to them are kept.
    options : ReadOptions, optional
        How to read a file.

    Returns
    -------
    BooleanFunction

    Examples
    --------
    >>> as_function("011-").care.astype(int).tolist()
    [[1, 1, 1, 0]]
    """
    inputs, outputs = ([names] if isinstance(names, str) else names for names in (inputs, outputs))
    if is_path(source):
        parse = _CIRCUIT_PARSERS.get(Path(source).suffix.lower())
        if parse:
            return _function(
                parse(_file_text(source, options.encoding), str(source), outputs), inputs
            )
        source = read_table(source, options)
    elif isinstance(source, Mapping) and not all(isinstance(key, str) for key in source):
        source = list(source.items())
    elif isinstance(source, Mapping) or is_frame(source):
        source = frame_table(source, "The table")
    if isinstance(source, Table):
        return _from_table(source, inputs, outputs)
    return _picked(_function(source, inputs), outputs)


def is_path(source: object) -> bool:
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    return bool(_PATH.fullmatch(source)) and ("#" not in source or os.path.isfile(source))


def _file_text(path: str | os.PathLike[str], encoding: str | None) -> str:
    try:
        with Path(path).expanduser().open("rb") as stream:
            return "".join(decoded_blocks(str(path), stream, encoding)).removeprefix("\ufeff")
    except OSError as error:
        raise NeuronkitError(f"{path} cannot be read: {error.strerror}.") from None


def _function(source: Any, inputs: Names) -> BooleanFunction:
    if isinstance(source, str):
        if _OUTPUT_COLUMN.fullmatch(source) and source.strip():
            return _from_column(re.findall(r"[^,\s]", source), inputs)
        if (gate := source.strip().lower()) in _GATES:
            return parse_expression("not a" if gate == "not" else f"a {gate} b", inputs)
        return parse_expression(source, inputs)
    if isinstance(source, Network):
        source = _from_network(source)
    if isinstance(source, BooleanFunction):
        if inputs is not None and tuple(inputs) != source.input_names:
            raise NeuronkitError("This source names and orders its own inputs.")
        return source
    if callable(source):
        return _from_callable(source, inputs)
    if not isinstance(source, Iterable):
        raise NeuronkitError(
            f"Give an expression, a truth table, a Python function or a path, not {source!r}."
        )
    items = source.tolist() if isinstance(source, np.ndarray) else list(source)
    if items and isinstance(items[0], list | tuple | np.ndarray):
        return _from_rows(items, inputs)
    return _from_column(items, inputs)


def _picked(function: BooleanFunction, outputs: Names) -> BooleanFunction:
    if outputs is None:
        return function
    names = tuple(find_name(name, function.output_names, "output") for name in outputs)
    places = [function.output_names.index(name) for name in names]
    return BooleanFunction(
        function.input_names, names, function.values[places], function.care[places]
    )


def _from_network(network: Network) -> BooleanFunction:
    require_size(len(network.inputs))
    values = network.run(input_rows(len(network.inputs))).outputs.T
    if not np.isin(values, (0, 1)).all():
        raise NeuronkitError("This network gives numbers other than 0 and 1.")
    return BooleanFunction(
        network.inputs.names, network.output_names, values == 1, np.ones(values.shape, bool)
    )


def _from_column(cells: Sequence[object], inputs: Names) -> BooleanFunction:
    """The outputs alone, for the rows 0...00, 0...01, 0...10 and so on."""
    n_inputs = max(len(cells) - 1, 0).bit_length()
    require_size(n_inputs)
    if len(cells) != 2**n_inputs:
        raise NeuronkitError(
            f"A truth table has 2, 4, 8, 16, ... rows, not {len(cells)}. Write - for a don't-care."
        )
    return _from_outputs(_input_names(inputs, n_inputs), {"output": cells})


def _from_outputs(
    inputs: tuple[str, ...], outputs: Mapping[str, Sequence[object]]
) -> BooleanFunction:
    lines = []
    for name, cells in outputs.items():
        texts = list(map(cell_text, cells))
        symbol_for = {text: _symbol_of(text) or "!" for text in set(texts)}
        lines.append("".join(map(symbol_for.__getitem__, texts)))
        if (row := lines[-1].find("!")) >= 0:
            raise NeuronkitError(
                f'For the inputs {row:0{len(inputs)}b}, "{name}" is {shortened(texts[row])}. '
                "It must be 0, 1, or None for a don't-care."
            )
    symbols = np.frombuffer("".join(lines).encode(), "S1").reshape(-1, 2 ** len(inputs))
    return BooleanFunction(inputs, tuple(outputs), symbols == b"1", symbols != b"-")


def _from_rows(items: Sequence[Any], inputs: Names) -> BooleanFunction:
    """Each row is its inputs and then its output, or the pair (inputs, outputs)."""
    rows = [[cell for part in _as_list(item) for cell in _as_list(part)] for item in items]
    for number, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise NeuronkitError(
                f"Row {number} has {len(row)} values, but row 0 has {len(rows[0])}."
            )
    if len(rows[0]) < 2:
        return _from_column([cell for row in rows for cell in row], inputs)
    if len(items[0]) == 2:
        n_inputs = len(_as_list(items[0][0]))
    else:
        n_inputs = len(rows[0]) - 1 if inputs is None else len(inputs)
    names = _input_names(inputs, n_inputs)
    require_size(n_inputs, len(rows[0]) - n_inputs)
    headers = (*names, *_output_names(len(rows[0]) - n_inputs))
    if len(set(headers)) < len(headers):
        raise NeuronkitError(f"Two columns have the same name: {', '.join(headers)}.")
    columns = dict(zip(headers, map(list, zip(*rows, strict=True)), strict=True))
    return _from_table(frame_table(columns, "The table"), names)


def _from_callable(function: Callable[..., Any], inputs: Names) -> BooleanFunction:
    """It takes a 0 or 1 per input, and returns one output, a tuple or a dictionary of them."""
    names = _parameter_names(function) if inputs is None else tuple(inputs)
    require_size(len(names))
    answers = [function(*row) for row in product((0, 1), repeat=len(names))]
    named = [answer if isinstance(answer, Mapping) else _by_name(answer) for answer in answers]
    outputs = max(named, key=len).keys()
    if any(
        answer is not None and given.keys() != outputs
        for answer, given in zip(answers, named, strict=True)
    ):
        raise NeuronkitError("The function must return the same outputs for every row.")
    return _from_outputs(names, {str(key): [given.get(key) for given in named] for key in outputs})


def _parameter_names(function: Callable[..., Any]) -> tuple[str, ...]:
    try:
        parameters = inspect.signature(function).parameters.values()
        if all(one.kind != one.VAR_POSITIONAL for one in parameters):
            positional = (one for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD)
            return tuple(one.name for one in positional if one.default is one.empty)
    except ValueError:  # Some built-in functions have no signature.
        pass
    raise NeuronkitError('The function takes any number of inputs. Name them: inputs=["a", "b"].')


def _by_name(answer: object) -> dict[str, object]:
    values = _as_list(answer)
    return dict(zip(_output_names(len(values)), values, strict=True))


def _as_list(value: Any) -> Sequence[Any]:
    if isinstance(value, np.ndarray):
        return list(np.atleast_1d(value))
    return value if isinstance(value, list | tuple) else [value]


def _input_names(inputs: Names, count: int) -> tuple[str, ...]:
    if inputs is not None and len(inputs) != count:
        raise NeuronkitError(f"The table has {counted(count, 'input')}, not {len(inputs)}.")
    return numbered(count) if inputs is None else tuple(inputs)


def _output_names(count: int) -> tuple[str, ...]:
    return ("output",) if count == 1 else tuple(f"output{at + 1}" for at in range(count))


def _symbol_of(text: str, *, blank: str | None = "-") -> str | None:
    """`0`, `1` or `-` for don't-care. None for a cell that is none of them."""
    key = category_key(text)
    return blank if key in _BLANKS else _SYMBOLS.get(key)


def _from_table(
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
        symbols = [_symbol_of(text, blank=blank) or "" for text in cells.texts]
        columns.append([symbols[code] for code in cells.codes.tolist()])
        if "" in symbols:
            row = columns[-1].index("")
            raise NeuronkitError(
                f'{table.place(row, name)}: "{shortened(cells.texts[cells.codes[row]])}" is not '
                f"0, 1 or - (either). Correct it, or choose columns with {setting('inputs')} and "
                f"{setting('outputs')}."
            )
    return list(map("".join, zip(*columns, strict=True)))


def _output_columns(table: Table) -> Sequence[str]:
    """Those with a name such as `out`, or else all after the first that span every input row."""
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
            f"fewer. Name them with {setting('outputs')}."
        )
    return names[-1:]
