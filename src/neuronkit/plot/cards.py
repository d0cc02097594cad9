"""A card as a picture, for a slide or a paper."""

import textwrap
from itertools import groupby
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.network import CARDS, Network
from neuronkit.explain.card import card_lines
from neuronkit.explain.numbers import percent, short
from neuronkit.explain.words import rule, title
from neuronkit.plot.sheets import LETTER, Sheet
from neuronkit.plot.style import FAINT, FIRING, MUTED, QUIET, clipped
from neuronkit.plot.subjects import network_of

_SIZE, _LINE, _GAP = 9.5, 0.21, 0.1
_BARS, _CELL, _STRIP = 1.3, 0.46, 0.58
_NAME_LENGTH, _ANSWER_LENGTH = 30, 42


def card(model: Any, *, ax: Axes | None = None) -> Axes:
    """Each column's answers with their points, the rule, and the risk at each total."""
    network = network_of(model)
    if network.kind not in CARDS:
        raise NeuronkitError(f"A {network.kind} is not a card. Draw its diagram or its boundary.")
    lines = card_lines(network)
    texts = {
        line: textwrap.wrap(line.condition, _ANSWER_LENGTH, max_lines=6, placeholder=" …") or [""]
        for line in lines
    }
    names = [clipped(spec.name, _NAME_LENGTH) for spec in network.inputs.columns]
    answer_x = max(map(len, ["column", *names])) * _SIZE * LETTER * 1.15 + 0.2
    longest = max((len(text) for own in texts.values() for text in own), default=0)
    points_x = max(3.9, answer_x + longest * _SIZE * LETTER + 0.5)
    width = points_x + 0.2 + _BARS
    per_strip = int((width - 0.5) / _CELL)
    strips = -(-len(network.risks.totals) // per_strip) if network.risks else 0
    foot = (len(names) + 1) * _GAP + _LINE * (1 + sum(map(len, texts.values())))
    note = rule(network) + " Any other answer scores 0." * (network.kind == "checklist")
    sheet = Sheet.on(ax, width, foot + 0.1 + strips * _STRIP, title(network), note)
    for x, text, side in (
        (0, "column", "left"),
        (answer_x, "answer", "left"),
        (points_x, "points", "right"),
    ):
        sheet.write(x, 0.14, text, 8.5, color=MUTED, ha=side)
    low, high = network.weights.min(initial=0), network.weights.max(initial=0)
    per_point = _BARS / (high - low or 1)
    zero, y = points_x + 0.15 - low * per_point, _LINE + _GAP / 2
    for name, own in groupby(lines, key=lambda line: line.column):
        sheet.ax.plot([0, width], [y, y], color=FAINT, linewidth=0.8)
        y += _GAP / 2
        sheet.write(0, y + _LINE / 2, clipped(name, _NAME_LENGTH), _SIZE, ha="left", weight="bold")
        for line in own:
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
    _risk_strips(sheet, network, y + 0.16, per_strip)
    return sheet.ax


def _risk_strips(sheet: Sheet, network: Network, top: float, per_strip: int) -> None:
    if network.risks is None:
        return
    for at, (total, risk) in enumerate(zip(network.risks.totals, network.risks.risks, strict=True)):
        strip, cell = divmod(at, per_strip)
        x, y = 0.5 + cell * _CELL, top + strip * _STRIP
        if cell == 0:
            sheet.write(0, y + 0.13, "total", 8.5, color=MUTED, ha="left")
            sheet.write(0, y + 0.35, "risk", 8.5, color=MUTED, ha="left")
        colour = FIRING if total >= network.threshold else QUIET
        sheet.ax.add_artist(Rectangle((x, y), _CELL - 0.03, 0.48, fc=colour, alpha=0.17))
        middle = x + (_CELL - 0.03) / 2
        sheet.write(middle, y + 0.13, short(total), 9, weight="bold")
        sheet.write(middle, y + 0.35, percent(risk, 0), 8.5)
