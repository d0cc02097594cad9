"""Cases are typed into each workbook, and one run of LibreOffice works them all out."""

import io
import subprocess

import openpyxl
import pytest
from export.models import AT_ONCE, AWKWARD, layered, rows_for, single
from export.oracle import as_people_type, assert_agrees, own_reasons, own_results

from neuronkit.core.columns import NumberColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band
from neuronkit.core.inputs import Inputs
from neuronkit.core.readout import Quantity
from neuronkit.export.formats import export

STAIRS = single(
    [NumberColumn("x", 0, 99)], [(Band("x", at_least=cut), 1) for cut in range(80)], 40
).with_risks(range(81), [total / 80 for total in range(81)])
MODELS = AT_ONCE | {"stairs": STAIRS, "misread": STAIRS, "reasons": AT_ONCE["lenders_card"]}
ORDINARY = {"age": 70, "Blood sugar": 1, "region": "EU", "smoker": "no", "class": "2"}
NOT_NUMBERS = ["1-2", "1/2", "5%", "1.2.3", "1e", "e5", "+", "5-", "1 2", "1e999", "1:30", "--5"]
ODD = [
    *({"Blood sugar": text} for text in ("1.0", "0.90", "+7", ".5", "07.", "1E-1", "999.0")),
    {"age": "70", "smoker": True, "class": 2.5},
    {"age": " unknown", "Blood sugar": 999, "region": "withheld", "class": "10.00"},
    {"region": "*", "class": "100"},
    {"age": "7O"},
    {"Blood sugar": "1/2"},
]


def cases(name):
    """A spreadsheet holds 15 digits, so a value beside a cut differs from it in the 12th."""
    network = MODELS[name]
    if name == "misread":
        return [{"x": text} for text in NOT_NUMBERS]

    def typable(value):
        short = float(f"{value:.15g}") if isinstance(value, float) else value
        return value if short == value else float(f"{short + (value - short) * 1e4:.15g}")

    rows = [{key: typable(value) for key, value in row.items()} for row in rows_for(network, 22)]
    rows += [
        {key: typed[key] if not isinstance(row[key], float) else row[key] for key in row}
        for row, typed in zip(rows, as_people_type(rows[:20]), strict=False)
    ]
    return rows + [rows[0] | ORDINARY | odd for odd in ODD] * (name == "scorecard")


@pytest.fixture(scope="module")
def recalculated(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbooks")
    for name, network in MODELS.items():
        workbook = openpyxl.load_workbook(
            io.BytesIO(export(network, "xlsx", reasons=3 if name == "reasons" else 0))
        )
        sheet, rows = workbook["Cases"], cases(name)
        assert sheet.max_row > len(rows) + 1
        sheet.delete_rows(len(rows) + 3, sheet.max_row)
        for at, row in enumerate(rows, 2):
            for place, column in enumerate(network.inputs.specs, 1):
                cell = sheet.cell(at, place, row[column])
                if isinstance(row[column], str):
                    cell.data_type = "s"
        workbook.save(folder / f"{name}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    files = [f"{name}.xlsx" for name in MODELS]
    subprocess.run([*command, *files], cwd=folder, check=True, capture_output=True)

    def values(name, sheet="Cases"):
        workbook = openpyxl.load_workbook(folder / "out" / f"{name}.xlsx", data_only=True)
        return list(workbook[sheet].values)

    return values


@pytest.mark.parametrize("name", [*AT_ONCE, "stairs"])
def test_gives_the_models_own_results(recalculated, name):
    network = MODELS[name]
    rows = cases(name)[: -2 if name == "scorecard" else None]
    names = list(next(filter(None, own_results(network, rows))))
    results = slice(len(network.inputs.columns), len(network.inputs.columns) + len(names))
    headings, *lines = recalculated(name)
    assert list(headings[: results.stop]) == [*network.inputs.specs, *names]
    found = [None if set(line[results]) == {None} else line[results] for line in lines]
    assert_agrees(network, rows, found[: len(rows)])


def test_shows_points_and_says_what_is_wrong(recalculated):
    headings, *lines = recalculated("scorecard")
    *_, new, letter, date, empty = (dict(zip(headings, line, strict=True)) for line in lines)
    assert (new["age points"], new["region points"], new["total"]) == (5, 1, 6)
    assert new["note"] == "region is a new category."
    assert (letter["prediction"], letter["note"]) == (None, "age is not a number.")
    assert (date["prediction"], date["note"]) == (None, "Blood sugar is not a number.")
    assert (empty["prediction"], empty["note"]) == (None, None)


def test_text_that_only_a_spreadsheet_takes_for_a_number(recalculated):
    headings, *lines = recalculated("misread")
    notes = [line[headings.index("note")] for line in lines]
    assert dict(zip(NOT_NUMBERS, notes, strict=False)) == dict.fromkeys(
        NOT_NUMBERS, "x is not a number."
    )


def test_reasons(recalculated):
    headings, *lines = recalculated("reasons")
    first, rows = headings.index("reason_1"), cases("reasons")
    expected = [own_reasons(MODELS["reasons"], row, 3) for row in rows]
    assert [list(line[first : first + 3]) for line in lines[: len(rows)]] == expected


def test_the_card_sheet(recalculated):
    lines = recalculated("scorecard", "Card")
    assert lines[0][0] == "Scorecard for ill = yes"
    assert lines[4][1:3] == ("50 to under 65 *", 2)
    assert lines[3][4:6] == (1, pytest.approx(AT_ONCE["scorecard"].risks.risks[0]))
    assert "risk" not in recalculated("edited_card", "Card")[2]
    assert set(AWKWARD) <= {line[0] for line in recalculated("awkward_card", "Card")}


def test_says_when_a_model_is_too_large():
    network = layered(Inputs.numbers(1), [6000, 1], ["relu", "identity"], Quantity("y"))
    with pytest.raises(NeuronkitError, match="takes 16,384"):
        export(network, "xlsx")
