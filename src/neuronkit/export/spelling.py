"""Users' names and text, spelled so that they cannot be taken for code."""

import re
import unicodedata

from neuronkit.core.errors import NeuronkitError

_LONGEST_STEM = 32


class Identifiers:
    """Hands out plain ASCII names, each once. A prefix or a suffix keeps them from keywords."""

    def __init__(self, *reserved: str) -> None:
        self._taken = set(reserved)

    def make(self, text: str, pattern: str) -> str:
        """`make("Âge (years)", "{}_points")` is `age_years_points`."""
        plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
        stem = "_".join(re.findall("[a-z0-9]+", plain))[:_LONGEST_STEM].rstrip("_") or "x"
        if stem[0].isdigit() and pattern.startswith("{"):
            stem = f"x{stem}"
        name, repeat = pattern.format(stem), 1
        while name in self._taken:
            repeat += 1
            name = pattern.format(f"{stem}_{repeat}")
        self._taken.add(name)
        return name


def checked_name(name: str) -> str:
    """The user's choice of a name for the model in code."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise NeuronkitError(
            f'The name "{name}" must start with a letter, and hold only letters, digits and _.'
        )
    return name


def one_line(text: str) -> str:
    """The text with every line break, control character and invisible mark made a space."""
    return "".join(letter if letter.isprintable() else " " for letter in text).rstrip()


def comment_text(text: str) -> str:
    """One line that opens, closes or continues no comment in any of the languages."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", one_line(text)).rstrip("\\ ")
