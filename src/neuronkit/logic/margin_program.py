"""The linear and integer programs behind minimal neurons and separability (Muroga, 1971).

They find the weights of least total size whose sums reach the threshold on rows that must fire,
and fall at least 1 short on the others. Few rows decide that, so they use constraint generation
(Kelley, 1960): the solver is given the rows that its answer gets most wrong, until none is.
"""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import highspy
import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray, Matrix

# A row violated by less is taken as met. It must stay above the solver's own tolerance.
_SLACK = 1e-5
# Smaller shares of the dual ray are rounding. Keeping more rows slows the exact check.
_NOISE = 1e-13
# Programs with fewer coefficients than this end too soon to be worth watching for Ctrl-C.
_BRIEF = 20_000
_OPTIONS: dict[str, Any] = {"output_flag": False, "presolve": "off", "mip_rel_gap": 0.0}
_idle = threading.local()


class Plane(NamedTuple):
    weights: FloatArray
    threshold: float


class Conflict(NamedTuple):
    """Rows that no plane separates, as far as floating point can tell, the heaviest first."""

    rows: IntArray


class MarginProgram:
    """One program. Use it in a `with` block, which keeps the solver for the thread's next one.

    The first constraints are the rows that the weights `guess` get most wrong.
    """

    def __init__(
        self,
        rows: NDArray[Any],
        fires: BoolArray,
        deadline: float = np.inf,
        guess: FloatArray | None = None,
    ) -> None:
        self.rows, self.fires = rows, fires
        self.width = rows.shape[1]
        self.deadline = deadline
        self.taken = np.empty(0, np.intp)
        self.whole = False
        # Making a solver costs more than a small solve.
        self.solver = vars(_idle).pop("solver", None) or _new_solver()
        # The variables: each weight's positive part, each one's negative part, the threshold.
        self.variables = np.arange(2 * self.width + 1, dtype=np.int32)
        cost, lower = np.ones(len(self.variables)), np.zeros(len(self.variables))
        cost[-1], lower[-1] = 0, -np.inf
        self.solver.addVars(len(lower), lower, np.full(len(lower), np.inf))
        self.solver.changeColsCost(len(cost), self.variables, cost)
        if guess is None:
            guess = np.where(fires, 1 / max(fires.sum(), 1), -1 / max((~fires).sum(), 1)) @ rows
        sums = rows @ guess
        self._take(np.arange(len(rows)), np.where(fires, -sums, sums))

    def __enter__(self) -> "MarginProgram":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.solver.clearModel()
            _idle.solver = self.solver

    def require_whole_numbers(self) -> None:
        self.whole = True
        kinds = np.full(len(self.variables), int(highspy.HighsVarType.kInteger), np.uint8)
        self.solver.changeColsIntegrality(len(kinds), self.variables, kinds)

    def solve(self) -> Plane | Conflict | None:
        """None if time runs out or the solver loses its way in rounding errors."""
        while (status := self._run()) == highspy.HighsModelStatus.kOptimal:
            values = np.array(self.solver.getSolution().col_value)
            plane = Plane(values[: self.width] - values[self.width : -1], values[-1])
            excess = self.rows @ plane.weights - plane.threshold
            errors = np.where(self.fires, -excess, excess + 1)
            errors[self.taken] = 0
            wrong = np.flatnonzero(errors > _SLACK)
            if not len(wrong):
                return plane
            self._take(wrong, errors[wrong])
        if status == highspy.HighsModelStatus.kInterrupt or not self.solver.getDualRayExist()[1]:
            return None
        shares = abs(self.solver.getDualRay()[2])
        heaviest = np.argsort(-shares, kind="stable")
        return Conflict(self.taken[heaviest[shares[heaviest] > _NOISE * shares.max()]])

    def _take(self, candidates: IntArray, errors: FloatArray) -> None:
        """Give the solver the worst candidates of each side."""
        count, chosen = self.width + 8, []
        for side in (self.fires[candidates], ~self.fires[candidates]):
            own = candidates[side]
            worst = np.argpartition(-errors[side], count)[:count] if len(own) > count else ...
            chosen.append(own[worst])
        new = np.concatenate(chosen)
        rows, fires = self.rows[new], self.fires[new]
        block = np.hstack([rows, -rows, np.full((len(new), 1), -1.0)])
        # A far row is scaled down to size 1, and must clear the plane by as much more.
        sizes = abs(block).max(axis=1)
        block /= sizes[:, None]
        lines, places = block.nonzero()
        self.solver.addRows(
            len(new),
            np.where(fires, 1 - 1 / sizes, -np.inf),
            np.where(fires, np.inf, -1.0),
            len(lines),
            np.searchsorted(lines, np.arange(len(new))),
            places,
            block[lines, places],
        )
        self.taken = np.concatenate([self.taken, new])

    def _run(self) -> highspy.HighsModelStatus:
        if not self.whole and len(self.taken) * self.width < _BRIEF:
            self.solver.run()
        else:
            self._run_aside()
        status: highspy.HighsModelStatus = self.solver.getModelStatus()
        return status

    def _run_aside(self) -> None:
        """In a thread of its own, since the solver would swallow Ctrl-C in this one."""
        hook = self.solver.cbMipInterrupt if self.whole else self.solver.cbSimplexInterrupt
        hook.subscribe(lambda event: event.interrupt(time.monotonic() > self.deadline))
        with ThreadPoolExecutor(1) as pool:
            try:
                pool.submit(self.solver.run).result()
            except BaseException:
                self.deadline = -np.inf
                raise
        hook.clear()


def _new_solver() -> Any:
    solver = highspy.Highs()
    for option, value in _OPTIONS.items():
        solver.setOptionValue(option, value)
    return solver


def solve_margins(
    rows: FloatArray, fires: BoolArray, deadline: float = np.inf
) -> Plane | Conflict | None:
    """The linear program's answer. See `MarginProgram.solve`."""
    with MarginProgram(rows, fires, deadline) as program:
        return program.solve()


class WholeNeuron(NamedTuple):
    weights: IntArray
    threshold: int


def least_weights(rows: BoolArray, fires: BoolArray) -> WholeNeuron | Conflict | None:
    """The neuron with the least sum of |weight|, checked on all rows. None if the solver fails."""
    if fires.all() or not fires.any():
        return with_threshold(np.zeros(rows.shape[1]), rows, fires)
    with MarginProgram(rows.astype(np.float64), fires) as program:
        found = program.solve()
        if not isinstance(found, Plane):
            return found
        # Fractional weights set a floor, so whole ones that reach it are the least.
        floor = np.ceil(abs(found.weights).sum() - 1e-4)
        neuron = with_threshold(found.weights, program.rows, fires)
        if neuron is not None and abs(neuron.weights).sum() <= floor:
            return neuron
        program.require_whole_numbers()
        found = program.solve()
        return with_threshold(found.weights, rows, fires) if isinstance(found, Plane) else None


def with_threshold(weights: FloatArray, rows: Matrix, fires: BoolArray) -> WholeNeuron | None:
    """The rounded weights and the threshold nearest 0 that gets every row right, if one does."""
    weights = np.rint(weights)
    sums = rows @ weights  # Whole numbers of this size add up exactly in floating point.
    lowest, highest = sums[~fires].max(initial=-np.inf) + 1, sums[fires].min(initial=np.inf)
    if lowest > highest:
        return None
    return WholeNeuron(weights.astype(np.int64), int(min(max(0, lowest), highest)))
