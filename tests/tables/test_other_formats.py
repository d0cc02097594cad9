"""Workbooks' stored cells, partitioned Parquet, Feather, and SPSS, Stata and SAS files."""

import datetime
import decimal
import io
import re
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from pyarrow import parquet

from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.cells import read_numbers
from neuronkit.tables.frames import frame_table
from neuronkit.tables.reading import read_table, text_bytes
from neuronkit.tables.writing import write_batches

# The stored value, its number format, and the cell in a CSV file.
SHEET_CELLS = {
    "time": (datetime.time(8, 30), "hh:mm", "08:30"),
    "exact time": (datetime.time(8, 30, 15), "hh:mm", "08:30:15"),
    "shift": (datetime.timedelta(hours=30), "[h]:mm:ss", "30:00:00"),
    "day": (datetime.datetime(2024, 1, 5), "dd/mm/yyyy", "2024-01-05"),
    "moment": (datetime.datetime(2024, 1, 5, 8, 30), "yyyy-mm-dd hh:mm", "2024-01-05 08:30:00"),
    "lookup": ("#N/A", "General", "#N/A"),
    "code": (123, "000000", "000123"),
    "postcode": (12345678, r"00000\-0000", "01234-5678"),
    "typed code": ("123", "@", "123"),
    "share": (0.075, "0%", "7.5%"),
    "sign only": (45, r"0\%", "45"),
    "cost": (1234.5, "#,##0.00", "1234.5"),
    "paid": (True, "General", "TRUE"),
}


def saved(book):
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def odd_sheet():
    book = openpyxl.Workbook()
    book.active.append(list(SHEET_CELLS))
    for row in (2, 3):
        for column, (value, form, _) in enumerate(SHEET_CELLS.values(), 1):
            book.active.cell(row, column, value).number_format = form
    return saved(book)


def texts(table):
    return {name: table.cells(name).distinct().to_list() for name in table.names}


def test_a_sheets_cells_read_as_the_sheet_means_them(read):
    assert texts(read(odd_sheet())) == {name: [cell[2]] * 2 for name, cell in SHEET_CELLS.items()}


def rewritten(content, pattern, replacement):
    """The workbook with its sheet's XML changed."""
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, re.sub(pattern, replacement, part) if "sheet1" in name else part)
    assert changed.getvalue() != content
    return changed.getvalue()


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (rb'<c r="\w+"', b"<c"),
        (rb'<c (r="\w+") (s="\d+")', rb"<c \2 \1"),
        (rb'(s="\d+") (t="\w+")', rb"\2 \1"),
        (rb"><(c|v|row)\b", rb">\n  <\1"),
    ],
)
def test_a_sheet_reads_the_same_however_its_xml_is_written(pattern, replacement, read):
    assert texts(read(rewritten(odd_sheet(), pattern, replacement))) == texts(read(odd_sheet()))


def test_an_ordinary_sheet_is_not_parsed_by_openpyxl(read, monkeypatch):
    content = odd_sheet()
    monkeypatch.delattr(openpyxl, "load_workbook")
    assert texts(read(content))["share"] == ["7.5%"] * 2


@pytest.mark.parametrize(
    ("stored", "form", "text"),
    [
        (b"45296", 31, "2024-01-05"),  # built into Chinese, Japanese and Korean Excel
        (b"-3", "yyyy-mm-dd", "1899-12-27"),
        (b"12345678901234567", "General", "12345678901234567"),
        (b"1E+12", "[h]:mm", "#VALUE!"),
    ],
)
def test_numbers_that_calamine_alone_would_misread(stored, form, text, read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.add_worksheet().write_column(0, 0, ["x", 777], book.add_format({"num_format": form}))
    assert texts(read(rewritten(content.getvalue(), b">777<", b">%b<" % stored))) == {"x": [text]}


def test_a_sheets_cells_are_written_back_as_they_were_stored(read, tmp_path):
    def stored(source):
        row = openpyxl.load_workbook(source, data_only=True).active[2]
        return [(cell.value, cell.data_type, cell.number_format) for cell in row]

    write_batches([(read(odd_sheet()).take([1]), {"risk": [0.5]})], tmp_path / "o.xlsx")
    assert stored(tmp_path / "o.xlsx") == [*stored(io.BytesIO(odd_sheet())), (0.5, "n", "General")]


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_other_workbooks_keep_times_and_dates(suffix, program, tmp_path):
    (tmp_path / "t.xlsx").write_bytes(odd_sheet())
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", suffix, "t.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    found = texts(read_table(tmp_path / f"t.{suffix}"))
    first = [found[name][0] for name in ("time", "day", "cost", "share")]
    assert first == ["08:30:00", "2024-01-05", "1234.5", "0.075"]


def with_formulas(*results):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "twice"])
        for row, result in enumerate(results, 1):
            sheet.write(row, 0, row)
            sheet.write_formula(row, 1, f"=2*A{row + 1}", None, result)
    return content.getvalue()


def test_a_formula_gives_its_saved_value_or_an_error(read):
    assert texts(read(with_formulas(2, 0, "six")))["twice"] == ["2", "0", "six"]
    never_calculated = saved(openpyxl.load_workbook(io.BytesIO(with_formulas(2, 4))))
    for content in (never_calculated, with_formulas(0, 0)):
        with pytest.raises(NeuronkitError, match="cell B2: the formula has no saved value"):
            read(content)


def test_partition_folders_are_columns(tmp_path):
    wards = ["ICU", "A&E/2", None, "ICU"]
    frame = pd.DataFrame({"age": [1, 2, 3, 4], "ward": wards, "year": [2023, 2024, 2024, 2024]})
    frame.to_parquet(tmp_path / "beds", partition_cols=["ward", "year"])
    (tmp_path / "beds" / "_SUCCESS").touch()
    for source in (tmp_path / "beds", tmp_path / "beds" / "**" / "*.parquet"):
        table = read_table(source)
        assert table.names == ("age", "ward", "year")
        assert sorted(zip(*texts(table).values(), strict=True)) == [
            ("1", "ICU", "2023"),
            ("2", "A&E/2", "2024"),
            ("3", "", "2024"),
            ("4", "ICU", "2024"),
        ]


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc"])
def test_binary_strings_are_text_and_decimals_may_be_null(write, tmp_path):
    costs = [decimal.Decimal("0.10"), None, decimal.Decimal("2.50")]
    frame = pl.DataFrame({"town": ["Zürich".encode(), None, b"Oslo"], "cost": costs})
    getattr(frame, write)(tmp_path / "t", compression="zstd")
    table = read_table(tmp_path / "t")
    assert texts(table) == {"town": ["Zürich", "", "Oslo"], "cost": ["0.10", "", "2.50"]}
    np.testing.assert_array_equal(read_numbers(table, "cost"), [0.1, np.nan, 2.5])
    assert text_bytes(tmp_path / "t") > 0


SURVEY = pd.DataFrame(
    {
        "pain": [3.0, 1, 9, 2],
        "age": [54.0, 999, 38, np.nan],
        "trust": [1.0, 4, 7, 5],
        "town": ["Oslo", "", "Lima", "Oslo"],
        "seen": [datetime.date(2024, 1, 5)] * 4,
    }
)
LABELS = {
    "pain": {1: "none at all", 2: "mild", 3: "severe", 4: "worst", 9: "not examined"},
    "age": {999: "Refused"},
    "trust": {1: "not at all", 7: "fully"},
}


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels_and_missing_codes(suffix, tmp_path):
    path = tmp_path / f"t.{suffix}"
    if suffix == "sav":
        missing = {"pain": [9]}
        pyreadstat.write_sav(SURVEY, path, variable_value_labels=LABELS, missing_ranges=missing)
    else:
        frame = SURVEY.assign(pain=pd.Series([3, 1, "a", 2], dtype=object))
        pain = {"a" if code == 9 else code: label for code, label in LABELS["pain"].items()}
        labels, missing = LABELS | {"pain": pain}, {"pain": ["a"]}
        pyreadstat.write_dta(frame, path, variable_value_labels=labels, missing_user_values=missing)
    table = read_table(path)
    assert texts(table) == {
        "pain": ["severe", "none at all", "", "mild"],
        "age": ["54", "", "38", ""],
        "trust": ["1", "4", "7", "5"],
        "town": ["Oslo", "", "Lima", "Oslo"],
        "seen": ["2024-01-05"] * 4,
    }
    assert table.order("pain") == ("none at all", "mild", "severe", "worst")
    assert table.notes == (f'{path}, column "age": read "999 (Refused)" as blank.',)


def test_an_spss_variable_marked_nominal_has_no_order(tmp_path):
    path, nominal = tmp_path / "t.sav", {"pain": "nominal"}
    pyreadstat.write_sav(SURVEY, path, variable_value_labels=LABELS, variable_measure=nominal)
    assert read_table(path).order("pain") == ()


@pytest.mark.parametrize(
    "write",
    [
        pyreadstat.write_xport,
        pyreadstat.write_sas7bdat,
        lambda frame, path: frame.to_stata(path, write_index=False),
        lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    ],
    ids=["xpt", "sas7bdat", "old dta", "zsav"],
)
def test_statistical_files_are_known_by_their_content(write, tmp_path, read, monkeypatch):
    write(SURVEY[["age", "town"]], tmp_path / "t")
    content = (tmp_path / "t").read_bytes()
    assert texts(read(content)) == {"age": ["54", "999", "38", ""], "town": list(SURVEY["town"])}
    with pytest.raises(NeuronkitError, match="cannot be read"):
        read(content[:100])
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(NeuronkitError, match=r"neuronkit\[stats\]"):
        read(content)


@pytest.mark.parametrize("form", ["feather", "parquet", "parquet without pandas", "arrow"])
def test_ordered_categories_keep_their_order(form, tmp_path):
    frame = pd.DataFrame(
        {
            "^pain.*$": pd.Categorical(["bad", None, "none"] * 3, ["none", "mild", "bad"], True),
            "stage": pd.Categorical([10, 2, None] * 3, [2, 10], True),
            "town": pd.Categorical(["Oslo", None, "Bern"] * 3),
        }
    )
    arrow, path = pa.table(frame), tmp_path / "t"
    if form == "feather":
        frame.to_feather(path, chunksize=2)
    elif form == "parquet":
        frame.to_parquet(path, row_group_size=2)
    elif form != "arrow":
        frame = frame.drop(columns="stage")
        parquet.write_table(pa.table(frame).replace_schema_metadata(), path)
    table, own = frame_table(arrow) if form == "arrow" else read_table(path), frame_table(frame)
    assert table.order("^pain.*$") == ("none", "mild", "bad")
    assert list(map(table.order, own.names)) == list(map(own.order, own.names))
    assert texts(table) == texts(own)


def test_the_bands_of_pandas_cut_are_spelled_as_pandas_does(tmp_path):
    """In a process of its own: once pandas has written such a file, PyArrow cannot read it."""
    frame = pd.DataFrame({"age": pd.cut([5, 95], [0, 9, 60, 100], right=False)})
    frame.to_feather(tmp_path / "t")
    script = "from neuronkit.tables.reading import *; print(read_table('t').order('age'))"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == str(frame_table(frame).order("age"))


def test_an_empty_or_cut_feather_file(read):
    content = io.BytesIO()
    pd.DataFrame({"pain": pd.Categorical([], ["none", "bad"], True)}).to_feather(content)
    assert (read(content.getvalue()).names, read(content.getvalue()).n_rows) == (("pain",), 0)
    with pytest.raises(NeuronkitError, match="damaged Feather file"):
        read(content.getvalue()[:-20])
