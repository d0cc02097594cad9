"""What the commands make of files as other programs write them. The data is invented."""

import csv
import io
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from neuronkit import load
from neuronkit.tables import delimited

PAIN = ("slight", "moderate", "bad", "awful")


@pytest.fixture
def patients():
    random = np.random.default_rng(0)
    share, pain = random.integers(1, 99, 200) / 100, random.integers(0, 4, 200)
    swab = random.choice(["+ve", "-ve"], 200)
    ill = 4 * share + pain + 2 * (swab == "+ve") + random.normal(0, 0.5, 200) > 4.5
    result = np.where(ill, "+ve", "-ve")
    return pd.DataFrame({"share": share, "pain": pain, "+swab": swab, "result": result})


def test_evaluate_reads_what_predict_wrote(patients, neuronkit, tmp_path):
    patients.to_csv("t.csv", index=False)
    neuronkit("fit", "t.csv", "--target", "result", "-o", "m.json")
    neuronkit("predict", "m.json", "t.csv", "-o", "scored.csv")
    assert "'+ve" in (tmp_path / "scored.csv").read_text()
    assert "+swab" in [spec.name for spec in load("m.json").inputs.columns]
    before, after = (neuronkit("evaluate", "m.json", name).out for name in ("t.csv", "scored.csv"))
    assert after == before


def test_percent_cells_give_the_card_of_percent_signs(patients, neuronkit):
    patients.assign(share=patients["share"].map("{:.0%}".format)).to_csv("t.csv", index=False)
    with pd.ExcelWriter("t.xlsx", engine="xlsxwriter") as writer:
        patients.to_excel(writer, index=False)
        writer.sheets["Sheet1"].set_column(0, 0, None, writer.book.add_format({"num_format": "0%"}))
    cards = [neuronkit("fit", name, "--target", "result").out for name in ("t.csv", "t.xlsx")]
    assert cards[0] == cards[1]
    assert "%" in next(line for line in cards[1].splitlines() if line.startswith("  share"))


def test_value_labels_give_an_ordered_column(patients, neuronkit):
    labels = {"pain": dict(enumerate(PAIN))}
    pyreadstat.write_sav(patients.drop(columns="+swab"), "t.sav", variable_value_labels=labels)
    neuronkit("fit", "t.sav", "--target", "result", "-o", "m.json")
    (pain,) = (spec for spec in load("m.json").inputs.columns if spec.name == "pain")
    assert (pain.categories, pain.ordered) == (PAIN, True)


def test_windows_gets_its_arguments_as_typed(neuronkit, monkeypatch):
    """Typer expands wildcards and ~ when os.name is "nt", which cannot be faked safely."""
    given = {}
    monkeypatch.setattr("neuronkit.cli.app.app", lambda **options: sys.exit(given.update(options)))
    neuronkit("logic", "~a & b")
    assert given["windows_expand_args"] is False


def test_a_loop_of_links_gets_a_message(patients, neuronkit, tmp_path):
    patients.to_csv("t.csv", index=False)
    (tmp_path / "m.json").symlink_to("m.json")
    shown = neuronkit("fit", "t.csv", "--target", "result", "-o", "m.json", fails=True)
    assert "m.json: Too many levels of symbolic links" in shown.err


def test_predict_heeds_a_decimal_comma_many_batches_later(neuronkit, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2048)
    (tmp_path / "card.csv").write_text("column,condition,points\ndose,>= 100.5,1\n")
    neuronkit("card", "card.csv", "--threshold", 1, "--target", "ill", "-o", "m.json")
    (tmp_path / "t.tsv").write_text("dose\tn\n1.250\t1\n" + "5\t1\n" * 3000 + "1.234,5\t1\n")
    rows = csv.DictReader(io.StringIO(neuronkit("predict", "m.json", "t.tsv").out), delimiter="\t")
    assert [row["dose"] for row in rows if row["prediction"] == "yes"] == ["1.250", "1.234,5"]
