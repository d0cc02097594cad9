"""What the user insists on in a card's columns and bands."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from neuronkit.core.columns import POOLED, Categories, Column, Columns, NumberColumn
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import category_key, counted, find_name, listed
from neuronkit.data.dataset import Dataset
from neuronkit.tables.screening import CONSTANT, EMPTY

# "up": a larger value never lowers the score. "down": it never raises it.
Direction: TypeAlias = Literal["up", "down"]
MAX_OWN_CUTS = 200


@dataclass(frozen=True)
class Controls:
    """What a card must and must not do with each column.

    Attributes
    ----------
    required, forbidden : list of str
        Columns that must, and must not, be on the card.
    directions : dict
        For each column, "up" if its points may never fall as it grows, or "down".
    cuts : dict
        The only numbers at which a column may be split, as `value >= cut`.
    special : dict
        Each column's special codes, which `resolved` takes from the dataset.
    bands : dict
        A column's exact bands: its cuts, or its groups of categories. The column is required,
        and each band keeps its own line.

    Examples
    --------
    >>> Controls(bands={"age": [65, 50], "ward": [["A", "B"], "C"]}).bands
    {'age': (50.0, 65.0), 'ward': (('A', 'B'), ('C',))}
    """

    required: Sequence[str] = ()
    forbidden: Sequence[str] = ()
    directions: Mapping[str, Direction] = field(default_factory=dict)
    cuts: Mapping[str, Sequence[float]] = field(default_factory=dict)
    special: Mapping[str, Sequence[float]] = field(default_factory=dict)
    bands: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    @property
    def own_cuts(self) -> Mapping[str, Sequence[float]]:
        """The user's cuts, whether they are offered or fixed."""
        fixed = {name: cuts for name, cuts in self.bands.items() if not self.category_groups(name)}
        return {**self.cuts, **fixed}

    def category_groups(self, name: str) -> Sequence[Sequence[str]]:
        return [band for band in self.bands.get(name, ()) if isinstance(band, tuple)]

    def __post_init__(self) -> None:
        for name, direction in self.directions.items():
            if direction not in ("up", "down"):
                raise NeuronkitError(
                    f'The direction of "{name}" is {direction!r}. Use "up" if larger values mean '
                    'more risk, or "down" if they mean less.'
                )
        vars(self).update(
            required=_names(self.required),
            forbidden=_names(self.forbidden),
            cuts={name: _rising(name, cuts) for name, cuts in self.cuts.items()},
            bands={name: _bands(name, bands) for name, bands in self.bands.items()},
        )

    def resolved(self, dataset: Dataset, most_columns: int | None = None) -> "Controls":
        """The same controls in the table's own spelling, checked for clashes."""
        columns = dataset.columns()
        meanings = dataset.meanings.values()
        known = dict.fromkeys([*columns, *dataset.left_out, *(spec.header for spec in meanings)])

        def spelled(name: str) -> str:
            return find_name(str(name), known, "column")

        forbidden = [*map(spelled, self.forbidden)]
        controls = Controls(
            [*map(spelled, (*self.required, *self.bands))],
            [*forbidden, *(spec.name for spec in meanings if spec.header in forbidden)],
            {spelled(name): direction for name, direction in self.directions.items()},
            {spelled(name): cuts for name, cuts in self.cuts.items()},
            {one.name: one.special for one in meanings if isinstance(one, NumberColumn)},
            {spelled(name): bands for name, bands in self.bands.items()},
        )
        for name in (*controls.required, *controls.directions, *controls.cuts):
            # A column may lack variety in one fold only, where a direction does no harm.
            reason = dataset.left_out.get(name)
            if reason and (name in controls.required or reason not in (CONSTANT, EMPTY)):
                raise NeuronkitError(f'The card cannot use "{name}": it is left out ({reason}).')
        controls._check(columns, most_columns)
        return controls

    def allowed(self, columns: Columns) -> Columns:
        """Sorted by name, so that a card does not depend on the order of the table's columns."""
        return {name: columns[name] for name in sorted(columns) if name not in self.forbidden}

    def _check(self, columns: Columns, most_columns: int | None) -> None:
        if both := [name for name in self.required if name in self.forbidden]:
            raise NeuronkitError(f"{listed(both)} cannot be both required and forbidden.")
        if most_columns is not None and len(self.required) > most_columns:
            raise NeuronkitError(
                f"{listed(self.required)} are required, but the card has room for only "
                f"{counted(most_columns, 'column')}. Require fewer, or allow a larger card."
            )
        if not self.allowed(columns):
            raise NeuronkitError("Every usable column is forbidden. Allow at least one.")
        if lists := [name for name in self.required if name not in columns]:
            raise NeuronkitError(
                f"{listed(lists)} lists several answers. Require one of them: {listed(columns)}."
            )
        text = {name: one for name, one in columns.items() if isinstance(one, Categories)}
        if named := [name for name in self.own_cuts if name in text]:
            raise NeuronkitError(
                f"{listed(named)} holds categories, not numbers, so it cannot have cuts."
            )
        if named := [name for name in self.directions if name in text and not text[name].ordered]:
            raise NeuronkitError(
                f"{listed(named)} holds categories, not numbers, so it cannot have a direction "
                f"until {setting('order')} says how they rank."
            )
        for name in self.bands:
            if name in self.cuts:
                raise NeuronkitError(
                    f'"{name}" has both {setting("cuts")} and {setting("bands")}. Give one.'
                )
            if groups := self.category_groups(name):
                _check_groups(name, groups, columns[name], name in self.directions)


def _check_groups(
    name: str, groups: Sequence[Sequence[str]], column: Column, directed: bool
) -> None:
    if not isinstance(column, Categories):
        raise NeuronkitError(f'"{name}" holds numbers, so its bands are cuts, such as 50 and 65.')
    named = [category for group in groups for category in group]
    keys = [category_key(category, column.cased) for category in named]
    if unknown := [one for one, key in zip(named, keys, strict=True) if key not in column.keys]:
        known = [category for category in column.names if category != POOLED]
        raise NeuronkitError(
            f'A band of "{name}" names {listed(unknown)}, but its categories are {listed(known)}. '
            "One with under five rows cannot be named."
        )
    if twice := [
        category for category, key in zip(named, keys, strict=True) if keys.count(key) > 1
    ]:
        raise NeuronkitError(f'The bands of "{name}" name "{twice[0]}" twice. Put it in one.')
    if directed and keys != list(column.keys):
        raise NeuronkitError(
            f'To have a direction, the bands of "{name}" must list all of its categories in '
            f"order: {listed(column.names)}."
        )


def _bands(name: str, bands: Any) -> tuple[Any, ...]:
    """Rising cuts, or else groups, where a lone name is a group of one."""
    is_list = isinstance(bands, Iterable) and not isinstance(bands, str)
    given: list[Any] = list(bands) if is_list else [bands]
    if not any(isinstance(band, Iterable) for band in given):
        return _rising(name, given)
    groups = tuple(
        tuple(map(str, band))
        if isinstance(band, Iterable) and not isinstance(band, str)
        else (str(band),)
        for band in given
    )
    if not all(groups) or len(groups) > MAX_OWN_CUTS:
        raise NeuronkitError(
            f'The bands of "{name}" must be 1 to {MAX_OWN_CUTS} groups, none empty.'
        )
    return groups


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


def _rising(name: str, cuts: Iterable[float] | float) -> tuple[float, ...]:
    try:
        listing = cuts if isinstance(cuts, Iterable) and not isinstance(cuts, str) else [cuts]
        numbers = sorted({float(cut) for cut in listing})
    except (TypeError, ValueError):
        numbers = []
    if not 0 < len(numbers) <= MAX_OWN_CUTS or not all(map(math.isfinite, numbers)):
        raise NeuronkitError(f'The cuts of "{name}" must be 1 to {MAX_OWN_CUTS} finite numbers.')
    return tuple(numbers)
