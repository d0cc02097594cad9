"""Categories whose names give them an order, such as age groups and numbered grades."""

import re
from collections.abc import Sequence
from itertools import pairwise

# A dash straight after a number or its unit joins two numbers; elsewhere it is a minus.
_NUMBER = re.compile(r"(?:(?<![\w.%])-)?\d+(?:,\d{3})*(?:\.\d+)?")
_NUMBERED = re.compile(rf"(\D*?)({_NUMBER.pattern})(\D*)")


def range_order(names: Sequence[str]) -> list[int] | None:
    """The positions of names like "under 40", "40-49" and "50+" from low to high, or None."""
    spans = []
    for name in names:
        numbers = [float(number.replace(",", "")) for number in _NUMBER.findall(name)]
        if len(numbers) not in (1, 2) or numbers[0] > numbers[-1]:
            return None
        spans.append((numbers[0], numbers[-1]))
    order = sorted(range(len(spans)), key=spans.__getitem__)
    apart = all(spans[low][1] <= spans[high][0] for low, high in pairwise(order))
    # Lone numbers could be codes, so about half of the names must be true ranges.
    closed = sum(low < high for low, high in spans)
    return order if apart and closed >= max(1, (len(spans) - 1) // 2) else None


def numbered_order(names: Sequence[str]) -> list[int] | None:
    """The same for three or more names that differ only in a number, like "grade 1"."""
    numbers, wordings = [], set()
    for name in names:
        if not (match := _NUMBERED.fullmatch(name)):
            return None
        numbers.append(float(match[2].replace(",", "")))
        wordings.add((match[1], match[3]))
    alike = len(numbers) > 2 and len(wordings) == 1
    return sorted(range(len(numbers)), key=numbers.__getitem__) if alike else None
