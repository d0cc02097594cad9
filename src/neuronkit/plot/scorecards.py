"""A card as a picture, for a slide or a paper."""

import textwrap
from dataclasses import astuple
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter
from rich.cells import cell_len

from neuronkit.core.card import Card
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.readout import Survival
from neuronkit.data.preparing import Roles, prepare_for
from neuronkit.data.targets import model_target
from neuronkit.evaluation.evidence import Collector, Evidence
from neuronkit.explain.text import short
from neuronkit.explain.words import footnotes, rule, shown_totals, table_rows, title
from neuronkit.plot.style import (
    FAINT,
    FIRING,
    LETTER,
    MUTED,
    QUIET,
    Sheet,
    chart_axes,
    clipped,
    heading,
    plain,
)
from neuronkit.plot.subjects import network_of
from neuronkit.tables.frames import frame_table
from neuronkit.tables.table import Table

_SIZE, _LINE, _GAP = 9.5, 0.21, 0.1
_BARS, _ROW = 1.3, 0.22
_BY_RISK = ("#009E73", FIRING, QUIET, "#D55E00", "#CC79A7", "#444444")
_NAME_LENGTH, _ANSWER_LENGTH = 30, 42


def card(model: Any, *, ax: Axes | None = None) -> Axes:
    """Each column's answers with their points, the rule, and the risk at each total.

    Parameters
    ----------
    model : Network, estimator or FitResult
        A scorecard or a checklist.
    ax : Axes, optional
        The axes to draw on.

    Examples
    --------
    >>> import neuronkit
    >>> axes = card(neuronkit.card({"age": {">= 75": 2}}, threshold=2))
    """
    network = network_of(model)
    view = network.card
    if view is None:
        raise NeuronkitError(f"A {network.kind} is not a card. Draw its diagram or its boundary.")
    lines, rows = view.lines, table_rows(view)
    texts = {
        line: textwrap.wrap(line.starred, _ANSWER_LENGTH, max_lines=6, placeholder=" …") or [""]
        for line in lines
    }
    names = [clipped(spec.name, _NAME_LENGTH) for spec in network.inputs.columns]
    answer_x = max(map(cell_len, ["column", *names])) * _SIZE * LETTER * 1.15 + 0.2
    longest = max((cell_len(text) for own in texts.values() for text in own), default=0)
    points_x = max(3.9, answer_x + longest * _SIZE * LETTER + 0.5)
    width = points_x + 0.2 + _BARS
    strips = _Strips(rows, width)
    foot = (len(names) + 1) * _GAP + _LINE * (1 + sum(map(len, texts.values())))
    note = " ".join([rule(network), *footnotes(view)])
    sheet = Sheet.on(ax, width, foot + 0.1 + strips.height, title(network), note)
    for x, text, side in (
        (0, "column", "left"),
        (answer_x, "answer", "left"),
        (points_x, "points", "right"),
    ):
        sheet.write(x, 0.14, text, 8.5, color=MUTED, ha=side)
    low, high = network.weights.min(initial=0), network.weights.max(initial=0)
    per_point = _BARS / (high - low or 1)
    zero, y = points_x + 0.15 - low * per_point, _LINE + _GAP / 2
    for item in view.items:
        sheet.ax.plot([0, width], [y, y], color=FAINT, linewidth=0.8)
        y += _GAP / 2
        sheet.write(
            0, y + _LINE / 2, clipped(item.name, _NAME_LENGTH), _SIZE, ha="left", weight="bold"
        )
        for line in item.lines:
            sheet.write(
                points_x, y + _LINE / 2, short(line.points), _SIZE, ha="right", weight="bold"
            )
            colour = FIRING if line.points > 0 else QUIET
            bar = Rectangle((zero, y + 0.05), line.points * per_point, _LINE - 0.1, fc=colour)
            sheet.ax.add_artist(bar)
            for text in texts[line]:
                sheet.write(answer_x, y + _LINE / 2, text, _SIZE, ha="left")
                y += _LINE
        y += _GAP / 2
    sheet.ax.plot([0, width], [y, y], color=FAINT, linewidth=0.8)
    strips.draw(sheet, view, y + 0.16)
    return sheet.ax


def survival(model: Any, X: Any = None, *, ax: Axes | None = None) -> Axes:
    """A card's Kaplan-Meier curves by risk group, with the rows at risk under them.

    Parameters
    ----------
    model : FitResult, Evaluation or Network
        A fit or an evaluation, whose own risk groups are drawn; or with `X`, any such card.
    X : data frame, optional
        A data frame with the card's columns, its event and its follow-up time.
    ax : Axes, optional
        The axes to draw on. New ones by default.

    Examples
    --------
    >>> from neuronkit import fit_table
    >>> table = {"stage": [1, 2] * 20, "died": [0, 1] * 20, "years": [5, 1, 4, 2] * 10}
    >>> survival(fit_table(table, "died", time="years")).get_xlabel()
    'years'
    """
    network = network_of(model)
    if not isinstance(readout := network.readout, Survival):
        raise NeuronkitError("Kaplan-Meier curves are for a card of time to event.")
    if X is not None:
        target = model_target(network)
        collector = Collector(network, target)
        table = X if isinstance(X, Table) else frame_table(X)
        collector.add(prepare_for(network, table, target, Roles(target.name))[0])
        model = Evidence(**collector.evidence(network, collector.predictions()))
    if not isinstance(model, Evidence):
        raise NeuronkitError("The curves need rows: pass a table, a fit or an evaluation.")
    curves = [(group.span, group.curve) for group in model.risk_groups if group.curve]
    ax, ticks = chart_axes(ax, 6.4, 4.2 + 0.2 * len(curves)), curves[0][1].ticks

    def write(time: float, line: int, text: str, shift: int = 0, **look: Any) -> None:
        place = ax.get_xaxis_transform()
        look = {"ha": "right" if shift else "center", "size": 9} | look
        ax.annotate(text, (time, 0), (shift, -48 - 13 * line), place, "offset points", **look)

    write(0, 0, "rows at risk", -20, color=MUTED)
    for line, ((span, curve), colour) in enumerate(zip(curves, _BY_RISK, strict=False), 1):
        free, low, high = zip(*map(astuple, curve.free), strict=True)
        ax.fill_between(curve.times, low, high, step="post", color=colour, alpha=0.13, linewidth=0)
        ax.step(curve.times, free, where="post", color=colour, linewidth=1.8)
        write(0, line, f"total {span}", -20, color=colour, weight="bold")
        for tick, rows in zip(ticks, curve.at_risk, strict=True):
            write(tick, line, f"{rows:,}")
    ax.set(xlim=(0, ticks[-1]), xticks=ticks, xlabel=plain(readout.unit or readout.time))
    ax.set(ylim=(max(0, ax.get_ylim()[0]), 1), ylabel="free of the event")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    held_out = ", in the held-out rows" if getattr(model, "held_out", None) else ""
    heading(ax, title(network), f"Kaplan-Meier curves with 95% bands{held_out}.")
    return ax


class _Strips:
    """The card's table, folded into as many strips as the width needs."""

    def __init__(self, rows: list[list[str]], width: float) -> None:
        self.rows, self.count = rows, len(rows[0]) - 1 if rows else 0
        self.left = 0.15 + _SIZE * LETTER * max((len(row[0]) for row in rows), default=0)
        longest = max((len(text) for row in rows for text in row[1:]), default=0)
        self.cell = 0.16 + _SIZE * LETTER * max(longest, 4)
        self.per_strip = max(int((width - self.left) / self.cell), 1)
        self.pitch = len(rows) * _ROW + 0.14
        self.height = -(-self.count // self.per_strip) * self.pitch

    def draw(self, sheet: Sheet, view: Card, top: float) -> None:
        for at, total in enumerate(shown_totals(view)):
            strip, cell = divmod(at, self.per_strip)
            x, y = self.left + cell * self.cell, top + strip * self.pitch
            colour, width = FIRING if view.flags(total) else QUIET, self.cell - 0.03
            sheet.ax.add_artist(Rectangle((x, y), width, self.pitch - 0.1, fc=colour, alpha=0.17))
            for place, row in enumerate(self.rows):
                middle = y + 0.13 + place * _ROW
                if cell == 0:
                    sheet.write(0, middle, row[0], 8.5, color=MUTED, ha="left")
                size, weight = (8.5, "normal") if place else (9, "bold")
                sheet.write(x + width / 2, middle, row[at + 1], size, weight=weight)
