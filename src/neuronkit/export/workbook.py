"""A workbook: the card to read or print, and a sheet of live formulas to type cases into."""

import io
import re
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from neuronkit.core.card import Card
from neuronkit.core.columns import TextColumn
from neuronkit.core.network import Network
from neuronkit.explain.words import describe, footnotes, rule, title
from neuronkit.export.formulas import MOST_COLUMNS, SHEET, Lists, SheetRow, sheet_row, too_large
from neuronkit.export.header import blank_rule, expected, header_lines
from neuronkit.export.steps import WORD

# There are this many rows for cases, or fewer if that would take too many formulas.
_MOST_ROWS, _FEWEST_ROWS, _MOST_FORMULAS = 500, 60, 12_000
_LONGEST_FORMULA = 8192
_HOW = (
    "Type cases into the yellow cells of the Cases sheet, one to a row, and leave unknown values "
    "empty. For more rows, copy a whole row down."
)
_GRID = {"border": 1, "border_color": "#D0D0D0"}
_RESULT = {"bold": True, "align": "center", "bg_color": "#E8F0FA", **_GRID}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 15},
    "prose": {"text_wrap": True, "valign": "top"},
    "code": {"font_name": "Courier New", "font_size": 10},
    "heading": {
        "bold": True,
        "bg_color": "#1F3F66",
        "font_color": "white",
        "text_wrap": True,
        "align": "center",
        "valign": "vcenter",
    },
    "first_line": {"top": 1, "text_wrap": True, "valign": "top"},
    "line": {"text_wrap": True, "valign": "top"},
    "column": {"top": 1, "bold": True, "text_wrap": True, "valign": "top"},
    "typed_number": {"bg_color": "#FFFBE6", "align": "center", **_GRID},
    # As text, a category such as 1-2 or 007 is not turned into a date or a number.
    "typed_text": {"bg_color": "#FFFBE6", "align": "center", "num_format": "@", **_GRID},
    "result": _RESULT,
    "chance": {**_RESULT, "num_format": "0.0%"},
    "plain": {"align": "center", **_GRID},
    "percent": {"align": "center", "num_format": "0.0%", **_GRID},
    "note": {"font_color": "#B3401E", "indent": 1},
}


def to_xlsx(network: Network, *, reasons: int = 0) -> bytes:
    lists, content = Lists(), io.BytesIO()
    row = sheet_row(network, lists, reasons)
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        styles = {name: workbook.add_format(style) for name, style in _STYLES.items()}
        if network.card:
            _write_card(workbook.add_worksheet("Card"), network, network.card, styles)
        else:
            _write_description(workbook.add_worksheet("Model"), network, row, styles)
        _write_cases(workbook.add_worksheet("Cases"), network, row, lists, styles)
        _write_lists(workbook.add_worksheet(SHEET), lists)
    return content.getvalue()


def _write_card(sheet: Any, network: Network, card: Card, styles: dict[str, Any]) -> None:
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    for place, width in enumerate((26, 46, 8, 3, 8)):
        sheet.set_column(place, place, width)
    sheet.write_string(0, 0, title(network), styles["title"])
    sheet.write_row(2, 0, ["column", "answer", "points"], styles["heading"])
    at = 3
    for item in card.items:
        sheet.write_string(at, 0, item.name, styles["column"])
        for number, line in enumerate(item.lines):
            style = styles["line" if number else "first_line"]
            sheet.write_string(at, 1, line.starred, style)
            sheet.write_number(at, 2, line.points, style)
            at += 1
    notes = [*rule(network).split("\n"), network.remark, *footnotes(card)]
    notes += [blank_rule(network), _HOW]
    if card.table:
        sheet.write_string(2, 4, "total", styles["heading"])
        sheet.write_column(3, 4, card.table.totals, styles["plain"])
        for place, output in enumerate(card.table.outputs, 5):
            sheet.set_column(place, place, max(9, len(output.name) + 2))
            sheet.write_string(2, place, output.name, styles["heading"])
            look = styles["percent" if output.is_chance else "plain"]
            sheet.write_column(3, place, output.values, look)
    else:
        notes.insert(
            1, f"No {network.readout.foretells} are given: none have been fitted to these points."
        )
    for note in filter(None, notes):
        # Two rows each, since a merged cell does not grow to fit.
        sheet.merge_range(at + 1, 0, at + 2, 2, "", styles["prose"])
        sheet.write_string(at + 1, 0, note, styles["prose"])
        at += 2


def _write_description(sheet: Any, network: Network, row: SheetRow, styles: dict[str, Any]) -> None:
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    heading, *parts = describe(network).splitlines()
    usage = header_lines(network, (step.title for step in row.results), _HOW)
    sheet.write_string(0, 0, heading, styles["title"])
    for at, line in enumerate([*parts, *usage[usage.index("") :]], 1):
        sheet.write_string(at, 0, line, styles["code"])


def _write_cases(
    sheet: Any, network: Network, row: SheetRow, lists: Lists, styles: dict[str, Any]
) -> None:
    shown = [*row.typed, *row.results, *row.points, row.note]
    steps = [*shown, *row.working]
    if len(steps) > MOST_COLUMNS:
        raise too_large(f"it needs {len(steps):,} columns", f"{MOST_COLUMNS:,}")
    n_rows = min(_MOST_ROWS, max(_FEWEST_ROWS, _MOST_FORMULAS // len(steps)))
    letters = {step.name: xl_col_to_name(place) for place, step in enumerate(steps)}
    looks = {step.name: "chance" if step.is_chance else "result" for step in row.results}
    looks |= {step.name: "plain" for step in row.points} | {row.note.name: "note"}
    titles = {step.name: step.title for step in shown}
    titles |= {step.name: f"{step.title} points" for step in row.points}
    for place, step in enumerate(steps):
        heading = titles.get(step.name, step.name)
        sheet.write_string(0, place, heading, styles["heading"])
        hidden = {"hidden": True, "level": 1} if place >= len(shown) else {}
        width = 34 if step is row.note else min(max(len(heading) + 2, 12), 20)
        sheet.set_column(place, place, width, None, hidden)
        if step.expression:
            _write_formulas(
                sheet, place, step.expression, letters, n_rows, styles.get(looks.get(step.name, ""))
            )
    for place, spec in enumerate(network.inputs.columns):
        is_text = isinstance(spec, TextColumn)
        sheet.write_column(
            1, place, [None] * n_rows, styles["typed_text" if is_text else "typed_number"]
        )
        hint: dict[str, Any] = {"validate": "any", "input_message": expected(spec)[:255]}
        if isinstance(spec, TextColumn):
            choices = lists.add(f"{spec.name}: categories", spec.categories)
            hint |= {"validate": "list", "source": f"={choices}", "show_error": False}
        sheet.data_validation(1, place, n_rows, place, hint)
    sheet.set_row(0, 32)
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)


def _write_formulas(
    sheet: Any, place: int, expression: str, letters: dict[str, str], n_rows: int, style: Any
) -> None:
    def reference(word: re.Match[str]) -> str:
        return f"${letters[word[0]]}\0" if word[0] in letters else word[0]

    formula = "=" + re.sub(f'"[^"]*"|{WORD}', reference, expression)
    if (length := len(formula.replace("\0", str(n_rows)))) > _LONGEST_FORMULA:
        raise too_large(f"one formula needs {length:,} characters", f"{_LONGEST_FORMULA:,}")
    for at in range(1, n_rows + 1):
        # With no stored value, a spreadsheet works the formula out on opening.
        sheet.write_formula(at, place, formula.replace("\0", str(at + 1)), style, "")


def _write_lists(sheet: Any, lists: Lists) -> None:
    sheet.set_column(0, 0, 32)
    for at, (heading, values) in enumerate(lists.rows):
        for place, value in enumerate([heading, *values]):
            # `write` would take text that starts with = for a formula.
            (sheet.write_string if isinstance(value, str) else sheet.write)(at, place, value)
    sheet.protect()
