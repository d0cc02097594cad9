"""A city or a product settles other columns, as a person does, but is an input. All is invented."""

import numpy as np
import pandas as pd
import pytest

from neuronkit import fit_table

ROWS, KINDS = 600, 40
WORDS = np.array(
    [f"{start}{end}" for start in "BDFGHKLM" for end in ("ara", "ero", "ila", "oto", "umu")]
)
LABELS = {
    "words": WORDS,
    "names": np.char.add(np.char.add(WORDS, " "), WORDS[::-1]),
    "codes": np.array([f"k{at}q" for at in range(KINDS)]),
}


def table(header, labels, traits):
    """Each trait is fixed for a label, and the outcome is not."""
    random = np.random.default_rng(0)
    at, family = random.integers(KINDS, size=ROWS), random.integers(8, size=KINDS)
    fixed = {
        "family": WORDS[family],
        "branch of it": WORDS[family // 3],
        "amount": random.integers(1_000, 9_000, KINDS),
        "flag": random.choice(["yes", "no"], KINDS),
        "letters": random.choice(["m", "f"], KINDS),
    }
    columns = {name: fixed[kind][at] for name, kind in traits.items()}
    ill = random.random(ROWS) < random.uniform(0.1, 0.9, KINDS)[at]
    return pd.DataFrame({header: LABELS[labels][at], **columns, "ill": ill})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("header", "labels", "traits", "is_person"),
    [
        ("city", "names", {"state": "family", "coastal": "flag"}, False),
        ("birth_country", "words", {"continent": "family", "landlocked": "flag"}, False),
        ("item", "codes", {"aisle": "family", "gender": "letters"}, False),
        ("Stadt", "words", {"Kreis": "family", "Land": "branch of it"}, False),
        ("zq", "names", {"a": "family", "b": "branch of it"}, False),
        ("zq", "codes", {"a": "family", "b": "branch of it"}, False),
        ("zq", "codes", {"brand": "family", "list_price": "amount"}, False),
        ("zq", "words", {"mean_age": "family", "b": "branch of it"}, False),
        ("wer", "words", {"Cholesterin": "amount", "Raucher": "flag"}, True),
        ("zq", "words", {"age": "amount", "b": "flag"}, True),
        ("zq", "words", {"a": "letters", "b": "family"}, True),
        ("zq", "names", {"a": "family", "b": "flag"}, True),
        ("zq", "codes", {"a": "amount", "b": "flag"}, True),
        ("country_manager", "codes", {"a": "family", "b": "flag"}, True),
    ],
)
def test_people_and_things(header, labels, traits, is_person, stream, tmp_path):
    table(header, labels, traits).to_csv(tmp_path / "t.csv", index=False)
    facts = fit_table(tmp_path / "t.csv", "ill", validate=False, stream=stream).facts
    expected = ({header: "an identifier"}, header) if is_person else ({}, None)
    assert (facts.left_out, facts.group) == expected
