"""Draw the figures in docs/images: `python docs/draw_figures.py [FOLDER]`."""

import io
import sys
from pathlib import Path

import matplotlib
import numpy as np
import polars as pl
from matplotlib import pyplot
from matplotlib.patches import Circle
from PIL import Image

import neuronkit as nk
from neuronkit import plot
from neuronkit.plot.style import FIRING, INK, MUTED, QUIET
from neuronkit.workflow.samples import find_sample

BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def sample(name):
    return pl.read_csv(io.StringIO(find_sample(name).text()))


def panels(count, width, height, **options):
    return pyplot.subplots(1, count, figsize=(width, height), layout="constrained", **options)[1]


def cell(ax):
    """A nerve cell, with what each part becomes in the model."""

    def branch(start, angle, length, forks):
        end = start + length * np.array([np.cos(angle), np.sin(angle)])
        ax.plot(*np.transpose([start, end]), c=FIRING, lw=1 + 1.3 * forks, solid_capstyle="round")
        for turn in (-0.4, 0.4) if forks else ():
            branch(end, angle + turn, length * 0.55, forks - 1)

    for angle in np.radians([115, 158, 202, 245]):
        branch(np.zeros(2), angle, 0.95, 2)
    along = np.linspace(0, 3, 80)
    ax.plot(along, 0.09 * np.sin(along * 2 * np.pi / 1.5), c=MUTED, lw=3.5)
    for up in (-0.4, 0, 0.4):
        ax.plot([3, 3.5], [0, up], "-o", c=MUTED, lw=2, markevery=[1], ms=6)
    ax.add_artist(Circle((0, 0), 0.48, fc="#F4F6F9", ec=INK, lw=1.5, zorder=3))
    ax.add_artist(Circle((0, 0), 0.16, fc=QUIET, zorder=4))
    parts = {
        -1.3: ("dendrites", "weighted inputs"),
        0.75: ("soma", "sum, threshold"),
        2.7: ("axon", "output"),
    }
    for x, (part, role) in parts.items():
        ax.text(x, -2.1, part, ha="center", weight="bold", color=INK)
        ax.text(x, -2.42, role, ha="center", color=MUTED)
    for ends in ([(0.75, -1.8), (0.2, -0.55)], [(2.7, -1.8), (2.5, -0.2)]):
        ax.plot(*np.transpose(ends), c=MUTED, lw=0.6)
    ax.set(xlim=(-2.3, 3.9), ylim=(-2.6, 1.9), aspect="equal", anchor="NW")
    ax.set_axis_off()
    ax.set_title("A nerve cell", x=0, ha="left", size=11, weight="bold", pad=19)


def neuron():
    left, right = panels(2, 9.4, 3.7)
    cell(left)
    return plot.diagram(nk.MCPNeuron({"guests": 1, "vips": 2, "police": -2}, 3), ax=right)


def gates():
    for name, ax in zip(("AND", "OR", "NAND"), panels(3, 10, 3.9), strict=True):
        plot.boundary(getattr(nk.gates, name)(), ax=ax).title.set_text(name)
    return ax


def theatres():
    fit = nk.fit_table(sample("theatres"), "preferred", model="mp-neuron", weights=[1, 1, 0, 1])
    return plot.thresholds(fit)


def xor():
    left, right = panels(2, 9.4, 4.8)
    plot.proof(nk.separable(BITS, [0, 1, 1, 0]), ax=left)
    mlp = nk.MLPClassifier(hidden_layer_sizes=(4,)).fit(BITS, [0, 1, 1, 0])
    return plot.boundary(mlp, BITS, [0, 1, 1, 0], ax=right)


def geometry():
    left, middle, right = panels(3, 13.5, 5.2)
    plot.cube(nk.gates.majority(3), ax=left)
    plot.weight_path(nk.Perceptron.textbook(1, start="zeros").fit(BITS, [0, 0, 0, 1]), ax=middle)
    return plot.margin(nk.separable(BITS, [0, 0, 0, 1]), BITS, [0, 0, 0, 1], ax=right)


def card():
    return plot.card(nk.fit_table(sample("breast-cancer"), "diagnosis", max_columns=3))


def irises():
    table = sample("iris")
    return plot.boundary(nk.fit_table(table, "species"), table)


def heat():
    network, (left, right) = (
        nk.nets_in_time.heat_illusion(),
        panels(2, 12, 3.2, width_ratios=[3, 2]),
    )
    plot.diagram(network, ax=left)
    cold = [1, 0, 0, 0, 0, 1, 1, 1, 1]
    return plot.raster(network, {"hot": [0] * len(cold), "cold": cold}, ax=right)


def draw_all(folder):
    matplotlib.use("agg")
    for figure in (neuron, gates, theatres, xor, geometry, card, irises, heat):
        path = folder / f"{figure.__name__}.png"
        plot.save(figure(), path, dpi=100)
        pyplot.close()
        with Image.open(path) as image:
            few_colours = image.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
        few_colours.save(path, optimize=True)
    perceptron = nk.Perceptron.textbook(learning_rate=1, start="zeros").fit(BITS, [0, 0, 0, 1])
    plot.learning_gif(perceptron, folder / "learning.gif")


if __name__ == "__main__":
    draw_all(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "images")
