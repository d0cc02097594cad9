"""Colours, markers and lettering that all the figures share.

Nothing here touches matplotlib's global settings, so a user's own style still applies.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

from neuronkit.core.naming import number_text
from neuronkit.explain.text import printable

FIRING, QUIET = "#0072B2", "#E69F00"
INK, MUTED, FAINT = "#1B2430", "#5B6675", "#D5DAE1"
# Okabe and Ito's colours, then three of Paul Tol's. Eleven markers make 110 different pairs.
_COLOURS = (
    QUIET, FIRING, "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#444444", "#999933", "#332288",
    "#882255",
)  # fmt: skip
_MARKERS = "so^DvPX<>p*"
_NOTE_SIZE = 8.5
_CHARACTERS_PER_INCH = 15
_LARGEST = (30.0, 20.0)
_SMALL_PRINT, _SMALLEST_LETTERS = 7.0, 3.0
# The width of an average letter in inches, for each point of its size.
LETTER = 0.0085


class Look(NamedTuple):
    colour: str
    marker: str


def look_of(place: int) -> Look:
    """Of two classes, the first is quiet and the second fires."""
    return Look(_COLOURS[place % len(_COLOURS)], _MARKERS[place % len(_MARKERS)])


def clipped(name: object, most: int = 40) -> str:
    line = " ".join(printable(str(name)).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def plain(name: object, most: int = 40) -> str:
    """A user's name on one line, with no dollar sign for matplotlib to read as mathematics."""
    return clipped(name, most).replace("$", r"\$")


def figure_number(value: float) -> str:
    """A typed number as it is, and a learned one to three digits."""
    text = number_text(value)
    if len(text.lstrip("-")) > 7:
        text = f"{value:.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
    return text.replace("-", "−")


def new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot  # It looks for a screen, which a caller with axes may lack.

    return pyplot.figure(figsize=(width, height), layout="constrained").gca()


def chart_axes(ax: Axes | None, width: float = 6.0, height: float = 4.0) -> Axes:
    ax = ax or new_axes(width, height)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(color=MUTED, labelsize=9)
    ax.set_axisbelow(True)
    return ax


def hide_height(ax: Axes) -> None:
    """For points on a line."""
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)


def inches(ax: Axes) -> tuple[float, float]:
    """The axes' size. A layout engine has yet to run, and will widen them by about a fifth."""
    figure = ax.get_figure(root=True)
    growth = 1.2 if figure and figure.get_layout_engine() else 1
    return ax.bbox.width * growth / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def dot_area(n_dots: int) -> float:
    """Smaller where there are many, so that they hide each other less."""
    return float(np.clip(420 / np.sqrt(n_dots), 14, 110))


def dots(ax: Axes, places: ArrayLike, area: float, colour: Any, **options: Any) -> Artist:
    """Mark one (x, y), or rows of them."""
    across, up = np.reshape(places, (-1, 2)).T
    return ax.scatter(across, up, area, colour, **options)


def point_label(ax: Axes, text: str, place: tuple[float, float], offset: tuple[int, int]) -> None:
    """Small letters beside a point, legible over lines. `offset` is in typographic points."""
    backing = {"boxstyle": "round,pad=0.1", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}
    look: dict[str, Any] = {"ha": "left" if offset[0] > 0 else "right", "va": "center"}
    ax.annotate(text, place, offset, textcoords="offset points", size=8.5, bbox=backing, **look)


def round_ticks(axis: Axis, whole: bool = True) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=whole, min_n_ticks=1, steps=[1, 2, 5, 10]))


def heading(ax: Axes, title: str, note: str = "") -> None:
    """A title, and under it a note in smaller letters. Both may hold users' names."""
    room = max(24, int(inches(ax)[0] * _CHARACTERS_PER_INCH))
    lines = [plain(line, room) for line in textwrap.wrap(note, room, max_lines=4, placeholder="…")]
    pad = 8 + len(lines) * _NOTE_SIZE * 1.3
    titles = textwrap.wrap(title, room * 2 // 3, max_lines=2, placeholder="…")
    text = "\n".join(plain(line, room) for line in titles)
    ax.set_title(text, x=0, ha="left", fontsize=11, fontweight="bold", pad=pad)
    if lines:
        place = ax.transAxes + _points_up(ax, 6)
        ax.text(0, 1, "\n".join(lines), transform=place, va="bottom", size=_NOTE_SIZE, color=MUTED)


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], below: float = 34) -> None:
    """Under the axes, where it hides nothing. Named entries may begin with an underscore."""
    if not entries:
        return
    handles, names = zip(*entries, strict=True)
    widths, room = [6 + len(clipped(name)) for name in names], inches(ax)[0] * _CHARACTERS_PER_INCH
    fitting = len(names) if sum(widths) <= room else max(1, int(room / max(widths)))
    drawn = ax.legend(
        handles,
        [plain(name) for name in names],
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + _points_up(ax, -below),
        ncols=math.ceil(len(names) / math.ceil(len(names) / fitting)),
        frameon=False,
        fontsize=9,
        columnspacing=1.1,
        handlelength=1.6,
        handletextpad=0.5,
    )
    for handle in drawn.legend_handles:
        if isinstance(handle, PathCollection):
            handle.set_sizes(np.clip(handle.get_sizes(), 40, 120))


def _points_up(ax: Axes, points: float) -> ScaledTranslation:
    return ScaledTranslation(0, points / 72, ax.figure.dpi_scale_trans)


@dataclass(frozen=True)
class Sheet:
    """(0, 0) is the top left. Letters shrink by `scale` where the axes are too small."""

    ax: Axes
    scale: float

    @staticmethod
    def on(
        ax: Axes | None, width: float, height: float, title: str, note: str = "", foot: float = 0
    ) -> "Sheet":
        """`foot` is the room to leave under new axes, for a legend."""
        if ax is None:
            scale = min(1, _LARGEST[0] / width, _LARGEST[1] / height)
            size = max(4.6, width * scale + 0.2), height * scale + foot + (0.85 if note else 0.5)
            ax = new_axes(*size)
        else:
            room = inches(ax)
            scale = min(1.2, room[0] / width, room[1] / height)
        ax.set(xlim=(0, width), ylim=(height, 0), aspect="equal", anchor="NW")
        ax.set_axis_off()
        if scale * _SMALL_PRINT < _SMALLEST_LETTERS:
            note += " Labels too small to read are left out."
        heading(ax, title, note)
        return Sheet(ax, scale)

    def write(self, x: float, y: float, text: str, size: float = 9, **options: Any) -> None:
        if size * self.scale >= _SMALLEST_LETTERS:
            lines = "\n".join(plain(line, 200) for line in text.splitlines())
            options = {"ha": "center", "va": "center_baseline", "color": INK} | options
            # The sheet has its own room for all that is written on it.
            self.ax.text(x, y, lines, size=size * self.scale, in_layout=False, **options)
