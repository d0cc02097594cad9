import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError
from neuronkit.tables import delimited, large_csv
from neuronkit.tables.cells import read_numbers
from neuronkit.tables.reading import ReadOptions, Upload, read_ahead, read_batches
from neuronkit.tables.writing import write_batches

ODD_CELLS = [
    *("", " ", "007", "1.50", "+5", "-.5e1", " 4", "4 ", "1e", "1_0", "0x10", "12abc", "1e999"),
    *(
        "nan",
        "-inf",
        "NA",
        "-",
        "=1+1",
        "-1+1",
        '"2"',
        '""',
        '"a,b"',
        '"a""b"',
        '"a\nb"',
        "5%",
        "é",
    ),
]


def passed_through(content, path, small_bytes):
    """The cells that are written, and the first column's numbers or its fault."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "SMALL_BYTES", small_bytes)
        patch.setattr(large_csv, "_FEW_LINES", 3)
        options = ReadOptions(delimiter=",", header_row=1, encoding="utf-8", keep_blank_rows=True)
        (batch,) = read_batches(Upload(content.encode(), "t.csv"), options)
    note = Categories(np.arange(batch.n_rows) % 3 - 1, ('a, "b"', "=c"))
    written = write_batches([(batch, {"note": note, "row": batch.row_numbers})], path)
    try:
        numbers = str(read_numbers(batch, "a").tolist())
    except NeuronkitError as error:
        numbers = str(error)
    return list(csv.reader(io.StringIO(path.read_text()))), written, numbers, batch.notes


@settings(max_examples=120)
@example([["", "", "-inf"]], "\n")
@given(
    st.lists(st.lists(st.sampled_from(ODD_CELLS), min_size=2, max_size=3), max_size=2),
    st.sampled_from(["\n", "\r\n"]),
)
def test_kept_lines_read_and_write_as_the_csv_module_does(tmp_path_factory, odd_rows, end):
    plain = [f"{row}.10,w{row},{row % 2}" for row in range(6)]
    content = end.join(["a,b,c", *plain, *map(",".join, odd_rows), *plain])
    path = tmp_path_factory.getbasetemp() / "lines.csv"
    assert passed_through(content, path, 0) == passed_through(content, path, 10**6)


def test_a_large_file_keeps_its_lines_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "SMALL_BYTES", 0)
    (batch,) = read_batches(Upload(b'a,b\n1.50,"x"\n007,y\n', "t.csv"))
    write_batches([(batch, {"c": [1, 2]})], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == 'a,b,c\n1.50,"x",1\n007,y,2\n'


def test_reading_ahead_keeps_the_order_and_a_late_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2048)
    monkeypatch.setattr("neuronkit.tables.reading.BLOCK_BYTES", 2048)
    (tmp_path / "t.csv").write_text("a,b\n" + "".join(f"{n},x\n" for n in range(3000)) + "1,2,3\n")
    batches = read_ahead(tmp_path / "t.csv")
    values = np.concatenate([read_numbers(next(batches), "a") for _ in range(4)])
    assert values.tolist() == list(range(len(values)))
    with pytest.raises(NeuronkitError, match="row 3002: cell 3"):
        list(batches)


FORKED = """
import os, signal, sys
import polars as pl
frame = pl.DataFrame({"x": range(60_000), "y": "yes"})
frame.write_csv("t.csv"), frame.write_parquet("t.parquet"), pl.read_csv("t.csv")
if sys.argv[1] == "before":
    import neuronkit.tables.reading
if os.fork():
    sys.exit(os.wait()[1])
signal.alarm(60)
from neuronkit.tables import cells, delimited, reading, writing
delimited.BLOCK_BYTES, delimited.SMALL_BYTES = 200_000, 0
table = reading.read_table("t.csv")
print(cells.read_numbers(table, "x").sum())
print(writing.write_batches([(table, dict.fromkeys("abcd", table.row_numbers))], "out.csv").n_rows)
for name in ("t.parquet", None):
    try:
        reading.read_table(name) if name else writing.write_batches([(table, {})], "out.parquet")
    except ValueError as error:
        print(error)
sys.stdout.flush()
os._exit(0)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forking is the default only on Linux")
@pytest.mark.parametrize("imported", ["before", "after"])
def test_a_forked_child_reads_csv_and_refuses_what_needs_polars(imported, tmp_path):
    command = [sys.executable, "-c", FORKED, imported]
    shown = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert shown.startswith(f"{float(sum(range(60_000)))}\n60000\n")
    assert shown.count("did not survive the fork") == 2
