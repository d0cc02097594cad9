import gzip
import io
import sys
import zipfile

import pytest

from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.reading import ReadOptions, read_table

pytestmark = pytest.mark.usefixtures("engine")

CLEAN = "age,dose,city\n54,1.5,Zürich\n61,-1250.25,Málaga\n,0.125,Zürich\n38,2,\n"
SEMICOLONS = "age;dose;city\n54;1,5;Zürich\n61;-1.250,25;Málaga\n;0,125;Zürich\n38;2;\n"
R_TABLE = (
    '"age" "dose" "city"\n"1" 54 1.5 "Zürich"\n"2" 61 -1250.25 "Málaga"\n'
    '"4" NA 0.125 "Zürich"\n"7" 38 2 NA\n'
)
QUESTIONS = 'How old are you?,"What dose, in mg?",Where do you live?\n'
IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{number}""}}"' for number in (1, 2, 3)) + "\n"
EXPECTED = {
    "age": [54, 61, None, 38],
    "dose": [1.5, -1250.25, 0.125, 2],
    "city": ["Zürich", "Málaga", "Zürich", None],
}


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


SAVED_FORMS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r", 2),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"ward/t.csv": CLEAN, "__MACOSX/ward/._t.csv": "\0"}),
    "write.table": R_TABLE,
    "write.table with tabs and no quotes": R_TABLE.replace(" ", "\t").replace('"', ""),
    "write.table with no quotes": R_TABLE.replace('"', ""),
    "write.table with commas": R_TABLE.replace(" ", ","),
    "write.csv": '"",' + R_TABLE.replace(" ", ","),
    "write.csv2": '"";' + R_TABLE.replace(" ", ";").replace(".", ","),
    "qualtrics": CLEAN.replace("city\n", "city\n" + QUESTIONS + IMPORT_IDS),
    "labels under the names": CLEAN.replace("city\n", "city\nAge,Dose in mg,City\n"),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "title": "Ward 4, spring\n\n" + CLEAN,
    "padded title": "Ward 4,,\n,,\n" + CLEAN,
    "titles with commas over semicolons": "Ward 4, spring\nDraft, unchecked\n" + SEMICOLONS,
    "metadata": "Exported:,2024-01-05\nBy:,records\n" + CLEAN,
    "group header": "patient,,place\n" + CLEAN,
    "comments": "# made up\n# for a test\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "ruled line": CLEAN.replace("city\n", "city\n---,----,----\n"),
    "footer": CLEAN + "\nSource: made up, 2024\n",
    "row count": CLEAN + "(4 rows)\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "repeated header": CLEAN.replace("Málaga\n", "Málaga\nage,dose,city\n"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter below the header": CLEAN.replace("\n", ",\n").replace("city,", "city"),
    "left margin": "," + CLEAN.rstrip().replace("\n", "\n,"),
    "short row": CLEAN.replace("38,2,", "38,2"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",Zürich", ', "Zürich"'),
    "spaces after quotes": CLEAN.replace("54", '"54" '),
    "letter case": CLEAN.replace("0.125,Zürich", "0.125,zürich"),
    "thousands": CLEAN.replace("-1250.25", '"-1,250.25"'),
    "accounting": CLEAN.replace("-1250.25", '"($1,250.25)"').replace("1.5", "$1.50"),
    "minus sign": CLEAN.replace("-1250", "−1\u202f250"),
    "spelled blanks": CLEAN.replace("\n,", "\n?,").replace("2,\n", "2,N/A\n"),
    "spreadsheet error": CLEAN.replace("\n,", "\n#DIV/0!,"),
    "pandas index": ",age,dose,city\n0,54,1.5,Zürich\n1,61,-1250.25,Málaga\n2,,0.125,Zürich\n"
    "3,38,2,\n",
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_reads_the_same_however_it_was_saved(form, read, typed):
    assert typed(read(SAVED_FORMS[form])) == EXPECTED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x\n1\n2\n", {"x": [1, 2]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("home town\nNew York\nOld Town\n", {"home town": ["New York", "Old Town"]}),
        ("a  b\n1  2\n3  4\n", {"a": [1, 3], "b": [2, 4]}),
        ("n,tags\n1,a;b;c\n2,d;e;f\n", {"n": [1, 2], "tags": ["a;b;c", "d;e;f"]}),
        ("size, cm;mass, kg\n1,5;2,5\n3,5;4,5\n", {"size, cm": [1.5, 3.5], "mass, kg": [2.5, 4.5]}),
        ('n,nail\n1,2" long\n2,3" long\n', {"n": [1, 2], "nail": ['2" long', '3" long']}),
        ('n,say\n1,"a\n""b"""\n2,c\n', {"n": [1, 2], "say": ['a "b"', "c"]}),
        ("0,1,y\n5,3,7\n6,4,8\n", {"0": [5, 6], "1": [3, 4], "y": [7, 8]}),
        ("0,1\n5,3\n0,1\n", {"0": [5, 0], "1": [3, 1]}),
        ("2019,2021\n5,3\n6,4\n", {"2019": [5, 6], "2021": [3, 4]}),
        ("a,,c\nx,p,u\nx,q,v\ny,p,u\n", {"a": [*"xxy"], "column_2": [*"pqp"], "c": [*"uvu"]}),
        ("pet,a,b\ncat,1,2\nhen,3,4\nowl,,\n", {"pet": ["cat", "hen", "owl"], "a": [1, 3, None]}),
        ("act,a,b\nLeft,1,2\nCreated it,3,4\n", {"act": ["Left", "Created it"], "a": [1, 3]}),
    ],
)
def test_shapes_that_could_be_mistaken(content, expected, read, typed):
    assert typed(read(content)).items() >= expected.items()


@pytest.mark.parametrize(
    "content",
    [
        "a,b,out\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n",
        "a,b,out\n0,0,0\n0,1,1\n1,0,1\n1,1,2\n",
        "x\n10\n20\n30\n40\n100\n",
        "n,grade,mark\n1,Good,7\n2,Poor,3\n3,Good,9\n4,Average,5\n",
    ],
)
def test_a_last_row_that_adds_up_by_chance_is_data(content, read):
    assert read(content).n_rows == content.count("\n") - 1


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_until_it_is_named(encoding, read, typed):
    content = SEMICOLONS.encode(encoding)
    with pytest.raises(NeuronkitError, match=f"not utf-8 text.\n.*--encoding {encoding}"):
        read(content)
    assert typed(read(content, encoding=encoding)) == EXPECTED


ROWS = "ward,beds,cost\nA,4,10.5\nB,6,20\nA,3,12\nC,7,7.5\n"


@pytest.mark.parametrize(
    ("content", "message", "fix"),
    [
        (ROWS + "Total,20,50\n", r'row 6, column "ward".*\n.*--skip-row 6', {"skip_rows": (6,)}),
        (ROWS + ",20,50\n", r'row 6, column "beds".*\n.*--skip-row 6', {"skip_rows": (6,)}),
        (ROWS + "Mean,5,12.5\n\nSource: x\n", "row 6.*sums up", {"skip_rows": (6,)}),
        (
            ROWS.replace("cost\n", "cost\n,count,EUR\n"),
            r'row 2, column "beds": "count"(?s:.*)--skip-row 2',
            {"skip_rows": (2,)},
        ),
        ("The,spring,count\n" + ROWS, "(?s)row 2.*--header-row 2", {"header_row": 2}),
        (ROWS + "D,1,2,3\n", 'row 6: cell 4, "3", is under none', {"skip_rows": (6,)}),
        (ROWS.encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}),
    ],
)
def test_a_doubt_names_its_place_and_a_fix_that_works(content, message, fix, read, typed):
    with pytest.raises(NeuronkitError, match=message) as caught:
        typed(read(content))
    assert str(caught.value).startswith("t.csv")
    assert typed(read(content, **fix)) == typed(read(ROWS))


@pytest.mark.parametrize(
    "content",
    [
        "5.1,3.5,setosa\n4.9,3.0,setosa\n7.0,3.2,other\n",
        "0,0,0\n0,1,0\n1,0,0\n1,1,1\n",
        "sunny,hot,no\nsunny,mild,yes\nrain,hot,no\n",
        "5,?,1\n4,2,0\n3,7,1\n",
    ],
)
def test_a_first_row_of_data_is_not_taken_for_the_header(content, read):
    with pytest.raises(NeuronkitError, match=r"(?s)row 1.*--header-row 0"):
        read(content)
    table = read(content, header_row=0)
    assert (table.names[2], table.n_rows) == ("column_3", content.count("\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv is empty"),
        ("\n ,\n", "t.csv is empty"),
        ('a,b\n1,"open\n2,x\n', "row 2: a cell opens with a quotation mark"),
        ('a,b\n1,"open\n2,"x"\n', "row 2: a cell opens with a quotation mark"),
        ('"a,b\n1,2\n', "row 1: a cell opens with a quotation mark"),
        (b"PK\x03\x04 and no more", "cannot be opened as a workbook"),
        (b"PAR1\x15 and no more", "damaged Parquet"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], "cannot be read"),
    ],
)
def test_a_broken_file_gets_a_message(content, message, read):
    with pytest.raises(NeuronkitError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ('[\n {"a": 1, "b": 2},\n {"a": 3, "b": 4}\n]', "is JSON"),
        ('{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n', "is JSON"),
        ("<!DOCTYPE html>\n<html><body>Please sign in, then try again</body></html>", "web page"),
        ("<table><tr><td>1</td></tr></table>", "web page"),
        ('<?xml version="1.0"?>\n<rows/>', "is XML"),
        (b"%PDF-1.7\n\xe2\xe3", "a PDF document"),
        (gzip.compress(b"X\n\0\0\0\3"), "an R data file"),
        (zipped(**{"word/document.xml": "", "other": ""}), "a Word document"),
        (zipped(**{"a.csv": CLEAN, "b.csv": CLEAN}), 'holds 2 files: "a.csv", "b.csv"'),
        (zipped(inner=zipped(**{"a.csv": CLEAN})), "another archive"),
        ("We met on the ward at noon.\nNobody had brought the list of beds.\n", "like prose"),
        (
            "Minutes\n\nWe met at noon, as agreed, on the ward. Nobody had\n"
            "brought the list, so we counted all the beds again.\n",
            "like prose",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_is_no_table_is_named(content, kind, read):
    with pytest.raises(NeuronkitError, match=kind):
        read(content)


@pytest.mark.parametrize("gap", ["", " "])
def test_a_table_of_sentences_is_no_prose(gap, read):
    rows = f"It came late and the box was torn.,{gap}bad\nI would buy it again any day.,{gap}good\n"
    assert read(f"review,{gap}verdict\n" + rows * 3).n_rows == 6


def test_a_short_table_under_a_long_preamble_is_no_prose(read):
    content = "These figures were made up for a test.\n" * 20 + CLEAN
    with pytest.raises(NeuronkitError, match="--header-row"):
        read(content)
    assert read(content, header_row=21).n_rows == 4


def test_surveymonkey_columns_are_named_by_question_and_choice(read, typed):
    table = read(
        "Respondent ID,How old are you?,Which do you own?,,,Will you renew?\n"
        ",Open-Ended Response,Car,Bike,Boat,Response\n"
        "11,34,Car,,,Yes\n12,51,,Bike,,No\n13,29,Car,Bike,Boat,No\n"
    )
    owned = [f"Which do you own?: {thing}" for thing in ("Car", "Bike", "Boat")]
    assert table.names == ("Respondent ID", "How old are you?", *owned, "Will you renew?")
    assert typed(table)["How old are you?"] == [34, 51, 29]
    assert table.row_numbers.tolist() == [3, 4, 5]


def test_redcap_repeats_a_label_for_each_form(read):
    table = read("\ufeffRecord ID,Age,Complete?,Pulse,Complete?\n1,54,Complete,80,Incomplete\n")
    assert table.names == ("Record ID", "Age", "Complete?", "Pulse", "Complete? (2)")


def test_a_first_row_of_ticks_is_no_row_of_labels(read):
    assert read("Fever,Cough,ill\nfever,cough,yes\n,cough,no\nfever,,yes\n").n_rows == 3


def test_an_extra_cell_in_every_unquoted_row_is_no_row_name(read):
    with pytest.raises(NeuronkitError, match="under none of the 2 column names"):
        read("id,dose\n1,2,5\n2,3,5\n3,1,5\n")


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(read):
    table = read('Title\n\na,b\n1,"two\nlines"\n\n3,x\n4,y\n')
    assert table.row_numbers.tolist() == [4, 6, 7]
    assert table.take([2, 0]).place(0, "b") == 't.csv, row 7, column "b"'


def test_what_was_passed_over_is_told(read):
    notes = read("Title\na,b,c\n1,2,3\n4,5\n\nSource: made up\n").notes
    assert ["row 2" in notes[0], "row 4" in notes[1], "row 6" in notes[2]] == [True] * 3


def test_blank_rows_can_keep_their_place(read):
    table = read("a,b\n1,2\n,\n\n3,4\n,\n", keep_blank_rows=True)
    assert table.row_numbers.tolist() == [2, 3, 5, 6]


def test_a_header_alone_is_a_table_without_rows(read):
    table = read("a,b\n")
    assert (table.names, table.n_rows) == (("a", "b"), 0)


def test_columns_are_found_whatever_the_case_and_spacing(read):
    table = read("Blood  Pressure,x,X,twin,twin\n1,2,3,4,5\n")
    assert [table.find(name) for name in (" blood pressure", "X")] == ["Blood Pressure", "X"]
    with pytest.raises(NeuronkitError, match='Did you mean "Blood Pressure"'):
        table.find("blood_presure")
    with pytest.raises(NeuronkitError, match='columns 4 and 5 are both named "twin"'):
        table.find("twin")


def test_standard_input(monkeypatch, typed):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    table = read_table("-")
    assert (table.name, typed(table), sys.stdin.closed) == ("standard input", EXPECTED, False)


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(NeuronkitError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(NeuronkitError, match="is a folder with no Parquet"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    "option",
    [
        {"encoding": "latin-99"},
        {"encoding": "hex"},
        {"delimiter": ";;"},
        {"decimal": ";"},
        {"header_row": -1},
    ],
)
def test_a_wrong_option_is_refused(option):
    with pytest.raises(NeuronkitError):
        ReadOptions(**option)


def test_cleared_rows_under_a_table_are_no_cases(read, engine):
    people = "id,fever\n" + "".join(f"{n},x\n,\n" for n in range(12)) + ",\n,\n"
    table = read(people, keep_blank_rows=True)
    assert (table.n_rows, table.n_cleared) == (26, 3)
    ticks = "cough,fever\n" + "x,\n,x\n" * 6 + ",\n"
    assert read(ticks, keep_blank_rows=True).n_cleared == 0
