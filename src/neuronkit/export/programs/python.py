"""A Python module that needs only the standard library."""

from collections.abc import Sequence

from neuronkit.core.columns import ColumnSpec, TextColumn
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import ANSWER_SEPARATORS, category_key
from neuronkit.core.network import Network
from neuronkit.export import cell_rules
from neuronkit.export.header import header_lines
from neuronkit.export.programs.program import program, render
from neuronkit.export.syntax import Case, Syntax
from neuronkit.tables.cells import TRUTH

_ROWS = (
    "A row is a dictionary by column name, such as csv.DictReader gives, or a list in the order "
    "of ORDER. None, NaN and the spellings in BLANKS are blank. Letter case and spacing do not "
    "count in names and categories. A cell that should be a number and is not raises ValueError."
)
_AT_ONCE = """\
    predict(row)  # the prediction, or None
    score(row)    # all of the results in a dictionary, or None"""
_IN_TIME = """\
    state = State()   # all signals 0, as before the first tick
    step(state, row)  # one tick: the results in a dictionary, or None and no tick"""


class _Python(Syntax):
    AND, OR = " and ", " or "
    ABSOLUTE, TANH = "abs({})", "math.tanh({})"
    EXP = "math.exp(min({}, 709))"

    def cell(self, spec: ColumnSpec) -> str:
        return f"cells[{spec.name!r}]"

    def is_blank(self, spec: ColumnSpec) -> str:
        return f"{self.cell(spec)} is None"

    def among(self, spec: TextColumn, codes: Sequence[int]) -> str:
        names = [spec.categories[code] for code in codes]
        return self.cell(spec) + (f" in {tuple(names)!r}" if codes[1:] else f" == {names[0]!r}")

    def label(self, position: int) -> str:
        return f"LABELS[{position}]"

    def text(self, text: str | None) -> str:
        return repr(text)

    def earlier(self, signal: str, delay: int) -> str:
        return f"state.past_{signal}[{delay - 1}]"

    def tiredness(self, signal: str) -> str:
        return f"state.tiredness_{signal}"

    def choose(self, cases: Sequence[Case], otherwise: str) -> str:
        return "\nelse ".join([*(f"{value} if {test}" for test, value in cases), otherwise])

    def bit(self, condition: str) -> str:
        return f"int({condition})"

    def largest(self, values: Sequence[str]) -> str:
        return f"max({', '.join(values)})" if values[1:] else values[0]


def to_python(network: Network, *, reasons: int = 0) -> str:
    syntax = _Python()
    code = program(network, syntax, reasons=reasons)
    specs = network.inputs.columns
    usage = _IN_TIME if network.runs_in_time else _AT_ONCE
    return render(
        "model.py.jinja",
        header=header_lines(network, (step.title for step in code.results), usage, _ROWS),
        network=network,
        code=code,
        syntax=syntax,
        labels=network.readout.labels,
        columns={spec.name: (spec.header, _reader(spec, network.inputs)) for spec in specs},
        has_lists=any(spec.header != spec.name for spec in specs),
        has_styles=any(_styles(spec, network.inputs) for spec in specs),
        separators=ANSWER_SEPARATORS,
        has_text=any(isinstance(spec, TextColumn) for spec in specs),
        blanks=cell_rules.TEXT_BLANKS,
        number_blanks=sorted(set(cell_rules.NUMBER_BLANKS) - set(cell_rules.TEXT_BLANKS)),
        truths=TRUTH,
    )


def _reader(spec: ColumnSpec, inputs: Inputs) -> str:
    """The call that reads one cell of this column."""
    if isinstance(spec, TextColumn) and spec.listed_in:
        return f"listed({category_key(spec.answer)!r})"
    if isinstance(spec, TextColumn):
        names = {
            key: spec.categories[code] for key, code in cell_rules.category_codes(spec).items()
        }
        own = f", blanks={cell_rules.own_blanks(spec)!r}" if spec.missing else ""
        cased = f", cased={list(spec.cased)!r}" if spec.cased else ""
        return f"category({names!r}{own}{cased})"
    arguments = ["words=TRUTHS"] if cell_rules.truths(spec) else []
    if spec.missing:
        arguments.append(
            f"blanks={[*cell_rules.own_blanks(spec), *cell_rules.blank_numbers(spec)]!r}"
        )
    return f"number({', '.join([*arguments, *_styles(spec, inputs)])})"


def _styles(spec: ColumnSpec, inputs: Inputs) -> list[str]:
    """The arguments for a column whose numbers are written as more than digits."""
    if isinstance(spec, TextColumn):
        return []
    styles = {
        "largest": spec.unit == "%" and spec.high is not None and spec.largest_fraction,
        "ends": cell_rules.end_cuts(spec, inputs),
        "comma": spec.decimal == ",",
    }
    return [f"{name}={value!r}" for name, value in styles.items() if value]
