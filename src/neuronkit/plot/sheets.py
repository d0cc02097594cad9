"""A blank drawing surface measured in inches, for figures that are not charts."""

from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes

from neuronkit.plot.style import INK, heading, inches, new_axes, plain

_LARGEST = (30.0, 20.0)
_SMALL_PRINT, _SMALLEST_LETTERS = 7.0, 3.0
# The width of an average letter in inches, for each point of its size.
LETTER = 0.0085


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
