"""Letter case tells genotypes apart, and never words. All of the data is invented."""

import re

import numpy as np
import pandas as pd
import pytest

import neuronkit as kit
from neuronkit.tables.cells import read_categories
from neuronkit.tables.frames import frame_table

pytestmark = pytest.mark.filterwarnings("ignore::neuronkit.NeuronkitWarning")
GENOTYPES = ["aa", "Aa", "AA"]


def n_categories(header, cells):
    return len(read_categories(frame_table({header: cells.split(",")}), header).names)


@pytest.mark.parametrize(
    "cells",
    [
        *("AA,Aa,aa", "Bb,bb", "BB,Bb,unknown", "AA,aa", "A/A,A/a,a/a", "mM,MM,nM", "CC,Cc,cc"),
        *("AaBb,AABB,aabb,Aabb", "CcDee,ccDEe,CCDee,ccdee", "DCe,DcE,dce", "MNSs,MNss,MMSS"),
        *("XHXh,XhXh,XHY,XhY", "mW,MW,kW", "ЖЖ,Жж,жж", "TT,Tt,tt", "YY,Yy,yy", "NN,Nn,nn"),
    ],
)
def test_symbols_stay_apart(cells):
    assert n_categories("x", cells) == cells.count(",") + 1


@pytest.mark.parametrize(
    ("header", "cells", "count"),
    [
        ("x", "Yes,yes,YES,yES,No,NO,no", 2),
        ("x", "Male,male,MALE,Female,female", 2),
        ("x", "M,m,F,f", 2),
        ("x", "Ms,MS,ms,Mr,Dr", 3),
        ("x", "A,a,B,b,AB,ab,Ab,O", 4),
        ("x", "AAA,Aaa,AA,Aa,aa,BB,Bb", 3),
        ("x", "SS,Ss,US,GB", 3),
        ("x", "mm,MM,Mm,cm", 2),
        ("x", "mL,ml,ML,mmHg,mmHG,PhD,PHD,McDonald,Mcdonald,Aaron,AARON,Dec,DEC,dec", 6),
        ("x", "AA,Aa,aa,Unknown,unknown,NA,na", 4),
        ("genotype", "AA,aa,Aa,AG,ag,GG,gg", 3),
        ("genotype", "WT,wt,Het,het,KO,ko", 3),
        ("genotype", "AA,aa,BB,bb", 4),
        ("allele", "A,a,B,b", 4),
        ("allele", "A,a,G,g", 2),
        ("has the allele", "Y,y,N,n", 2),
    ],
)
def test_words_and_codes_are_typed_in_any_case(header, cells, count):
    assert n_categories(header, cells) == count


@pytest.fixture(scope="module")
def plants():
    copies = np.random.default_rng(0).integers(3, size=300)
    return pd.DataFrame({"locus": np.array(GENOTYPES)[copies], "tall": copies == 1})


@pytest.mark.parametrize("model", ["scorecard", "checklist", "perceptron", "mlp"])
def test_every_learner_and_its_saved_model_tell_genotypes_apart(model, plants, tmp_path):
    kit.fit_table(plants, "tall", model=model, validate=False).network.save(tmp_path / "m.json")
    network = kit.load(tmp_path / "m.json")
    for cell, tall in {"aa": False, " Aa ": True, "AA": False}.items():
        assert network.predict({"locus": [cell]}).tolist() == [tall]


def test_the_commands_and_a_stream_agree(plants, neuronkit):
    plants.to_csv("t.csv", index=False)
    for how in ("--stream", "--no-stream"):
        neuronkit("fit", "t.csv", "--target", "tall", "-o", "m.json", how)
        neuronkit("predict", "m.json", "t.csv", "-o", "out.csv")
        assert pd.read_csv("out.csv")["prediction"].equals(plants["tall"].rename("prediction"))


def test_genotypes_are_subgroups(plants, neuronkit):
    plants.to_csv("t.csv", index=False)
    fitted = neuronkit("fit", "t.csv", "--target", "tall", "-o", "m.json", "--by", "locus")
    for printed in (fitted.out, neuronkit("evaluate", "m.json", "t.csv", "--by", "locus").out):
        for genotype, rows in plants["locus"].value_counts().items():
            assert re.search(rf"(?m)^  {genotype} +{rows} ", printed)


def test_genotypes_are_classes_too(plants):
    table = plants.assign(height=plants["locus"].map(GENOTYPES.index))[["height", "locus"]]
    for order in ({}, {"locus": GENOTYPES}):
        network = kit.fit_table(table, "locus", order=order).network
        assert network.predict({"height": [0, 1, 2]}).tolist() == GENOTYPES


def test_a_rare_genotype_is_not_taken_for_a_common_one(plants):
    table = plants[(plants["locus"] != "aa") | (plants.index < 5)]
    spec = kit.fit_table(table, "tall").network.inputs.specs["locus"]
    assert (spec.categories, spec.cased) == (("AA", "Aa"), ("aa",))


def test_an_order_bands_and_a_typed_card_keep_case(plants):
    sizes = plants.replace({"aa": "s", "Aa": "S", "AA": "L"})
    network = kit.fit_table(sizes, "tall", order={"locus": ["s", "S", "L"]}).network
    assert network.predict({"locus": ["s", "S", "l"]}).tolist() == [False, True, False]
    banded = kit.fit_table(plants, "tall", bands={"locus": [["aa", "AA"], ["Aa"]]}).network
    assert banded.predict({"locus": GENOTYPES}).tolist() == [False, True, False]
    typed = kit.card({"locus": {"aa": 0, "Aa": 1, "AA": 2}}, threshold=1)
    assert typed.weighted_sum({"locus": GENOTYPES}).tolist() == [0, 1, 2]
