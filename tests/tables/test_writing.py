import csv
import io

import numpy as np
import openpyxl
import polars as pl
import pytest

from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError
from neuronkit.tables import csv_output, workbooks
from neuronkit.tables.frames import frame_table
from neuronkit.tables.writing import write_batches

pytestmark = pytest.mark.usefixtures("engine")

OWN = 'zip,Cost ,note\n007,1.50,"a, ""b"""\n010,?, spaced\n'
ADDED = {"prediction": Categories(np.array([1, -1]), ("no", "yes")), "score": np.array([3, np.nan])}


def rows_of(path):
    return list(csv.reader(io.StringIO(path.read_bytes().decode(), newline="")))


def test_own_cells_come_back_unchanged(read, capsysbinary):
    written = write_batches([(read(OWN), ADDED)] * 2)
    body = '007,1.50,"a, ""b""",yes,3\n010,?, spaced,,\n'
    assert capsysbinary.readouterr().out.decode() == "zip,Cost ,note,prediction,score\n" + body * 2
    assert (written.n_rows, written.n_guarded) == (4, 0)


def test_semicolons_and_decimal_commas_are_handed_back(read, tmp_path):
    batch = (read("a;b\n-1,5;x\n"), {"risk": [0.25]})
    write_batches([batch], tmp_path / "out.csv")
    write_batches([batch], tmp_path / "out.tsv")
    assert (tmp_path / "out.csv").read_text() == "a;b;risk\n-1,5;x;0,25\n"
    assert (tmp_path / "out.tsv").read_text() == "a\tb\trisk\n-1,5\tx\t0,25\n"


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_byte_order_mark_is_handed_back(mark, read, tmp_path):
    write_batches([(read(mark + b"a,b\n1,x\n"), {"c": [2]})] * 2, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == mark + b"a,b,c\n1,x,2\n1,x,2\n"


def test_a_loop_of_links_is_an_error_that_names_it(read, tmp_path):
    (tmp_path / "a.csv").symlink_to("b.csv")
    (tmp_path / "b.csv").symlink_to("a.csv")
    with pytest.raises(OSError, match=r"symbolic links.*a\.csv"):
        write_batches([(read(OWN), ADDED)], tmp_path / "a.csv")


def test_no_named_file_holds_the_rows_while_a_workbook_is_made(read, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    seen = []

    def batches():
        for _ in range(3):
            yield read(OWN), ADDED
            seen.extend(path.name for path in tmp_path.iterdir() if path.suffix != ".part")

    write_batches(batches(), tmp_path / "o.xlsx")
    assert not seen


FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "-x", "-inf"]
HARMLESS = ["-5", "-1,5", "+3", "-1e-3", "-$4.50", "-5%", "-", "--", "+", "a=b", "a\r=b"]


@pytest.mark.parametrize("raw", [False, True])
def test_formulas_get_an_apostrophe_and_numbers_do_not(raw, read, tmp_path):
    cells = HARMLESS + FORMULAS
    table = read("=head,n\n" + "".join(f'"{cell}",1\n' for cell in cells))
    written = write_batches([(table, {"label": ["=x"] * len(cells)})], tmp_path / "o.csv", raw=raw)
    mark = "" if raw else "'"
    header, *rows = rows_of(tmp_path / "o.csv")
    assert header == [f"{mark}=head", "n", "label"]
    assert [row[0] for row in rows] == HARMLESS + [mark + cell for cell in FORMULAS]
    assert {row[2] for row in rows} == {f"{mark}=x"}
    assert written.n_guarded == (0 if raw else 1 + len(FORMULAS) + len(cells))


@pytest.mark.parametrize("few_cells", [0, 1000])
def test_a_frame_is_written_alike_at_any_size(few_cells, monkeypatch, tmp_path):
    monkeypatch.setattr(csv_output, "_FEW_CELLS", few_cells)
    table = frame_table({"x": [-2.0, 0.1], "word": ["=a", None]})
    write_batches([(table, {"n": np.array([-1, 2])})], tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text() == "x,word,n\n-2,'=a,-1\n0.1,,2\n"


def test_new_columns_never_take_an_old_name(read, tmp_path):
    table = read("Prediction,prediction_2\n1,2\n")
    written = write_batches([(table, {"prediction": [3]})], tmp_path / "o.csv")
    assert written.renamed == {"prediction": "prediction_3"}
    assert rows_of(tmp_path / "o.csv")[0] == ["Prediction", "prediction_2", "prediction_3"]


def test_a_workbook_holds_numbers_as_numbers_and_the_rest_as_text(read, tmp_path):
    write_batches([(read(OWN.replace(" spaced", "=1+1")), ADDED)], tmp_path / "o.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "o.xlsx").active
    assert list(sheet.values)[1:] == [
        ("007", 1.5, 'a, "b"', "yes", 3),
        ("010", "?", "=1+1", None, None),
    ]
    assert sheet["C3"].data_type == "s"


def test_a_workbook_has_a_limit(read, tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MOST_ROWS", 3)
    with pytest.raises(NeuronkitError, match="at most 3 rows"):
        write_batches([(read(OWN), ADDED)] * 2, tmp_path / "o.xlsx")
    assert not list(tmp_path.iterdir())


def test_parquet_keeps_its_types(read, tmp_path):
    frame = pl.DataFrame({"id": [2**60 + 1, None], "tags": [[1], [2]]})
    frame.write_parquet(tmp_path / "in.parquet")
    table = read((tmp_path / "in.parquet").read_bytes())
    write_batches([(table, ADDED)] * 2, tmp_path / "o.parquet")
    expected = frame.with_columns(prediction=pl.Series(["yes", None]), score=pl.Series([3.0, None]))
    assert pl.read_parquet(tmp_path / "o.parquet").equals(pl.concat([expected] * 2))
    write_batches([(table, {})], tmp_path / "o.csv")
    assert rows_of(tmp_path / "o.csv")[1:] == [[str(2**60 + 1), "[1]"], ["", "[2]"]]


def test_a_later_batch_may_widen_a_parquet_type(tmp_path, monkeypatch):
    monkeypatch.setattr("neuronkit.tables.writing._MOST_OPEN_PARTS", 2)
    values = [1, 2, 3, 4.5, 5]
    write_batches([(frame_table({"x": [value]}), {}) for value in values], tmp_path / "o.parquet")
    assert pl.read_parquet(tmp_path / "o.parquet")["x"].to_list() == values


@pytest.mark.parametrize("name", ["o.csv", "o.parquet", "o.xlsx"])
def test_a_late_failure_leaves_the_earlier_file(name, read, tmp_path):
    def batches():
        yield read(OWN), ADDED
        raise NeuronkitError("a bad row")

    (tmp_path / name).write_text("earlier")
    with pytest.raises(NeuronkitError, match="a bad row"):
        write_batches(batches(), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_format_that_cannot_be_written_is_refused(read, tmp_path):
    with pytest.raises(NeuronkitError, match="End the name in"):
        write_batches([(read(OWN), ADDED)], tmp_path / "o.xls")
