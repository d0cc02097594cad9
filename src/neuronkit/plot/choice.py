"""Choosing a model's figure, and writing a figure to a file."""

import inspect
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuronkit.core.atomic import replacing
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import find_name
from neuronkit.core.network import Network
from neuronkit.plot.boundaries import boundary
from neuronkit.plot.cubes import cube
from neuronkit.plot.curves import activations, history, raster, thresholds
from neuronkit.plot.diagrams import diagram
from neuronkit.plot.learning import weight_path
from neuronkit.plot.scorecards import card, survival
from neuronkit.plot.separation import margin
from neuronkit.plot.subjects import network_of

# Each figure, and how many of X and y it takes.
_FIGURES: dict[str, tuple[Callable[..., Axes], int]] = {
    "boundary": (boundary, 2),
    "cube": (cube, 0),
    "diagram": (diagram, 0),
    "card": (card, 0),
    "survival": (survival, 1),
    "thresholds": (thresholds, 2),
    "raster": (raster, 1),
    "activations": (activations, 0),
    "history": (history, 0),
    "weight_path": (weight_path, 0),
    "margin": (margin, 2),
}
# With no date in it, a figure that is drawn again is the same file.
_UNDATED = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def draw(
    model: Any, X: Any = None, y: Any = None, *, figure: str | None = None, **options: Any
) -> Axes:
    """The figure that suits the model, or the one named.

    Parameters
    ----------
    model : Network, estimator or FitResult
        What to draw.
    X, y : optional
        Rows and their true answers, for the figures that take them.
    figure : str, optional
        The name of a function of `plot`, such as "diagram".
    **options
        Passed on to that function.

    Examples
    --------
    >>> from neuronkit import gates
    >>> draw(gates.AND(3), figure="cube").get_title()
    'Neuron with 3 inputs'
    """
    sliced = X is not None or not options.keys().isdisjoint(
        {"columns", "at", "output", "xlim", "ylim"}
    )
    name = find_name(figure or _suited(network_of(model), sliced), _FIGURES, "figure")
    function, n_taken = _FIGURES[name]
    if any(given is not None for given in (X, y)[n_taken:]):
        raise NeuronkitError(f"The {name} takes no {'true answers' if n_taken else 'rows'}.")
    if stray := sorted(options.keys() - inspect.signature(function).parameters.keys()):
        raise NeuronkitError(f'"{stray[0]}" is not an option of the {name}.')
    return function(model, *(X, y)[:n_taken], **options)


def save(drawing: Axes | Figure, path: str | os.PathLike[str], *, dpi: float = 150) -> None:
    """Write PNG, SVG or PDF, as the name ends. In SVG the words stay text.

    Parameters
    ----------
    drawing : Axes or Figure
        The axes that a figure's function returned, or a whole figure.
    path : str or path
        The file to write.
    dpi : float, default 150
        The dots per inch of a PNG.

    Examples
    --------
    >>> from neuronkit import gates
    >>> save(draw(gates.AND()), "and.svg")
    """
    if not hasattr(drawing, "get_figure"):
        raise NeuronkitError("Draw the model first: plot.save(plot.draw(model), path).")
    suffix, figure = image_suffix(path), drawing.get_figure(root=True)
    assert figure is not None
    svg = {"svg.fonttype": "none", "svg.hashsalt": "neuronkit"}
    with replacing(path) as stream, matplotlib.rc_context(svg), warnings.catch_warnings():  # type: ignore[arg-type]
        if suffix == ".svg":  # The viewer draws the letters, with its own fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(
            stream, format=suffix[1:], dpi=dpi, metadata=_UNDATED[suffix], bbox_inches="tight"
        )


def image_suffix(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in _UNDATED:
        raise NeuronkitError(f"{path} must end in .png, .svg or .pdf.")
    return suffix


def _suited(network: Network, sliced: bool) -> str:
    if sliced:
        return "raster" if network.runs_in_time else "boundary"
    if network.card:
        return "card"
    if network.is_one_neuron and len(network.inputs) == 2:
        return "boundary" if network.neuron.vetoes is None else "diagram"
    return "diagram"
