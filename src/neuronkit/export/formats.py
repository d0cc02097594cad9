"""The formats that a network can be exported to."""

import inspect
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import find_name
from neuronkit.core.network import Network


class Format(NamedTuple):
    """`module` has a function `to_<name>`, and is loaded only when it is needed."""

    module: str
    suffix: str
    keeps_time: bool


FORMATS = {
    "sql": Format("sql.query", ".sql", keeps_time=False),
    "xlsx": Format("workbook", ".xlsx", keeps_time=False),
    "python": Format("programs.python", ".py", keeps_time=True),
    "c": Format("programs.c", ".c", keeps_time=True),
    "onnx": Format("onnx", ".onnx", keeps_time=False),
    "verilog": Format("programs.verilog", ".v", keeps_time=True),
    "blif": Format("blif", ".blif", keeps_time=False),
    "dot": Format("dot", ".dot", keeps_time=True),
}


def export(network: Network, to: str, **options: Any) -> str | bytes:
    """The model in another language: bytes for xlsx and onnx, text for the rest.

    sql takes `table`, `dialect` and `plain`. sql, python and xlsx take `reasons`, for a card.
    c, verilog and blif take `name`, the model's name in code.
    c takes `integer`; with it, and for verilog, `rows`, `bits` and `report` steer quantisation.
    """
    to = find_name(to, FORMATS, "export format")
    chosen = FORMATS[to]
    if network.runs_in_time and not chosen.keeps_time:
        raise NeuronkitError(
            f"This network has delays or fatigue, and {to} answers each row on its own, with no "
            "memory of earlier ones. Export it to python, c or verilog."
        )
    write = resolve_name(f"neuronkit.export.{chosen.module}:to_{to}")
    for option in options.keys() - inspect.signature(write).parameters.keys():
        raise NeuronkitError(f'An export to {to} has no option "{option}".')
    content: str | bytes = write(network, **options)
    return content


def format_of(path: Path | None) -> str:
    """The format that a file's suffix stands for."""
    suffix = "" if path is None else path.suffix.lower()
    for name, chosen in FORMATS.items():
        if chosen.suffix == (".c" if suffix == ".h" else suffix):
            return name
    raise NeuronkitError(f"Choose a format with {setting('to')}: {', '.join(FORMATS)}.")
