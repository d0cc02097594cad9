import csv
import io
import runpy

import pytest
from export.models import AT_ONCE, rows_for
from export.oracle import own_reasons

from neuronkit.core.errors import NeuronkitError


@pytest.mark.parametrize("name", ["scorecard", "lenders_card", "edited_card", "checklist"])
def test_every_door_ranks_as_a_plain_loop_does(neuronkit, name):
    network = AT_ONCE[name]
    rows = rows_for(network, 20)
    expected = [own_reasons(network, row, 3) for row in rows]
    assert len(set(map(tuple, expected))) > 3
    assert [network.reasons(row).tolist() for row in rows] == expected

    network.save("card.json")
    with open("rows.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    scored = csv.DictReader(
        io.StringIO(neuronkit("predict", "card.json", "rows.csv", "--reasons", 3).out)
    )
    assert [[row[f"reason_{n}"] or None for n in (1, 2, 3)] for row in scored] == expected

    neuronkit("export", "card.json", "-o", "card.py", "--reasons", 3)
    results = [runpy.run_path("card.py")["score"](row) or {} for row in rows]
    assert [[own.get(f"reason_{n}") for n in (1, 2, 3)] for own in results] == expected


def test_there_are_no_more_reasons_than_columns_and_only_for_a_card():
    row = {"big": 1e9, "total": -1, "flag": "False"}
    assert AT_ONCE["checklist"].reasons(row, 99).tolist() == ["big", "total", None]
    with pytest.raises(NeuronkitError, match="from 1 up"):
        AT_ONCE["checklist"].reasons(row, 0)
    with pytest.raises(NeuronkitError, match="scorecard or a checklist"):
        AT_ONCE["not_gate"].reasons([1])
