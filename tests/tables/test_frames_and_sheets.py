import datetime
import decimal
import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from neuronkit.core.columns import NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.cells import model_columns, read_categories
from neuronkit.tables.frames import frame_table
from neuronkit.tables.inference import infer_columns
from neuronkit.tables.reading import ReadOptions, Upload, read_table

CELLS = {
    "count": [3, None, 5, 8],
    "tiny": [1.25e-12, 0.1234567890123, None, -2.5],
    "city": ["Oslo", "lima", None, "Oslo"],
    "smoker": [True, False, None, True],
    "seen": [datetime.date(2024, 1, day) for day in (1, 2, 3, 4)],
}


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def parquet(frame):
    content = io.BytesIO()
    frame.write_parquet(content)
    return content.getvalue()


SOURCES = {
    "dict": lambda: CELLS,
    "dict of series": lambda: dict(pd.DataFrame(CELLS).convert_dtypes().items()),
    "pandas": lambda: pd.DataFrame(CELLS),
    "pandas objects": lambda: pd.DataFrame(CELLS, dtype=object),
    "pandas nullable": lambda: pd.DataFrame(CELLS).convert_dtypes(),
    "pandas datetimes": lambda: pd.DataFrame(CELLS).astype({"seen": "datetime64[s]"}),
    "pandas on arrow": lambda: pl.DataFrame(CELLS).to_pandas(use_pyarrow_extension_array=True),
    "polars": lambda: pl.DataFrame(CELLS),
    "arrow": lambda: pl.DataFrame(CELLS).to_arrow(),
    "csv": lambda: pl.DataFrame(CELLS).write_csv().encode(),
    "parquet": lambda: parquet(pl.DataFrame(CELLS)),
    "xlsx": lambda: workbook(data=[list(CELLS), *zip(*CELLS.values(), strict=True)]),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_the_same_cells_give_the_same_columns(kind, read, typed):
    source = SOURCES[kind]()
    table = read(source) if isinstance(source, bytes) else frame_table(source)
    columns = typed(table)
    assert [cell and cell.lower() for cell in columns.pop("smoker")] == [
        "true",
        "false",
        None,
        "true",
    ]
    assert columns == {name: CELLS[name] for name in ("count", "tiny", "city")}
    assert infer_columns(table).left_out == {"seen": "dates or times"}
    assert infer_columns(table).columns["city"].names == ("lima", "Oslo")


@pytest.mark.parametrize(
    "kind", [kind for kind in SOURCES if kind.startswith("p") and "q" not in kind]
)
def test_one_row_reads_as_it_does_among_others(kind, plain):
    frame = SOURCES[kind]()
    specs = [NumberColumn("count"), NumberColumn("smoker"), TextColumn("city", ("Lima", "Oslo"))]
    whole = model_columns(frame_table(frame), specs)
    for row in range(4):
        for name, column in model_columns(frame_table(frame[row : row + 1]), specs).items():
            assert plain(column) == [plain(whole[name])[row]]


def test_a_frames_numbers_are_not_copied():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)))
    columns = infer_columns(frame_table(frame)).columns
    assert list(columns) == ["0", "1", "2"]
    assert np.shares_memory(columns["1"], frame[1].to_numpy())


def test_a_categorical_dtype_is_believed():
    frame = pd.DataFrame({"code": pd.Categorical([10, 2, None, 2])})
    assert infer_columns(frame_table(frame)).columns["code"].names == ("2", "10")


@pytest.mark.parametrize("source", ["pandas", "pandas on arrow", "polars", "parquet"])
def test_declared_order_and_durations_reach_typing(source, read):
    levels = ("low", "middle", "high")
    waits = [datetime.timedelta(hours=30), None, datetime.timedelta(seconds=1.5)]
    frame = pl.DataFrame({"risk": pl.Series(["high", None, "low"], dtype=pl.Enum(levels))})
    frame = frame.with_columns(wait=pl.Series(waits), town=pl.lit("Oslo").cast(pl.Categorical))
    if source.startswith("pandas"):
        frame = frame.to_pandas(use_pyarrow_extension_array="arrow" in source)
        frame["risk"] = pd.Categorical(["high", None, "low"], levels, ordered=True)
    table = read(parquet(frame)) if source == "parquet" else frame_table(frame)
    assert (table.take([2]).order("risk"), table.order("town")) == (levels, ())
    wait = table.cells("wait")
    assert (wait.kind, wait.distinct().to_list()) == ("duration", ["108000", "", "1.5"])
    np.testing.assert_array_equal(wait.plain_numbers("."), [108_000, np.nan, 1.5])


def test_long_integers_stay_apart_as_categories():
    table = frame_table(pl.DataFrame({"group": [2**60, 2**60 + 1]}))
    assert read_categories(table, "group").names == (str(2**60), str(2**60 + 1))


def test_decimals_and_lists(read, typed):
    frame = pl.DataFrame({"cost": [decimal.Decimal("0.1"), None], "tags": [[1], [2, 3]]})
    expected = {"cost": [0.1, None], "tags": ["[1]", "[2, 3]"]}
    assert typed(frame_table(frame)) == typed(read(parquet(frame))) == expected
    assert typed(frame_table(pd.DataFrame(frame.to_dict(as_series=False)))) == expected


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"x": ["1", "4O", "2"]}), r'row 1 \(counting from 0\), column "x": "4O"'),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["x", "x"]), 'both named "x"'),
        ({"x": [1, 2], "y": [1]}, 'Column "y" must be a flat list of 2 values'),
        (pl.LazyFrame({"x": [1]}), "collect a lazy one first"),
    ],
)
def test_a_bad_frame_gets_a_message(frame, message):
    with pytest.raises(NeuronkitError, match=message):
        infer_columns(frame_table(frame))


def test_a_small_file_needs_no_heavy_import(tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n1,x\n2,y\n")
    script = """
import sys
from neuronkit.tables import frames, inference, reading, writing
table = reading.read_table("in.csv")
writing.write_batches([(table, inference.infer_columns(table).columns)], "out.csv")
inference.infer_columns(frames.frame_table({"a": [1, 2], "b": ["x", "y"]}))
sys.exit(" ".join({"polars", "pandas", "pyarrow"} & set(sys.modules)) or 0)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_sheet_keeps_its_row_numbers_and_codes(read):
    table = read(
        workbook(data=[[], ["Title"], [None, "zip", "n"], [None, "007", 1], [], [None, 8, 2]])
    )
    assert (table.names, table.row_numbers.tolist()) == (("zip", "n"), [4, 6])
    assert table.text(0, 0) == "007"


def test_a_sheets_own_numbers_are_never_thousands(read, typed):
    content = workbook(data=[["x", "y"], [1.234, 7], ["2,5", 0.5], ["1.234", 1.234]])
    expected = {"x": [1.234, 2.5, 1234], "y": [7, 0.5, 1.234]}
    assert typed(read(content)) == typed(read(content, decimal=",")) == expected


def test_choosing_a_sheet(read):
    rows = [["a", "b"], [1, 2]]
    table = read(workbook(about=[["Made up"]], data=rows, spare=[]))
    assert (table.name, table.notes) == ('t.csv, sheet "data"', ('t.csv: read the sheet "data".',))
    content = workbook(train=rows, test=[["c", "d"], [1, 2]])
    with pytest.raises(NeuronkitError, match=r'"train", "test".\n.*--sheet'):
        read(content)
    assert read(content, sheet="TEST").names == read(content, sheet="2").names == ("c", "d")
    with pytest.raises(NeuronkitError, match='Did you mean "train"'):
        read(content, sheet="trian")
    with pytest.raises(NeuronkitError, match="is empty"):
        read(workbook(spare=[]))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_polars_frame_is_typed_in_a_forked_child():
    script = """
import os, signal, sys
import polars as pl
from neuronkit.tables import frames, inference
frame = pl.DataFrame({"a": [1, None, 3] * 9000, "b": ["x", None, "y"] * 9000})
frame.group_by("b").len()
if not os.fork():
    signal.alarm(30)
    os._exit(len(inference.infer_columns(frames.frame_table(frame)).columns) - 2)
sys.exit(os.wait()[1] != 0)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_stray_cell_in_a_far_corner_is_refused_before_the_sheet_is_laid_out():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for title in ("tidy", "R&D"):
            sheet = book.add_worksheet(title)
            sheet.write_column(0, 0, ["x", 1, 2])
        sheet.write("ZZ9000", "stray")
    upload = Upload(content.getvalue(), "book.xlsx")
    with pytest.raises(NeuronkitError, match='"R&D" reaches to column ZZ and row 9000'):
        read_table(upload)
    assert read_table(upload, ReadOptions(sheet="tidy")).n_rows == 2
