"""Which cells mean that the value is unknown."""

from collections.abc import Collection, Set

from neuronkit.core.naming import MISSING, category_key

# Among words these are answers in their own right; among numbers they stand for no number.
_BLANKS_AMONG_NUMBERS = MISSING | {
    *("none", "unknown", "unk", "missing", "n/d", "n.d", "nd", "tbd", "(blank)", "#nv"),
    *("not available", "not applicable", "not recorded", "not measured", "not known", "no data"),
    *("..", "...", "---", "??"),
}

# A spelling of missing is a category in the company of these: North America, sodium, negative.
_COMPANIONS = {
    "na": {"eu", "emea", "apac", "latam", "za", "cl", "mg"},
    "-": {"+", "++"},
}
SOMETIMES_BLANK = tuple(_COMPANIONS)


def blanks_among_numbers(own: Collection[str]) -> Set[str]:
    """The keys of the blank cells of a number column. `own` are the user's own spellings."""
    return _BLANKS_AMONG_NUMBERS | set(map(category_key, own)) if own else _BLANKS_AMONG_NUMBERS


def blanks_among_categories(keys: Set[str], own: Collection[str]) -> Set[str]:
    """Which of the keys of a text column are blank."""
    real = {key for key, others in _COMPANIONS.items() if not others.isdisjoint(keys)}
    return ((keys & MISSING) - real) | set(map(category_key, own))
