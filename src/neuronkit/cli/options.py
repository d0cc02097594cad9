"""Arguments and options that several commands share, and the parsing of their values."""

import functools
import inspect
import math
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.reading import ReadOptions

TableArgument = Annotated[
    str,
    Argument(
        metavar="TABLE",
        help="CSV, xlsx, Parquet, Feather, SPSS, Stata or SAS; "
        "a quoted pattern of parts; or - for standard input.",
    ),
]
ModelArgument = Annotated[Path, Argument(metavar="MODEL", help="A model file.")]
SaveModel = Annotated[Path | None, Option("--output", "-o", help="Save the model to this file.")]
Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        callback=lambda path: None if str(path) == "-" else path,
        help="Write to this file, not to standard output.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]
Raw = Annotated[bool, Option("--raw", help="Put no apostrophe before formula-like text.")]
Group = Annotated[
    str | None,
    Option(
        metavar="COLUMN", help="Rows that share this value, such as a patient, belong together."
    ),
]
By = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Give results for its subgroups. Repeatable.")
]
Everything = Annotated[bool, Option("--all", help="Print all the evidence.")]
RowWeight = Annotated[str | None, Option(metavar="COLUMN", help="How much each row counts.")]

WeightingOption = Annotated[
    Literal["counts", "sampling"] | None,
    Option(help="A weight of 10 is ten cases (by default in a tally), or one standing for ten."),
]

# The options whose names differ from those of their settings by more than dashes.
_OPTION_OF = {
    "required": "require",
    "forbidden": "forbid",
    "directions": "direction",
    "hidden_layer_sizes": "hidden",
    "skip_rows": "skip-row",
}

_READING = {
    "encoding": (str | None, Option("--encoding", help="Such as utf-8 or cp1252.")),
    "delimiter": (str | None, Option("--delimiter", help="One character, tab or space.")),
    "decimal": (str | None, Option("--decimal", help="The decimal mark: point or comma.")),
    "sheet": (str | None, Option("--sheet", help="The workbook's sheet.")),
    "header_row": (int | None, Option("--header-row", help="Counted from 1; 0 for no header.")),
    "missing": (
        list[str] | None,
        Option(
            "--missing", metavar="[COLUMN=]TEXT", help="Another spelling of a blank. Repeatable."
        ),
    ),
    "skip_rows": (
        list[int] | None,
        Option("--skip-row", metavar="ROW", help="A row to pass over. Repeatable."),
    ),
}


def as_option(name: str, value: object) -> str:
    """A setting as it is typed. A list repeats the option, and a mapping gives NAME=VALUE."""
    option = _OPTION_OF.get(name, name).replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{option}" if value is False else f"--{option}"
    if isinstance(value, dict):
        value = [
            f"{key}={','.join(map(str, own)) if isinstance(own, list) else own}"
            for key, own in value.items()
        ]
    texts = map(str, value if isinstance(value, list) else [value])
    typed = (text if re.fullmatch(r"[\w.,=:/+-]+", text) else f'"{text}"' for text in texts)
    return " ".join(f"--{option} {text}" for text in typed)


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's keyword-only `reading: ReadOptions` into the options that make one."""

    @functools.wraps(command)
    def with_reading(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _READING}
        for name in ("missing", "skip_rows"):
            given[name] = tuple(given[name] or ())
        command(**arguments, reading=ReadOptions(**given))

    signature = inspect.signature(command)
    parameters = [one for one in signature.parameters.values() if one.name != "reading"]
    parameters += [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[parts]
        )
        for name, parts in _READING.items()
    ]
    vars(with_reading)["__signature__"] = signature.replace(parameters=parameters)
    with_reading.__annotations__ = {one.name: one.annotation for one in parameters}
    return with_reading


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path] = ()) -> None:
    """Before any work, refuse an output that is an input or another output, or has no folder."""
    paths = [path for path in outputs if path is not None]
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise NeuronkitError("Two outputs have the same name. Give each its own file.")
    for path in paths:
        if str(path) == "-":
            raise NeuronkitError("This cannot go to standard output. Name a file in place of -.")
        if path.is_dir():
            raise NeuronkitError(f"{path} is a folder. Name a file to write.")
        if not path.parent.is_dir():
            raise NeuronkitError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.is_file() and any(os.path.samestat(path.stat(), one) for one in _stats(inputs)):
            raise NeuronkitError(f"{path} is an input of this command. Write to another file.")


def _stats(inputs: Iterable[str | Path]) -> Iterable[os.stat_result]:
    from neuronkit.tables.reading import source_paths

    for source in inputs:
        yield from (
            [os.fstat(0)] if source == "-" else (path.stat() for path in source_paths(source))
        )


def parse_number(text: str, option: str) -> float:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise NeuronkitError(f'{option}: "{text.strip()}" is not a number.')
    return number


def parse_pairs(texts: Iterable[str], option: str, form: str) -> dict[str, str]:
    """Split each `NAME=VALUE` at its last equals sign."""
    pairs: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name or not value:
            raise NeuronkitError(f'{option}: "{text}" is not of the form {form}.')
        if name in pairs:
            raise NeuronkitError(f'{option} names "{name}" twice.')
        pairs[name] = value
    return pairs


def parse_weights(text: str) -> list[float] | dict[str, float]:
    """`1,2,-2`, or `guests=1,vips=2,police=-2`."""
    if "=" not in text:
        return [parse_number(part, "--weights") for part in text.split(",")]
    pairs = parse_pairs(text.split(","), "--weights", "NAME=WEIGHT")
    return {name: parse_number(weight, "--weights") for name, weight in pairs.items()}
