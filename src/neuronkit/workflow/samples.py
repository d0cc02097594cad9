"""Tables to try things on."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import resources
from itertools import product

from neuronkit.core.naming import find_name, number_text


@dataclass(frozen=True)
class SampleTable:
    target: str
    about: str
    text: Callable[[], str]


_GATES: dict[str, Callable[[int, int], int]] = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "nand": lambda a, b: 1 - (a & b),
    "nor": lambda a, b: 1 - (a | b),
    "xor": lambda a, b: a ^ b,
}


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def _theatres() -> str:
    return resources.files("neuronkit.workflow").joinpath("theatres.csv").read_text("utf-8")


def _gate(name: str) -> str:
    return _csv(["a", "b", "y"], [(a, b, _GATES[name](a, b)) for a, b in product((0, 1), repeat=2)])


def _bundled(name: str, target: str) -> str:
    from sklearn import datasets

    table = getattr(datasets, f"load_{name}")()
    header = [column.replace(" (cm)", "").replace(" ", "_") for column in table.feature_names]
    rows = zip(table.data, table.target_names[table.target], strict=True)
    return _csv([*header, target], ([*map(number_text, row), label] for row, label in rows))


def _from_scikit_learn(name: str, target: str, about: str) -> SampleTable:
    return SampleTable(target, f"{about}, via scikit-learn", partial(_bundled, name, target))


SAMPLES = {
    "theatres": SampleTable("preferred", "six invented theatres", _theatres),
    **{name: SampleTable("y", f"the {name.upper()} gate", partial(_gate, name)) for name in _GATES},
    "iris": _from_scikit_learn("iris", "species", "150 irises (R. A. Fisher)"),
    "wine": _from_scikit_learn("wine", "cultivar", "178 wines (M. Forina and others)"),
    "digits": _from_scikit_learn("digits", "digit", "1,797 handwritten digits (E. Alpaydin)"),
    "breast-cancer": _from_scikit_learn(
        "breast_cancer", "diagnosis", "569 biopsies (W. Wolberg, W. Street, O. Mangasarian)"
    ),
}


def find_sample(name: str) -> SampleTable:
    return SAMPLES[find_name(name.replace("_", "-").replace(" ", "-"), SAMPLES, "sample")]
