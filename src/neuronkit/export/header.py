"""The words at the top of every export: what the model is, what it expects and what it gives."""

import textwrap
from collections.abc import Iterable, Sequence

from neuronkit.core.card import Card
from neuronkit.core.columns import ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.naming import counted, listed
from neuronkit.core.network import Network
from neuronkit.explain.text import short, text_table
from neuronkit.explain.words import footnotes, rule, title
from neuronkit.export.syntax import WIDTH, comment_text

_MOST_COLUMNS = 24
_ROUNDING = "Decimals add as they are written, so 0.7 + 0.1 reaches a threshold of 0.8."


def header_lines(network: Network, results: Iterable[str], *usage: str) -> list[str]:
    """Lines that are safe in any comment. An indented paragraph of `usage` is not wrapped."""
    paragraphs = [
        opening(network),
        [_ROUNDING] if any(network.tolerances) else [],
        [_card(network.card), *footnotes(network.card)] if network.card else [],
        ["Reads:", *_column_lines(network.inputs.columns), blank_rule(network), network.remark],
        ["Gives:", *(f"  {meaning}" for meaning in _meanings(network, list(results)))],
        *([paragraph] for paragraph in usage),
    ]
    return comment_lines(paragraphs)


def opening(network: Network) -> list[str]:
    return [f"{title(network)}, exported by neuronkit.", rule(network), network.remark]


def comment_lines(paragraphs: Iterable[Sequence[str]]) -> list[str]:
    lines: list[str] = []
    for paragraph in filter(None, paragraphs):
        lines += [line for text in paragraph for line in _wrapped(text)] + [""]
    return [comment_text(line) for line in lines[:-1]]


def blank_rule(network: Network) -> str:
    needed = [name for name in network.inputs.specs if name in network.inputs.needed]
    if not needed and network.inputs.answers_blank_rows:
        return "Every row gets a prediction, however blank."
    if not needed:
        return "A row in which all of these columns are blank gets no prediction."
    which = "any of these columns" if len(needed) == len(network.inputs.columns) else listed(needed)
    return f"A row with a blank in {which} gets no prediction."


def expected(spec: ColumnSpec) -> str:
    """What a column should hold."""
    if isinstance(spec, TextColumn) and spec.listed_in:
        text = f'yes or no: whether "{spec.listed_in}" lists "{spec.answer}"'
    elif isinstance(spec, TextColumn) and spec.tick:
        text = f'a tick box: "{spec.categories[1]}" or yes if ticked, else blank or no'
    elif isinstance(spec, TextColumn):
        text = f"a category, such as {listed(spec.categories, most=8)}"
        text += f"; letter case counts in {listed(spec.cased, most=8)}" if spec.cased else ""
    elif spec.low is None or spec.high is None:
        text = "a number"
    else:
        text = f"a number, {short(spec.low)} to {short(spec.high)} in training"
    if isinstance(spec, NumberColumn):
        text += {"": "", "%": ", as a fraction (45% is 0.45)"}.get(spec.unit, f", in {spec.unit}")
        text += f"; codes {', '.join(map(short, spec.special))}" if spec.special else ""
    return f"{text}; blank if {listed(spec.missing)}" if spec.missing else text


def _card(card: Card) -> str:
    lines = [[line.column, short(line.points), line.starred] for line in card.lines]
    table = text_table(["column", "points", "answer"], lines, "    ")
    return "\n".join(map(_shortened, table.splitlines()))


def _shortened(line: str) -> str:
    return line if len(line) <= 2 * WIDTH else f"{line[: 2 * WIDTH]} ..."


def _column_lines(columns: Sequence[ColumnSpec]) -> list[str]:
    shown = columns if len(columns) <= _MOST_COLUMNS else columns[:3]
    lines = [f"  {comment_text(spec.name)}: {expected(spec)}" for spec in shown]
    if rest := len(columns) - len(shown):
        lines.append(f"  and {counted(rest, 'more column')}, to {comment_text(columns[-1].name)}")
    return lines or ["  no column"]


def _meanings(network: Network, results: list[str]) -> list[str]:
    meanings = {output.name: output.meaning for output in network.outputs}
    if not all(meanings.values()):
        return [f"each output: {listed(results)}"]
    lines = [f"{name}: {meanings[name]}" for name in results if name in meanings]
    if reasons := [name for name in results if name not in meanings]:
        lines.append(
            f"{', '.join(reasons)}: the columns furthest from their safest points, in order"
        )
    if network.card and network.card.was_edited:
        values = network.readout.foretells
        lines.append(f"no {values[:-1]}: the card was edited after its {values} were fitted")
    return lines


def _wrapped(text: str) -> list[str]:
    if text.startswith("    "):
        return text.splitlines()
    indent = "    " if text.startswith("  ") else ""
    return textwrap.wrap(text, WIDTH, subsequent_indent=indent, break_on_hyphens=False)
