"""What PLA and BLIF files have in common: comments, continued lines and directives."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from neuronkit.core.errors import NeuronkitError
from neuronkit.logic.function import require_size
from neuronkit.tables.table import shortened


class Line(NamedTuple):
    file: str
    number: int
    words: list[str]

    @property
    def directive(self) -> str | None:
        return self.words[0].lower() if self.words[0][0] == "." else None

    @property
    def text(self) -> str:
        return shortened(" ".join(self.words))

    def error(self, problem: str) -> NeuronkitError:
        return NeuronkitError(f"{self.file}, line {self.number}: {problem}")

    def require_size(self, n_inputs: int, n_outputs: int) -> None:
        """Refuse at the line that passes a limit, and leave the rest of the file unread."""
        try:
            require_size(n_inputs, max(n_outputs, 1))
        except NeuronkitError as error:
            raise self.error(str(error)) from None


def lines_of(text: str, file: str) -> Iterator[Line]:
    """The lines that say something. One that ends in a backslash is joined to the next."""
    words: list[str] = []
    start = 0
    for number, raw in enumerate(io.StringIO(text, newline=None), 1):
        content = raw.partition("#")[0].rstrip()
        start = start if words else number
        words += content.removesuffix("\\").split()
        if words and not content.endswith("\\"):
            yield Line(file, start, words)
            words = []
    if words:
        yield Line(file, start, words)
