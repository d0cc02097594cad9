"""What the whole of a table must settle before any of its rows is measured.

That is how to read its weights, which column names its people, and where to cut its subgroups. No
answer depends on the order of the rows, or on where one batch ends.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.data.people import group_numbers, likeliest_group
from neuronkit.data.preparing import Roles, labelled_rows, prepare_for
from neuronkit.data.targets import Target
from neuronkit.evaluation.evidence import Quartiles, read_quantities
from neuronkit.evaluation.folds import row_hashes
from neuronkit.tables.frames import frame_table
from neuronkit.tables.reading import ReadOptions, Upload, read_ahead, source_paths
from neuronkit.tables.scratch import Pile
from neuronkit.tables.screening import IDENTIFIER, named_as_identifier, reason_to_leave_out
from neuronkit.tables.storage import BareCells
from neuronkit.tables.table import Table
from neuronkit.workflow.streaming.first_pass import Census, emptying, group_hashes

# A longer table is judged to be a tally by this many rows, picked by what they hold.
MOST_TALLY_ROWS = 1 << 17
# No rule for identifiers tells this many different values from more.
_MANY_VALUES = 100


class Batches(ExitStack):
    """A file's or a frame's batches. Those that have been read already pass through.

    After `keep`, they can be gone through more than once: a long file is read again, and a pipe
    is kept on disk. `watched` wraps each reading, to show its progress.
    """

    def __init__(
        self,
        table: Any,
        reading: ReadOptions | None = None,
        watched: Callable[[Iterable[Table]], Iterator[Table]] = iter,
    ) -> None:
        super().__init__()
        self._source, self._reading, self._watched = table, reading or ReadOptions(), watched
        self._stream = self._opened()
        self._top = list(islice(self._stream, 2))
        self.is_long = len(self._top) > 1
        self.header = self._top[0].take(np.arange(0))
        self._pile: Pile | None = None

    @staticmethod
    def of(table: Any, reading: ReadOptions | None) -> "Batches":
        return table if isinstance(table, Batches) else Batches(table, reading)

    def keep(self) -> None:
        if not self.is_long or self._pile or self._can_reopen():
            return
        pile = self.enter_context(Pile())
        for batch in self:
            cells = (batch.columns[at] for at in range(len(batch.names)))
            spelled = [one.spelled() if isinstance(one, BareCells) else one for one in cells]
            pile.push(replace(batch, columns=spelled))
        self._pile = pile

    def __iter__(self) -> Iterator[Table]:
        if not self.is_long:
            return iter(self._top)
        if self._top:
            first = chain(emptying(self._top), self._stream)
            self._top, self._stream = [], iter(())
            return first
        return iter(self._pile) if self._pile else self._opened()

    def _can_reopen(self) -> bool:
        if isinstance(self._source, str | os.PathLike):
            paths = source_paths(self._source)
            return bool(paths) and all(path.is_file() for path in paths)
        return not isinstance(self._source, Iterator)

    def _opened(self) -> Iterator[Table]:
        table, reading = self._source, self._reading
        if isinstance(table, str | os.PathLike | Upload):
            return self._watched(read_ahead(table, reading))
        if isinstance(table, Iterator) or (type(table) is list and Table in map(type, table[:1])):
            return iter(table)
        return iter([replace(frame_table(table), missing=reading.missing, decimal=reading.decimal)])


@dataclass(frozen=True)
class Preview:
    """`roles` with any group and weighting that were found, and the `bands` of subgroups."""

    roles: Roles
    bands: Mapping[str, dict[str, float]]


def preview(
    batches: Batches, network: Network, target: Target, roles: Roles, by: Sequence[str]
) -> Preview:
    """It reads the table only for what `roles` leave open."""
    header = batches.header
    prepare_for(network, header, target, roles)  # Names a missing column before any reading.
    by, counted = list(map(header.find, by)), dict[str, Census]()

    def rows() -> Iterator[tuple[Table, Dataset]]:
        batches.keep()
        found = (labelled_rows(batch, target, roles.row_weight)[:2] for batch in batches)
        return (pair for pair in found if len(pair[1]))

    taken = set(map(header.find, roles.not_inputs))
    others = [name for name in header.names if name not in taken]
    used = {header.find(one.header) for one in network.inputs.columns if header.has(one.header)}
    unweighed = bool(roles.row_weight and not roles.weighting)
    for name in others:
        wanted = unweighed or (not roles.group and named_as_identifier(name))
        if wanted and name not in used and _is_identifier(name, _MANY_VALUES, False):
            counted[name] = Census()
    for batch, _ in rows() if counted else ():
        for name, census in counted.items():
            census.add((group_hashes if batches.is_long else group_numbers)(batch, name))
    identifiers = {
        name: one
        for name, one in counted.items()
        if _is_identifier(name, one.n_groups, one.has_repeats)
    }
    sizes = {name: one.n_groups for name, one in identifiers.items() if one.has_repeats}
    if sizes and not roles.group:
        roles = replace(roles, group=likeliest_group(sizes, counted[next(iter(sizes))].n_rows))
    if unweighed:
        is_tally = _is_tally(rows(), [name for name in others if name not in identifiers])
        roles = replace(roles, weighting="counts" if is_tally else "sampling")
    quartiles = {name: Quartiles() for name in by}
    for batch, dataset in rows() if by else ():
        cases = dataset.row_weights if roles.weighting == "counts" else np.ones(len(dataset))
        for name, found in quartiles.items():
            found.add(read_quantities(batch, name), cases)
    return Preview(roles, {name: found.bands() for name, found in quartiles.items()})


def _is_identifier(name: str, n_values: int, has_repeats: bool) -> bool:
    """Whether `fit` would take a column of this name, and this many serial numbers, for one."""
    serials = np.arange(float(min(n_values, _MANY_VALUES)))
    stand_in = np.append(serials, serials[: int(has_repeats)])
    return reason_to_leave_out(name, stand_in) == IDENTIFIER


def _is_tally(parts: Iterable[tuple[Table, Dataset]], names: Sequence[str]) -> bool:
    """Judged by all the rows of the kinds of case that have the lowest hashes.

    A kind is a mix of values in all the `names`, and not only in those that the model uses.
    """
    kept: FloatArray = np.zeros((3, 0))
    below, like = np.inf, None
    for batch, like in parts:
        weights = like.row_weights
        if (weights % 1).any():
            return False
        values = {name: _cell_values(batch, name) for name in names}
        kinds = row_hashes(replace(like, data=values, answers=np.zeros(len(like)))) >> 11
        kept = np.hstack([kept, np.array([kinds, like.answers, weights])[:, kinds < below]])
        kept = kept[:, np.lexsort(kept[::-1])]
        # Two rows of one kind and answer are enough to show that there is more than one.
        is_third = np.zeros(kept.shape[1], bool)
        is_third[2:] = (kept[:2, 2:] == kept[:2, :-2]).all(axis=0)
        kept = kept[:, ~is_third]
        if kept.shape[1] > MOST_TALLY_ROWS:
            below = kept[0, MOST_TALLY_ROWS]
            kept = kept[:, kept[0] < below]
    if like is None:
        return False
    sample = Dataset({"kind": kept[0]}, kept[1], like.target)
    return sample.weighted(kept[2]).weighting == "counts"


def _cell_values(batch: Table, name: str) -> FloatArray:
    """Each cell's number, or else a hash of its text, the same in any batch."""
    values = np.array(batch.cells(name).plain_numbers("."))
    if (is_text := np.isnan(values)).any():
        texts = batch.only(name).take(is_text)
        # A blank is hashed by its place, so all the blanks are given one place.
        alike = replace(texts, name="", row_numbers=np.zeros(texts.n_rows, np.intp))
        values[is_text] = group_numbers(alike, name)
    return values
