"""A network as HTML, for a notebook and for the report."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.explain import words
from neuronkit.explain.text import Section, percent, short

_MOST_TRUTH_TABLE_INPUTS = 4
_MOST_CLASS_COLUMNS = 12


@dataclass(frozen=True)
class ModelView:
    """What the templates show of a network: its card, or else tables or lines of text."""

    network: Network
    title: str
    rule: str
    tables: tuple[Section, ...] = ()
    lines: tuple[str, ...] = ()

    @staticmethod
    def of(network: Network, most: int = words.MOST_LINES) -> "ModelView":
        """Long lists stop at `most` lines."""
        named = network, words.title(network), words.rule(network)
        if network.card:
            return ModelView(*named)
        one_layer = len(network.layers) == 1 and network.chained and not network.runs_in_time
        if one_layer and (network.n_neurons == 1 or network.readout.labels):
            return ModelView(*named, tables=(_weights(network, most), *_truth_table(network)))
        return ModelView(*named, tables=_truth_table(network), lines=_lines(network, most))


def network_html(network: Network) -> str:
    return render("network.html.jinja", model=ModelView.of(network))


def render(template: str, package: str = "neuronkit.explain", **values: Any) -> str:
    """Fill in one of a package's templates, which may use those here. All text is escaped."""
    return _templates(package).get_template(template).render(**values)


@cache
def _templates(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("neuronkit.explain")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(short=short, percent=percent, counted=counted)
    environment.globals.update(
        footnotes=words.footnotes, table_rows=words.table_rows, shown_totals=words.shown_totals
    )
    return environment


def _weights(network: Network, most: int) -> Section:
    inputs, layer = network.inputs, network.layers[0]
    shown, units = words.strongest_inputs(network, most), slice(_MOST_CLASS_COLUMNS)
    rows = [
        [
            inputs.names[at],
            *(short(weight, 4) for weight in layer.weights[units, at]),
            "vetoes"
            if layer.vetoes is not None and layer.vetoes[:, at].any()
            else words.blank_rule(inputs.features[at]),
        ]
        for at in shown
    ]
    names = ["weight"]
    if len(layer.units) > 1:
        names = list(layer.units[units])
        rows.append(["(threshold)", *(short(one, 4) for one in layer.thresholds[units]), ""])
    cut = []
    if len(shown) < len(inputs):
        cut.append(f"The {len(shown)} strongest of {len(inputs):,} inputs.")
    if len(names) < len(layer.units):
        cut.append(f"The first {len(names)} of {len(layer.units):,} classes.")
    return Section(" ".join(cut), ["input", *names, ""], rows)


def _lines(network: Network, most: int) -> tuple[str, ...]:
    """A line for each neuron, or the shape of an MLP that is too large to read."""
    if sizes := words.outline(network):
        count = sum(layer.weights.size for layer in network.layers)
        return (
            " → ".join(sizes),
            f"Each layer weighs all of the one before. The model file holds the {count:,} weights.",
        )
    return tuple(line.strip() for line in words.unit_lines(network, most).splitlines())


def _truth_table(network: Network) -> tuple[Section, ...]:
    small = len(network.inputs) <= _MOST_TRUTH_TABLE_INPUTS and not network.runs_in_time
    if network.has_target or not small:
        return ()
    table = network.truth_table()
    outputs = table.outputs.reshape(len(table), -1)
    rows = [
        [*map(short, bits), *map(short, own)]
        for bits, own in zip(table.inputs, outputs, strict=True)
    ]
    return (Section("", [*network.inputs.names, *network.output_names], rows),)
