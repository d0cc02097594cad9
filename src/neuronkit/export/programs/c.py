"""One C99 file with no allocation and no global state, for microcontrollers and servers alike."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from neuronkit.core.columns import ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.features import Number
from neuronkit.core.network import Network
from neuronkit.export import cell_rules
from neuronkit.export.header import header_lines
from neuronkit.export.programs.integers import single_precision_limit
from neuronkit.export.programs.program import Program, program, render
from neuronkit.export.syntax import Identifiers, Syntax, checked_name

_STATUSES = ("ok", "too_blank", "not_finite", "not_whole")
_CONSTANTS = (*_STATUSES, "columns", "unseen", "blank", "h", "header_only")


class CSyntax(Syntax):
    def __init__(self, network: Network, name: str) -> None:
        names = Identifiers(*_CONSTANTS)

        def constant(text: str) -> str:
            return f"{name}_{names.make(text, '{}')}".upper()

        self.network, self.name = network, name
        self.texts = [spec for spec in network.inputs.columns if isinstance(spec, TextColumn)]
        self.columns = {column: constant(column) for column in cell_rules.row_layout(network)}
        self.categories = {
            spec.name: [constant(f"{spec.name[:14]} {category}") for category in spec.categories]
            for spec in self.texts
        }

    def source(self, template: str, code: Program, **values: object) -> str:
        """A template filled in with these values, and with those that all C files need."""
        names = Identifiers()
        fields = [
            names.make(step.title, "out_{}") if step.name.startswith("output") else step.name
            for step in code.results
        ]
        return render(
            template,
            network=self.network,
            code=code,
            syntax=self,
            name=self.name,
            NAME=self.name.upper(),
            texts=self.texts,
            labels=[quoted(str(label)) for label in self.network.readout.labels],
            fields=fields,
            **values,
        )

    def example(self, value_type: str, new_state: str) -> str:
        """How to call the model. `new_state` is the line that starts a net in time."""
        name, capitals, in_time = self.name, self.name.upper(), self.network.runs_in_time
        call = f"{name}_step(&state, " if in_time else f"{name}_predict("
        lines = [
            *([new_state] if in_time else []),
            f"{value_type} row[{capitals}_COLUMNS] = {{ ... }};  // in the order of the enum below",
            f"{name}_result result;",
            f"if ({call}row, &result) == {capitals}_OK) ...",
        ]
        return "\n".join(f"    {line}" for line in lines)

    def cell(self, spec: ColumnSpec) -> str:
        return f"row[{self.columns[spec.name]}]"

    def is_blank(self, spec: ColumnSpec) -> str:
        cell = self.cell(spec)
        codes = cell_rules.blank_numbers(spec) if isinstance(spec, NumberColumn) else []
        tests = [f"isnan({cell})", *(f"{cell} == {self.number(code)}" for code in codes)]
        return f"({self.any_of(tests)})" if codes else tests[0]

    def category(self, spec: TextColumn, code: int) -> str:
        return self.categories[spec.name][code]

    def largest(self, values: Sequence[str]) -> str:
        return reduce(lambda best, value: f"fmax({best}, {value})", values)

    def earlier(self, signal: str, delay: int) -> str:
        return f"state->past_{signal}[{delay - 1}]"

    def tiredness(self, signal: str) -> str:
        return f"state->tiredness_{signal}"


def to_c(
    network: Network,
    *,
    name: str = "model",
    integer: bool = False,
    rows: Any = None,
    bits: int | None = None,
    report: Callable[[str], object] | None = None,
) -> str:
    """C in doubles, or in integers with the `rows`, `bits` and `report` of `chip.for_chip`."""
    if integer:
        from neuronkit.export.programs.integer_c import to_integer_c

        return to_integer_c(network, checked_name(name), rows, bits, report)
    if rows is not None or bits is not None:
        raise NeuronkitError(
            f"{setting('bits' if rows is None else 'rows')} is for C in integers. "
            f"Add {setting('integer', True)}."
        )
    syntax = CSyntax(network, checked_name(name))
    code, inputs = program(network, syntax), network.inputs
    keys = {spec.name: _keys(spec, syntax, f"{name.upper()}_BLANK") for spec in syntax.texts}
    every_key = [key for own in keys.values() for key in own]
    cased = [(spec.name, key) for spec in syntax.texts for key in spec.cased]
    cased_keys = [key for spec in syntax.texts for key in cell_rules.cased_keys(spec)]
    every_key += [key for _, key in cased]
    swaps = dict.fromkeys(cell_rules.SPACES, " ") | dict.fromkeys(cell_rules.INVISIBLE, "")
    return syntax.source(
        "model.c.jinja",
        code,
        header=header_lines(network, (step.title for step in code.results), *_usage(syntax)),
        quoted=quoted,
        needs_all=len(inputs.needed) == len(syntax.columns)
        and not any(spec.missing for spec in inputs.columns),
        inputs_are_row=code.inputs == [f"row[{place}]" for place in syntax.columns.values()],
        whole_limit=single_precision_limit(network),
        summed=[syntax.columns[one.column] for one in inputs.features if isinstance(one, Number)],
        keys=keys,
        longest_key=max((len(key.encode()) for key in every_key), default=0),
        swaps=swaps | cell_rules.lower_cases(every_key) | cell_rules.full_widths(every_key),
        cased=cased,
        cased_swaps=swaps | cell_rules.full_widths(cased_keys, keep_case=True),
    )


def _keys(spec: TextColumn, syntax: CSyntax, blank: str) -> dict[str, str]:
    known = {
        key: syntax.category(spec, code) for key, code in cell_rules.category_codes(spec).items()
    }
    meanings = known | dict.fromkeys(cell_rules.text_blanks(spec), blank)
    return {cell_rules.folded(key): meaning for key, meaning in meanings.items()}


def quoted(text: str) -> str:
    """A string literal of the text's UTF-8 bytes, with no trigraph in it."""
    letters = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return '"' + "".join(letters).replace("??", "?\\077") + '"'


def _usage(syntax: CSyntax) -> list[str]:
    name, capitals = syntax.name, syntax.name.upper()
    categories = (
        f" A category is its constant below, or {capitals}_UNSEEN for any other; {name}_category() "
        "finds it from UTF-8 text, in any letter case and spacing."
    )
    return [
        syntax.example("double", f"{name}_state state = {{0}};  // before the first tick"),
        "A blank is NAN." + (categories if syntax.texts else ""),
        "Include this file in one source file, or compile it on its own and define "
        f"{capitals}_HEADER_ONLY wherever it is included. Link with -lm.",
    ]
