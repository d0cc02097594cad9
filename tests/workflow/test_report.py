import re
from html import unescape
from io import BytesIO
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from neuronkit import NeuronkitError, evaluate, fit_table, recalibrate
from neuronkit.core.features import Band
from neuronkit.explain.text import chance_text
from neuronkit.tables.reading import ReadOptions, read_table
from neuronkit.workflow.report import report_html
from neuronkit.workflow.updating import refit

SCRIPT = "</script><script>document.title='run'</script>"


@pytest.fixture
def opened(browser, tmp_path):
    """Open a fit's report. It may make no error, and ask for nothing but itself."""
    page, troubles, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("request", lambda ask: ask.url == path.as_uri() or troubles.append(ask.url))

    def open_report(result):
        result.report(path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert troubles == []


def text_of(html):
    return " ".join(unescape(re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]+>", " ", html)).split())


def outcome(page):
    return page.evaluate(
        "['prediction', 'total', 'risk'].map(id => document.getElementById(id).textContent)"
    )


def networks_outcome(card, case):
    if card.predict(case) is None:
        return ["", "", ""]
    risk = chance_text(card.predict_proba(case)[1])
    return [card.predict(case), str(card.weighted_sum(case)), risk]


@pytest.mark.parametrize("model", ["scorecard", "checklist"])
def test_the_calculator_answers_as_the_network_does(opened, patients, model):
    table = patients[["age", "smoker", "state"]].astype({"age": float})
    table.loc[table.index[table.state == "ill"][:25], "age"] = 999
    reading = ReadOptions(missing=("999",))
    result = fit_table(table, "state", model=model, required=["age", "smoker"], reading=reading)
    card = result.network
    cuts = {cut for one in card.inputs.features if isinstance(one, Band) for _, cut in one.bounds}
    ages = [
        "",
        "999.0",
        "n/a",
        "-3",
        "6e1",
        " 64,5 ",
        *(str(cut + by) for cut in cuts for by in (-0.001, 0)),
    ]
    smokers = {"(blank)": None, "yes": "yes", "no": "no", "(anything else)": "a pipe"}
    page, seen = opened(result), set()
    for choice, age in product(smokers, ages):
        if age == ages[0]:
            page.get_by_label("smoker").select_option(label=choice)
        page.get_by_label("age").fill(age)
        expected = networks_outcome(card, {"age": age, "smoker": smokers[choice]})
        assert outcome(page) == expected, (age, choice)
        seen.add(expected[0])
    assert seen == {"ill", "well"}  # Training learned what a blank age means.


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("percent", ["5%", "62.5 %", "0.625", "5.0"]),
        ("lab-limits", ["<0.27", "> 4", "<3", "1.1"]),
        ("test-not-ordered", ["", "20"]),
        ("amounts", ["12.500", "2.500", "12,5", "12.5", "12.500,25"]),
    ],
)
def test_the_calculator_reads_a_number_as_the_model_does(opened, name, cells, tmp_path):
    path = Path(__file__).parent.parent / "faults" / "data" / f"{name}.csv"
    if name == "amounts":
        path = tmp_path / "amounts.csv"
        path.write_text("x;y\n" + "".join(f"{n}.500,00;{'ab'[n > 10]}\n" for n in range(1, 21)))
    column, *others, target = read_table(path).names
    result = fit_table(path, target, ignore=others, validate=False)
    page = opened(result)
    for cell in cells:
        page.get_by_label(column).fill(cell)
        try:
            expected = str(result.network.weighted_sum({column: cell}))
        except NeuronkitError:
            expected = ""
        assert page.locator("#total").inner_text() == expected, cell


@pytest.mark.parametrize("options", [{"order": {"stay": None}}, {"regress": True}], ids=str)
def test_the_calculator_gives_grades_and_estimates(opened, patients, options):
    table = patients[["age"]].assign(stay=(patients.age + patients.weight) // 30)
    result = fit_table(table, "stay", model="scorecard", validate=False, **options)
    card, page = result.network, opened(result)
    for age in (30, 55, 70, 89):
        page.get_by_label("age").fill(str(age))
        texts = page.locator("[data-output]").all_inner_texts()
        if card.readout.labels:
            assert page.locator("#prediction").inner_text() == str(card.predict([age]))
            percents = [float(text.strip("<>%")) for text in texts]
            assert percents == pytest.approx(100 * card.predict_proba([age]), abs=0.51)
        else:
            estimate, low, high = map(float, texts)
            assert low <= estimate == card.predict([age]) <= high


def test_the_calculator_takes_yes_and_no_where_the_card_prints_them(opened):
    page = opened(fit_table({"fever": [0, 1] * 30, "ill": [0, 1] * 30}, "ill", validate=False))
    for typed, total in {"Yes": "1", "no": "0", "1": "1", "constructor": ""}.items():
        page.get_by_label("fever").fill(typed)
        assert page.locator("#total").inner_text() == total, typed


def test_the_calculator_works_by_keyboard_and_never_guesses(opened, patients):
    page = opened(fit_table(patients[["age", "smoker", "state"]], "state", validate=False))
    expect(page.get_by_role("status")).to_contain_text("every column is blank")
    page.get_by_label("smoker").select_option("yes")
    for unreadable in ("4O", "1,250", "1e999"):
        page.get_by_label("age").fill(unreadable)
        assert outcome(page) == ["", "", ""]
        expect(page.get_by_label("age")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("age").fill("")
    page.keyboard.type("650\n")
    expect(page.get_by_text("Far outside the training range")).to_be_visible()
    assert outcome(page)[0] == "ill"
    page.get_by_role("button", name="Clear").press("Enter")
    expect(page.locator("#total")).to_be_empty()


def test_the_total_stays_in_sight_but_never_covers_an_untouched_card(opened, patients):
    page = opened(fit_table(patients, "state", validate=False))
    page.set_viewport_size({"width": 800, "height": 450})
    expect(page.locator(".nk-outcome")).not_to_be_in_viewport()
    page.locator("form input").first.fill("50")
    expect(page.locator(".nk-outcome")).to_be_in_viewport()


def test_names_stay_text_and_fit_a_phone(opened, patients):
    long_name = "a_very_long_column_name_" * 4
    table = patients.rename(columns={"smoker": SCRIPT, "age": long_name, "state": "<b>$y$"})
    table[SCRIPT] = table[SCRIPT].map({"yes": "<img src=x>", "no": "\"'&amp;"})
    page = opened(fit_table(table.replace({"ill": "<i>ill"}), "<b>$y$", runners_up=1))
    assert page.title() == "Scorecard for <b>$y$ = <i>ill"
    assert page.locator("b, i, img").count() == 0
    page.get_by_label(SCRIPT).select_option(label="<img src=x>")
    page.get_by_label(long_name).fill("89")
    assert outcome(page)[0] == "<i>ill"
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_an_empty_card_prints_as_a_form_on_the_first_page(opened, patients):
    page = opened(fit_table(patients, "state"))
    page.emulate_media(media="print")
    expect(page.locator("input:visible, select:visible, button:visible")).to_have_count(0)
    assert page.locator("td.nk-score:visible").count() == page.locator("form label").count()


def test_an_untouched_card_prints_no_total_even_if_blanks_are_answers(opened, patients):
    patients["age"] = patients.age.where((patients.state == "well") | (patients.index % 2 == 0))
    page = opened(fit_table(patients[["age", "state"]], "state", validate=False))
    page.emulate_media(media="print")
    expect(page.locator("#total")).to_have_css("color", "rgba(0, 0, 0, 0)")
    page.emulate_media(media="screen")
    page.get_by_label("age").fill("80")
    page.emulate_media(media="print")
    expect(page.locator("#total")).not_to_have_css("color", "rgba(0, 0, 0, 0)")


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_long_card_prints_on_one_page(opened, paper):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(50, 10, (6000, 10)).round()).add_prefix("measure ")
    table["y"] = (table.sum(axis=1) - 500) / 10 > random.logistic(size=6000)
    result = fit_table(table, "y", max_columns=10, max_items=20)
    assert len(result.network.inputs) == 30
    assert len(str(result).splitlines()) <= 48
    first, second, *_ = (
        page.extract_text() for page in PdfReader(BytesIO(opened(result).pdf(format=paper))).pages
    )
    assert all(name in first for name in table.columns[:-1])
    assert chance_text(result.network.risks.risks[-1]) in first
    assert second.startswith("Held-out results")


@pytest.mark.parametrize("validate", [True, False])
@pytest.mark.parametrize("model", ["scorecard", "checklist", "mp-neuron", "perceptron", "mlp"])
def test_every_model_is_reported_with_its_own_figures(patients, model, validate):
    result = fit_table(patients.assign(site="one"), "state", model=model, validate=validate)
    results, text = result.held_out or result.training, text_of(report_html(result))
    assert f"AUC {results.auc.value:.3f}" in text
    assert re.search(
        r" \S+ (?:\S+ )?".join(f"{n:.0f}" for row in results.confusion for n in row), text
    )
    assert "site (the same in every row)" in text
    assert ("Calibration" in text) == (model not in ("mp-neuron", "perceptron"))
    assert ("Enter a case" in text) == (model in ("scorecard", "checklist"))
    assert ("has not been tested" in text) == ("Held-out results" not in text) == (not validate)
    notebook = result._repr_html_()
    assert "ROC curve" in notebook
    assert "<script" not in notebook


def test_an_evaluation_is_reported_with_its_own_figures(opened, patients, tmp_path):
    card, rival = (fit_table(patients[:200], "state", max_columns=n).network for n in (2, 1))
    (tmp_path / "secret").mkdir()
    rival.save(other := tmp_path / "secret" / "other.json")
    patients[200:].replace({"north": SCRIPT}).to_csv(table := other.with_name("new.csv"))
    found = evaluate(card, table, by="ward", against=other)
    page = opened(found)
    text = text_of(page.content())
    assert "secret" not in page.content()
    assert f"calibration slope {found.results.calibration_slope.value:.2f}" in text
    assert f"(total) {found.stability[0].psi:.3f}" in text
    assert f"difference {found.comparison.difference.value:+.3f}" in text
    assert f"{SCRIPT} {found.subgroups['ward'][SCRIPT].rows}" in text
    assert "20c Comparison with training See Population stability" in text
    assert "12c" not in text  # That item is for development.
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "Before updating" in opened(recalibrate(card, table)[1]).content()
    assert "points, threshold and risks were" in opened(refit(card, table)[1]).content()


def test_a_given_prevalence_is_reported(patients):
    text = text_of(report_html(fit_table(patients, "state", prevalence=0.02)))
    assert "event rate 2.0%" in text
    assert "13 Class imbalance No resampling. Risks and rates are for the given prevalence" in text


def test_the_roc_curve_encloses_the_auc(patients):
    result = fit_table(patients, "state", validate=False)
    points = re.search(r'class="nk-curve" points="(.*?)"', report_html(result), re.DOTALL)[1]
    across, down = np.array([point.split(",") for point in points.split()], float).T / 240
    assert np.trapezoid(1 - down, across) == pytest.approx(result.training.auc.value, abs=0.002)


def test_many_classes_and_a_quantity(patients):
    assert "Confusion" in report_html(fit_table(patients, "ward"))
    decades = patients.assign(age=(patients.age // 4).map("group {}".format))
    assert "By class" in report_html(fit_table(decades, "age"))
    result = fit_table(patients, "age", regress=True, epochs=3)
    assert f"R² {result.held_out.r_squared:.3f}" in text_of(report_html(result))


def test_cautions_come_first(patients):
    text = text_of(report_html(fit_table(patients.assign(drug=patients.state), "state")))
    assert text.index("gives the answer away") < text.index("AUC") < text.index("The card")


@pytest.mark.parametrize(
    "options", [{}, {"model": "mp-neuron"}, {"model": "perceptron", "textbook": True}], ids=str
)
def test_it_holds_no_row_and_no_folder(patients, tmp_path, options):
    random = np.random.default_rng(1)
    table = patients.assign(
        patient_id=[f"P{number}" for number in random.permutation(400) + 770_000],
        age=(patients.age + random.random(400)).round(7),
    )
    path = tmp_path / "secret: folder" / "patients.csv"
    path.parent.mkdir()
    path.write_text("A title\n" + table.to_csv(index=False))
    result = fit_table(path, "state", **options)
    html = report_html(result)
    assert "secret" in result.notes[0]
    assert "patients.csv: took row 2" in html
    assert "secret" not in html
    assert tmp_path.name not in html
    assert [cell for cell in [*table.patient_id, *map(str, table.age)] if cell in html] == []


def test_parts_in_several_folders_name_none_of_them(patients, tmp_path):
    for folder in ("secret1", "secret2"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "part-a.csv").write_text("A title\n" + patients.to_csv(index=False))
    html = report_html(fit_table(f"{tmp_path}/*/part-*.csv", "state", validate=False))
    assert "part-a.csv: took row 2" in html
    assert "secret" not in html
    assert tmp_path.name not in html


def test_its_size_does_not_grow_with_the_rows(patients):
    sizes = [
        len(report_html(fit_table(pd.concat([patients] * copies), "state", model="mp-neuron")))
        for copies in (1, 20)
    ]
    assert sizes[1] < sizes[0] * 1.1


def test_fit_writes_a_report_but_never_over_its_table(neuronkit, patients, tmp_path):
    patients.to_csv("patients.csv", index=False)
    fitting = ("fit", "patients.csv", "--target", "state", "--sizes", "--report")
    assert "is an input" in neuronkit(*fitting, "patients.csv", fails=True).err
    assert "same name" in neuronkit(*fitting, "a", "-o", "a", fails=True).err
    neuronkit(*fitting, "report.html")
    assert "against card size" in (tmp_path / "report.html").read_text("utf-8")
