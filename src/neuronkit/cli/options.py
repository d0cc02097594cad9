"""Arguments and options that several commands share, and the parsing of their values."""

import functools
import inspect
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, get_origin

from typer import Argument, Option
from typer.core import TyperCommand

from neuronkit.core.errors import NeuronkitError

Command: TypeAlias = Callable[..., None]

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
Everything = Annotated[bool, Option("--all", help="Print all the evidence.")]
Report = Annotated[Path | None, Option(metavar="FILE", help="Write a report to this HTML file.")]

# The options whose names differ from those of their settings by more than dashes.
_OPTION_OF = {
    "required": "require",
    "forbidden": "forbid",
    "directions": "direction",
    "hidden_layer_sizes": "hidden",
    "skip_rows": "skip-row",
    "horizons": "horizon",
}


@dataclass(frozen=True)
class Setting:
    """An option that stands for a keyword argument in Python, which is passed only if it is given.

    A `type` of `bool` makes a flag, `bool | None` adds its --no- form, and a list is repeatable.
    `parse` turns what was typed into the argument. `min` and `max` bound a number.
    """

    type: Any
    help: str
    metavar: str | None = None
    parse: Callable[[Any], Any] = lambda given: given
    min: float | None = None
    max: float | None = None

    def parameter(self, name: str, topic: str) -> inspect.Parameter:
        flag = as_option(name, None)
        option = Option(
            f"{flag}/{as_option(name, False)}" if self.type == bool | None else flag,
            help=f"{self.help} Repeatable." if get_origin(self.type) is list else self.help,
            metavar=self.metavar,
            min=self.min,
            max=self.max,
            rich_help_panel=topic,
        )
        annotation = Annotated[self.type | None, option]  # type: ignore[name-defined]
        return inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
        )


# Settings by their names in Python, under the headings of --help.
Topics: TypeAlias = Mapping[str, Mapping[str, Setting]]

COLUMN_USE = {
    "ignore": Setting(list[str], "Leave a column out.", "COLUMN"),
    "categorical": Setting(list[str], "Its numbers are codes.", "COLUMN"),
}
ROWS = {
    "group": Setting(str, "Rows that share this value, such as a patient, go together.", "COLUMN"),
    "row_weight": Setting(str, "How much each row counts.", "COLUMN"),
    "weighting": Setting(
        Literal["counts", "sampling"],
        "A weight of 10 is ten cases (by default in a tally), or one standing for ten.",
    ),
    "by": Setting(list[str], "Give results for its subgroups.", "COLUMN"),
}
FOLLOW_UP = {
    "time": Setting(str, "Follow-up times. The target says whether the event happened.", "COLUMN"),
    "horizons": Setting(list[float], "Give the risk of the event by this time.", "TIME"),
}
CARD_SCALE = {
    "A card's threshold": {
        "false_negative_cost": Setting(float, "The cost of a miss."),
        "false_positive_cost": Setting(float, "The cost of a false alarm."),
        "min_sensitivity": Setting(float, "Catch this share of positives, as 0.8."),
        "min_specificity": Setting(float, "Clear this share of negatives."),
        "prevalence": Setting(float, "The population's share of positives, as 0.02."),
    },
    "A lender's scale": {
        "pdo": Setting(float, "Points to double the odds; higher is then safer."),
        "base_score": Setting(float, "600 by default."),
        "base_odds": Setting(float, "The odds at that score, 50 by default."),
    },
}
_READING = {
    "encoding": Setting(str, "Such as utf-8 or cp1252."),
    "delimiter": Setting(str, "One character, tab or space."),
    "decimal": Setting(str, "The decimal mark: point or comma."),
    "sheet": Setting(str, "The workbook's sheet."),
    "header_row": Setting(int, "Counted from 1; 0 for no header."),
    "missing": Setting(list[str], "Another spelling of a blank.", "[COLUMN=]TEXT", tuple),
    "skip_rows": Setting(list[int], "A row to pass over.", "ROW", tuple),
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


def with_settings(
    topics: Topics, into: str = "settings", make: Callable[..., Any] = dict
) -> Callable[[Command], Command]:
    """Give a command these options. Its parameter `into` gets `make` of those that are given."""
    settings = {name: one for topic in topics.values() for name, one in topic.items()}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            typed = {name: arguments.pop(name) for name in settings}
            given = {
                name: settings[name].parse(value)
                for name, value in typed.items()
                if value is not None
            }
            command(**arguments, **{into: make(**given)})

        signature = inspect.signature(command)
        parameters = [one for one in signature.parameters.values() if one.name != into]
        for topic, own in topics.items():
            parameters += [one.parameter(name, topic) for name, one in own.items()]
        vars(run)["__signature__"] = signature.replace(parameters=parameters)
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        return run

    return decorate


def _read_options(**given: Any) -> object:
    from neuronkit.tables.reading import ReadOptions

    return ReadOptions(**given)


reads_table = with_settings({"Reading the table": _READING}, "reading", _read_options)


class CommandWithTopics(TyperCommand):
    """Its plain help lists options under their topics, which typer does only in boxes."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        topics: dict[str, list[tuple[str, str]]] = {}
        for one in self.get_params(ctx):
            topic = getattr(one, "rich_help_panel", None) or f"{one.param_type_name.title()}s"
            if record := one.get_help_record(ctx):
                topics.setdefault(topic, []).append(record)
        for topic, records in topics.items():
            with formatter.section(topic):
                formatter.write_dl(records)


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
