"""Results as tables of words and numbers, for the terminal, the report and the playground.

Those that may have nothing to show return a list of one section or none.
"""

from collections.abc import Callable, Mapping, Sequence

from neuronkit.core.naming import counted
from neuronkit.evaluation.metrics import Estimate
from neuronkit.evaluation.results import Comparison, Results
from neuronkit.explain.text import Section


def measures(heading: str, results: Results, everything: bool = True) -> Section:
    if results.unanswered:
        heading += f"; {counted(results.unanswered, 'row')} too blank to predict not included"
    shown = [one for one in results.measures() if everything or one.brief]
    if not any(one.interval for one in shown):
        return Section(heading, ["", "value", ""], [[m.name, m.value, m.gloss] for m in shown])
    rows = [[one.name, one.value, one.interval, one.gloss] for one in shown]
    return Section(heading, ["", "value", "95% interval", ""], rows)


def changes(before: Results, now: Results) -> list[Section]:
    """The figures that updating a card has moved."""
    old = {one.name: one for one in before.measures()}
    cells = [
        {"": one.name, "before": then.value, "95% interval": then.interval, "now": one.value}
        for one in now.measures()
        if (then := old.get(one.name)) and then.value != one.value
    ]
    return records("The card as it was, on the same rows", cells)


def records(heading: str, cells: Sequence[Mapping[str, str]]) -> list[Section]:
    """A row for each mapping, and a column for each key that any of them has."""
    fullest = max(cells, key=len, default={})  # It has the columns in their places.
    header = list(dict.fromkeys(name for row in (fullest, *cells) for name in row))
    rows = [[row.get(name, "-") for name in header] for row in cells]
    return [Section(heading, header, rows)] if rows else []


def subgroups(column: str, by_name: Mapping[str, Results]) -> list[Section]:
    """A table for each panel of measures, with a row for each subgroup."""
    panels: dict[str, dict[str, dict[str, str]]] = {}
    for name, results in by_name.items():
        for one in filter(lambda one: one.panel, results.measures()):
            row = panels.setdefault(one.panel, {}).setdefault(
                name, {"": name, "rows": f"{results.rows:,}"}
            )
            row[one.name] = f"{one.value} ({one.interval})" if one.interval else one.value
    return [
        Section(section.heading, [column, *section.header[1:]], section.rows)
        for panel, rows in panels.items()
        for section in records(f"By {column}: {panel}", list(rows.values()))
    ]


def comparison(found: Comparison) -> Section:
    chance = "p < 0.001" if found.p_value < 0.001 else f"p = {found.p_value:.3f}"
    rows = [
        ["this model", f"{found.value:.3f}", "", ""],
        ["the other", f"{found.other_value:.3f}", "", ""],
        ["difference", _signed(found.difference.value), _signed_interval(found), chance],
    ]
    heading = f"Against {found.other}, on the {counted(found.rows, 'row')} that both answer"
    return Section(heading, ["", found.measure, "95% interval", ""], rows)


def price_of_simplicity(found: Comparison) -> str:
    return (
        f"Price of simplicity: {found.other} has {found.measure} {found.other_value:.3f}; "
        f"card {_signed(found.difference.value)} ({_signed_interval(found)})."
    )


def interval_text(found: Estimate, shown: Callable[[float], str]) -> str:
    """ "61-75%", "0.8-1.2" or "-0.3 to 0.1". Nothing where there is no doubt to show."""
    if found.low == found.high:
        return ""
    low, high = shown(found.low).removesuffix("%"), shown(found.high)
    return f"{low} to {high}" if low.startswith("-") else f"{low}-{high}"


def count_text(weight: float) -> str:
    return f"{weight:,.1f}".removesuffix(".0")


def _signed(value: float) -> str:
    return f"{value:+z.3f}"


def _signed_interval(found: Comparison) -> str:
    return f"{_signed(found.difference.low)} to {_signed(found.difference.high)}"
