import csv
import io

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from neuronkit.core.errors import NeuronkitError
from neuronkit.tables import columnar, delimited
from neuronkit.tables.cells import read_numbers
from neuronkit.tables.inference import infer_columns
from neuronkit.tables.meanings import Declared
from neuronkit.tables.reading import ReadOptions, Upload, read_batches, read_table
from neuronkit.tables.survey import Survey


@pytest.fixture
def batches(monkeypatch, engine):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2048)

    def batches(content, **options):
        content = content.encode() if isinstance(content, str) else content
        found = list(read_batches(Upload(content, "t.csv"), ReadOptions(**options)))
        assert len(found) > 1
        return found

    return batches


def numbered_rows(content, block_bytes):
    options = ReadOptions(delimiter=",", header_row=1, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_BYTES", block_bytes)
        patch.setattr(delimited, "SMALL_BYTES", 0)
        table = read_table(Upload(content.encode(), "t.csv"), options)
    columns = [table.cells(name).distinct().to_list() for name in table.names]
    return list(zip(table.row_numbers.tolist(), *columns, strict=True))


CELL = st.text('a1é,"\n', max_size=4)


@settings(max_examples=80, deadline=None)
@given(
    st.lists(st.tuples(CELL, CELL), max_size=25),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(12, 60),
)
def test_any_cells_survive_any_block_size(pairs, line_end, block_bytes):
    rows = [(first, str(number), last) for number, (first, last) in enumerate(pairs, 2)]
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end).writerows([("a", "n", "b"), *rows])
    assert numbered_rows(text.getvalue(), block_bytes) == [(int(row[1]), *row) for row in rows]


@settings(max_examples=250, deadline=None)
@given(st.lists(st.tuples(*[st.text('a"', max_size=4)] * 2), min_size=1, max_size=4))
@example([("", '""a"'), ("", '"')])
def test_polars_and_the_csv_module_agree_on_careless_quoting(pairs):
    content = "a,n,b\n" + "".join(f"{first},1,{last}\n" for first, last in pairs)

    def outcome():
        try:
            return numbered_rows(content, 1000)
        except NeuronkitError as error:
            return str(error)

    quick = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("neuronkit.tables.large_csv.BlockParser.batch", lambda *_: None)
        assert quick == outcome()


def long_file(n_rows=900):
    return "x,word\n" + "".join(f"{row}.5,w{row % 3}\n" for row in range(n_rows))


def test_a_late_slip_names_its_true_row(batches):
    found = batches("Title\n" + long_file().replace("\n7.5", "\n\n7.5") + "4O,w1\n1,w2\n")
    with pytest.raises(NeuronkitError, match='row 904, column "x": "4O"'):
        read_numbers(found[-1], "x")
    assert sum(len(batch.notes) for batch in found) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_late(encoding, batches):
    last = batches((long_file() + "1,café\n").encode(encoding), encoding=encoding)[-1]
    assert last.text(last.n_rows - 1, 1) == "café"


def late_comma(n_between, delimiter="\t", other="7", first="1.250", last="1.234,5"):
    cells = [first, *["5"] * n_between, f'"{last}"', *["6"] * n_between, first]
    return "".join(f"{cell}{delimiter}{other}\n" for cell in cells).join([f"x{delimiter}y\n", ""])


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ({}, 1250),
        ({"delimiter": ","}, 1250),
        ({"delimiter": ";"}, 1250),
        ({"delimiter": ",", "other": "0.5"}, 1250),
        ({"first": "1.000"}, 1000),
        ({"first": "1,250", "last": "1,234.5"}, 1250),
        ({"last": "0.5"}, 1.25),
    ],
)
def test_a_late_decimal_mark_counts_at_any_length(form, value, batches, read):
    for found in ([read(late_comma(3, **form))], batches(late_comma(2000, **form))):
        numbers = np.concatenate([read_numbers(batch, "x") for batch in found])
        assert (numbers[0], numbers[-1]) == (value, value)


def test_in_a_pipe_a_late_decimal_comma_is_refused(monkeypatch, engine):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2048)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(late_comma(2000).encode())))
    with pytest.raises(NeuronkitError, match=r'column "x".*too late.*\nPass --decimal comma'):
        list(read_batches("-"))


def test_a_change_of_encoding_is_refused_with_its_line(batches):
    content = long_file().replace("w0", "é", 1).encode() + b"1,caf\xe9\n"
    with pytest.raises(NeuronkitError, match="line 902: this is not utf-8"):
        batches(content)


def test_footers_and_totals_are_seen_at_the_end_of_a_stream(batches):
    assert sum(batch.n_rows for batch in batches(long_file() + "\nSource: made up\n")) == 900
    with pytest.raises(NeuronkitError, match="--skip-row 902"):
        batches(long_file() + "405000,Total\n")


def test_batches_come_before_the_file_is_read(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2048)
    stream = io.BytesIO(long_file(20_000).encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream))
    remaining = read_batches("-")
    next(remaining)
    assert stream.tell() < len(stream.getvalue()) / 4


def test_parts_are_matched_by_name_and_keep_their_own_places(tmp_path, monkeypatch, typed):
    monkeypatch.setattr(columnar, "BATCH_CELLS", 4)
    (tmp_path / "part1.csv").write_text("x,word\n1,a\n2,b\n")
    pl.DataFrame({"WORD": [*"aba"], "x": [3, 4, 5]}).write_parquet(tmp_path / "part2.parquet")
    pattern = tmp_path / "part*"
    assert [batch.n_rows for batch in read_batches(pattern)] == [2, 2, 1]
    table = read_table(pattern)
    assert typed(table) == {"x": [1, 2, 3, 4, 5], "word": [*"ababa"]}
    assert table.take(np.array([4])).place(0).endswith("part2.parquet, row 3")
    (tmp_path / "part3.csv").write_text("x,term\n1,a\n")
    with pytest.raises(NeuronkitError, match='only one has "word", "term"'):
        read_table(pattern)


def surveyed(found, plain, exclude=(), categorical=()):
    """Each column's typed cells, and the reasons for those left out."""
    survey = Survey(exclude, Declared(categorical))
    parts = [survey.add(batch) for batch in found]
    survey.finish(parts)
    verdict = survey.interpreted()
    cells = {
        name: [c for part in parts if part for c in plain(survey.column(name, own, part[name]))]
        for name, own in verdict.columns.items()
    }
    return cells, verdict.left_out


SORTED_COLUMNS = {
    "id": lambda row: row,
    "patient_id": lambda row: row // 40,
    "few_id": lambda row: row // 200,
    "late": lambda row: "" if row < 600 else row / 8,
    "unknown_then_numbers": lambda row: "unknown" if row < 600 else row / 8,
    "children": lambda row: "012"[row // 250] if row < 750 else "3+",
    "padded": lambda row: ("01", "02", "A3")[row // 300],
    "pain": lambda row: ("none", "mild", "severe")[row // 300],
    "region": lambda row: ("NA", "EU", "APAC")[row // 300],
    "spelling": lambda row: ("north", "North", "South")[min(2, row // 200)],
    "town": lambda row: f"town {row % 150}",
    "remark": lambda row: f"word{row // 3 * 2}x" if row % 3 else f"w{row}x",
    "day": lambda row: f"2020-01-{row % 28 + 1:02}",
    "site": lambda row: "A",
    "spare": lambda row: "",
    "tick": lambda row: "x" if row == 880 else "",
    "code": lambda row: row // 10,
}


@pytest.mark.parametrize("order", [1, -1])
def test_a_survey_of_a_sorted_file_agrees_with_a_whole_read(order, batches, read, plain):
    lines = [",".join(str(cell(row)) for cell in SORTED_COLUMNS.values()) for row in range(900)]
    content = "\n".join([",".join(SORTED_COLUMNS), *lines[::order]])
    cells, left_out = surveyed(batches(content), plain, categorical=["code"])
    whole = infer_columns(read(content), categorical=["code"])
    assert cells == {name: plain(column) for name, column in whole.columns.items()}
    assert left_out == whole.left_out
    assert list(left_out) == ["id", "patient_id", "remark", "day", "site", "spare"]


@pytest.mark.parametrize(("order", "row"), [(1, 2), (-1, 702)])
def test_a_survey_refuses_words_among_numbers_in_either_order(order, row, batches, plain):
    cells = (["low"] * 700 + list(range(700)))[::order]
    with pytest.raises(NeuronkitError, match=f'row {row}, column "x": "low" is not a number'):
        surveyed(batches("x,y\n" + "".join(f"{cell},1\n" for cell in cells)), plain)
