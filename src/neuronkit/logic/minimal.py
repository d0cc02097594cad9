"""The smallest neuron for a Boolean function, or the proof that there is none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import listed, made_unique
from neuronkit.core.wiring import MCPNeuron
from neuronkit.logic.boolean_function import (
    BooleanFunction,
    first_row,
    input_rows,
    packed,
    rows_where_set,
)
from neuronkit.logic.farkas import exact_proof
from neuronkit.logic.margin_program import (
    WholeNeuron,
    least_weights,
    with_threshold,
)
from neuronkit.logic.proof import Proof, Verdict
from neuronkit.logic.sources import as_function


def minimal_neuron(
    source: Any, inputs: Sequence[str] | None = None, output: str | None = None
) -> Verdict:
    """Find the neuron whose whole weights have the least total size, or prove that none will do.

    Parameters
    ----------
    source : str, path, sequence, mapping, data frame, callable or Network
        A function of up to 16 inputs: an expression, a truth table with don't-cares, a Python
        function, or a table, PLA or BLIF file.
    inputs : sequence of str, optional
        Names or orders the inputs, or picks a table's input columns.
    output : str, optional
        Picks one of several outputs.

    Returns
    -------
    Verdict
        True with a `neuron`, whose threshold is the one nearest 0, or false with a `proof`.

    Examples
    --------
    >>> minimal_neuron("a & (b | c)").neuron
    MCPNeuron({'a': 2, 'b': 1, 'c': 1}, threshold=3)
    >>> minimal_neuron([0, 1, 1, 0]).proof.point.tolist()
    [0.5, 0.5]
    """
    function = as_function(source, inputs, None if output is None else [output])
    if function.n_outputs > 1:
        raise NeuronkitError(
            f"A neuron has one output, and this function has {listed(function.output_names)}. "
            f"Pick one with {setting('output')}, or use synthesize for all of them."
        )
    if not function.n_inputs:
        raise NeuronkitError("The function has no inputs, and a neuron needs at least one.")
    signs = _forced_signs(function)
    if isinstance(signs, Proof):
        return Verdict(proof=signs)
    cared = np.flatnonzero(function.care[0])
    rows, fires = input_rows(function.n_inputs), function.values[0]
    given = rows[cared], fires[cared]
    # No weights can be smaller than the signs themselves.
    found = with_threshold(signs, *given) or least_weights(*given)
    if isinstance(found, WholeNeuron):
        weights = dict(zip(function.input_names, found.weights.tolist(), strict=True))
        name = made_unique([*function.input_names, *function.output_names])[-1]
        return Verdict(MCPNeuron(weights, found.threshold, name=name))
    if found and (proof := exact_proof(rows, fires, cared[found.rows], function.input_names)):
        return Verdict(proof=replace(proof, target=function.output_names[0]))
    return Verdict(notes=("The solver's answer did not pass the exact check.",))


def _forced_signs(function: BooleanFunction) -> FloatArray | Proof:
    """The unateness test: 1 for an input that turns the output on somewhere, -1 for off.

    A threshold function is unate (Muroga, 1971), so an input that does both gives a four-row proof.
    """
    signs = np.zeros(function.n_inputs)
    on = packed(function.values[0])
    off = packed(function.care[0]) ^ on
    for at, is_set in enumerate(rows_where_set(function.n_inputs)):
        step = 1 << (function.n_inputs - at - 1)
        rises, falls = off & (on & is_set) >> step, on & (off & is_set) >> step
        if rises and falls:
            rise, fall = first_row(rises), first_row(falls)
            rows = sorted([rise, rise + step, fall, fall + step])
            proof = Proof(
                tuple(rows),
                tuple(function.values[0, rows].tolist()),
                tuple(map(tuple, input_rows(function.n_inputs)[rows].view(np.uint8).tolist())),
                (1, 1, 1, 1),
                function.input_names,
                function.output_names[0],
            )
            if proof.holds():
                return proof
        signs[at] = bool(rises) - bool(falls)
    return signs
