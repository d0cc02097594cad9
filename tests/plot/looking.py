"""Reading a figure as a person would: its words, and the colour at a place."""

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.text import Text

from neuronkit.plot.style import look_of


def words(ax):
    return [" ".join(text.get_text().split()) for text in ax.findobj(Text) if text.get_text()]


def marked(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def shades(ax, places, n_classes=2):
    """The class whose tint is painted at each place, or -1 under a line or a letter."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3] / 255
    across, up = ax.transData.transform(places).astype(int).T
    colours = np.array([to_rgb(look_of(place).colour) for place in range(n_classes)])
    distances = abs(pixels[up, across][:, None] - (1 - (1 - colours) * 0.17)).max(axis=2)
    return np.where(distances.min(axis=1) < 0.01, distances.argmin(axis=1), -1)


def places_in(ax, count=400):
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    return low + (high - low) * np.random.default_rng(0).uniform(0.02, 0.98, (count, 2))
