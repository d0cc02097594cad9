"""The formats that a network can be exported to."""

import inspect
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import find_name
from neuronkit.core.network import Network


class Target(NamedTuple):
    """`module` has a function `to_<name>`, and is loaded only when it is needed."""

    module: str
    suffix: str
    keeps_time: bool


TARGETS = {
    "sql": Target("sql.query", ".sql", keeps_time=False),
    "xlsx": Target("workbook.sheets", ".xlsx", keeps_time=False),
    "python": Target("programs.python", ".py", keeps_time=True),
    "c": Target("programs.c", ".c", keeps_time=True),
    "onnx": Target("onnx.model", ".onnx", keeps_time=False),
    "verilog": Target("programs.verilog", ".v", keeps_time=True),
    "dot": Target("dot", ".dot", keeps_time=True),
}


def export(network: Network, to: str, **options: Any) -> str | bytes:
    """The model in another language: bytes for xlsx and onnx, text for the rest.

    sql takes `table` and `dialect`. c and verilog take `name`, which their identifiers start with.
    """
    to = find_name(to, TARGETS, "export format")
    target = TARGETS[to]
    if network.runs_in_time and not target.keeps_time:
        raise NeuronkitError(
            f"This network has delays or fatigue, and {to} answers each row on its own, with no "
            "memory of earlier ones. Export it to python, c or verilog."
        )
    write = getattr(import_module(f"neuronkit.export.{target.module}"), f"to_{to}")
    for option in options.keys() - inspect.signature(write).parameters.keys():
        raise NeuronkitError(f'An export to {to} has no option "{option}".')
    content: str | bytes = write(network, **options)
    return content


def target_of(path: Path | None) -> str:
    """The format that a file's suffix stands for."""
    for name, target in TARGETS.items():
        if path is not None and path.suffix.lower() == target.suffix:
            return name
    raise NeuronkitError(f"Choose a format with --to: {', '.join(TARGETS)}.")
