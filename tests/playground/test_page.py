"""The four views, driven in Chromium. Any error in its console fails the test."""

import base64
import json
import re
import runpy
from itertools import count
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from neuronkit import evaluate, fit_table, load, recalibrate, refit
from neuronkit.explain.words import table_rows

VISITS = count()
MARKUP = "<img src=x onerror=alert(1)>$x$"
UNLABELLED = """() => [...document.querySelectorAll("input, select, button")].filter(
    (one) => !(one.ariaLabel || one.labels.length || one.matches("button") && one.innerText.trim())
      && one.checkVisibility()
).map((one) => one.outerHTML)"""
DROP = """([name, content]) => {
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(content), (one) => one.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
WATCH = """(element) => {
    window.seen = [];
    const note = () => seen.push(element.innerText);
    new MutationObserver(note).observe(element, { characterData: true, subtree: true });
}"""
PATIENCE = 60  # Seconds. No test waits for a time, so only a failure takes this long.
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def tab(browser, address):
    permissions = ["clipboard-read", "clipboard-write"]
    context = browser.new_context(base_url=address, permissions=permissions)
    context.set_default_timeout(PATIENCE * 1000)
    return context.new_page()


@pytest.fixture
def page(tab, address):
    problems = []
    listeners = {
        "console": lambda message: message.type == "error" and problems.append(message.text),
        "pageerror": lambda error: problems.append(error.stack),
        "request": lambda request: address in request.url or problems.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1200, "height": 900})
    yield tab
    assert tab.evaluate(UNLABELLED) == []
    assert tab.locator("main img").count() == 0
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.wait_for_function("() => document.documentElement.scrollWidth <= 360")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []


def visit(page, link):
    page.goto(f"/?{next(VISITS)}{link}")  # A new query loads the page afresh.
    expect(page.locator("h1")).to_be_visible()


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).press("Enter")


def see(page, text):
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()


def drop(page, name, content):
    content = content.encode() if isinstance(content, str) else content
    page.evaluate(DROP, [name, base64.b64encode(content).decode()])


def download(page, title):
    with page.expect_download() as started:
        press(page, "Download", title)
    return Path(started.value.path())


def follow_link(page):
    press(page, "Copy link")
    see(page, "Copied")
    link = page.evaluate("() => navigator.clipboard.readText()")
    page.reload()
    assert page.url == link
    return link


def drag(page, shape, across, down):
    box = shape.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + across, y + down)
    page.mouse.up()


def test_setting_a_neuron(page):
    visit(page, "#neuron")
    see(page, "4 is at least the threshold 3, so output = 1")
    page.get_by_role("switch", name="police").press("Space")
    see(page, "sum = 1 × 2 + 2 × 1 + (−2) × 1 = 2")
    expect(page.get_by_role("switch", name="police")).to_be_focused()
    page.get_by_role("slider", name="Threshold").press("ArrowLeft")
    see(page, "2 is below the threshold 2.9")
    page.get_by_label("Name of input 1").fill(MARKUP)
    press(page, "Add an input")
    see(page, f"Weight of {MARKUP}")
    follow_link(page)
    see(page, "A slice at police = 1, x4 = 0")
    saved = load(download(page, "Model file"))
    assert (saved.weights.tolist(), saved.threshold) == ([1, 2, -2, 1], 2.9)
    press(page, "NOT")
    see(page, "sum = (−1) × 1 = −1")


def test_dragging_the_line(page):
    visit(page, "#neuron")
    press(page, "AND")
    firing = page.locator(".plane .marker.firing")
    expect(firing).to_have_count(1)
    start = page.locator(".grip").bounding_box()
    x, y = start["x"] + 0.3 * start["width"], start["y"] + 0.3 * start["height"]
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 140, y + 140, steps=3)
    page.mouse.up()
    expect(firing).to_have_count(3)
    assert load(download(page, "Model file")).truth_table().outputs.tolist() == [0, 1, 1, 1]
    for knob in page.locator(".knob").all():
        drag(page, knob, 15, -15)
        expect(page.locator(".stale")).to_have_count(0)
        expect(page.get_by_label("Weight of x1, exactly")).not_to_have_value("1")
        expect(firing).to_have_count(3)  # It turns, and fires on the same side.
        press(page, "Undo")
        expect(page.get_by_label("Weight of x1, exactly")).to_have_value("1")


def test_a_stale_reply_is_dropped(page):
    visit(page, "#neuron")
    see(page, "threshold 3")
    held = []
    page.route("**/api/neuron", lambda route: held.append(route), times=1)
    for threshold in ("5", "7"):
        with page.expect_request("**/api/neuron"):
            page.get_by_label("Threshold, exactly").fill(threshold)
    see(page, "below the threshold 7")
    page.locator(".working").evaluate(WATCH)
    with page.expect_response(lambda response: response.request == held[0].request):
        held[0].continue_()
    page.get_by_label("Threshold, exactly").fill("6")
    see(page, "below the threshold 6")
    assert [text.split("threshold ")[1][0] for text in page.evaluate("() => seen")] == ["6"]


def test_stepping_a_perceptron_and_then_xor(page):
    visit(page, "#learn")
    press(page, "AND")
    see(page, "2 of 4 points wrong")
    press(page, "Step")
    see(page, "Epoch 1, point 2")
    see(page, "w₂ = 0.4 + (−0.1) × 1 = 0.3")
    press(page, "Back")
    see(page, "Before learning")
    page.get_by_label("Speed").select_option("Fast")
    press(page, "Play")
    see(page, "Converged after")
    assert load(download(page, "Model file")).truth_table().outputs.tolist() == [0, 0, 0, 1]

    press(page, "XOR")
    see(page, "1/2 × (0, 1) + 1/2 × (1, 0) = (0.5, 0.5)")
    expect(page.locator(".hull")).to_have_count(2)
    page.get_by_label("Speed").select_option("Slow")
    press(page, "Play")
    see(page, "Epoch 1, point")
    press(page, "Pause", "Rewind")
    see(page, "Before learning")
    press(page, "Add a hidden layer")
    expect(page.locator(".tiles figure")).to_have_count(4)
    page.get_by_label("Activation").select_option("sigmoid")
    page.get_by_label("Hidden units").select_option("6")
    expect(page.locator(".unit-line")).to_have_count(6)
    press(page, "Finish")
    see(page, "Epoch 500")
    follow_link(page)
    see(page, "0 of 4 points wrong")
    saved = load(download(page, "Model file"))
    expect(page.locator("#downloads")).not_to_contain_text("BLIF")
    assert saved.layers[0].activation == "sigmoid"
    assert saved.truth_table().outputs.tolist() == [0, 1, 1, 0]


def test_a_restart_is_shown(page):
    mlp = {"units": 2, "activation": "relu", "rate": 0.03, "epochs": 500, "seed": 0}
    visit(page, "#learn/" + json.dumps({"sample": "xor", "learner": "mlp", "mlp": mlp}))
    see(page, "Start 1, epoch 0")
    see(page, "starts again from new weights")
    while "epoch 500" not in (title := page.locator(".status h2").inner_text()):
        press(page, "Step")
        expect(page.locator(".status h2")).not_to_have_text(title)
    assert title == "Start 1, epoch 500: stuck"
    press(page, "Step")
    see(page, "Start 2, epoch 0")
    press(page, "Finish")
    see(page, "0 of 4 points wrong")


def test_placing_points_and_dropping_a_table(page, patients):
    visit(page, "#learn")
    see(page, "Before learning")
    press(page, "Blank")
    see(page, "place points of both classes")
    page.locator(".target").click(position={"x": 60, "y": 60})
    press(page, "Add 0")
    for key in ("ArrowRight", "Enter", "ArrowDown", "Enter"):
        page.get_by_role("application").press(key)
    see(page, "0 of 3 points wrong")
    press(page, "Erase")
    page.get_by_role("application").press("Enter")
    see(page, "0 of 2 points wrong")
    follow_link(page)
    see(page, "0 of 2 points wrong")

    drop(page, "empty.csv", "")
    see(page, "empty.csv is empty")
    expect(page.locator(".plane .marker.quiet").first).to_be_visible()
    drop(page, "patients.csv", patients.rename(columns={"age": MARKUP}).to_csv(index=False))
    see(page, "of 400 points wrong")
    expect(page.locator(".axis")).to_have_text([MARKUP, "weight"])
    linked = json.loads(unquote(follow_link(page).split("#learn/")[1]))
    assert ("file" in linked, len(linked["cloud"]["points"])) == (False, 2)
    see(page, "Open patients.csv again")


def test_logic(page):
    visit(page, "#logic")
    see(page, "A network of 2 neurons")
    page.get_by_text("Why one neuron cannot").press("Enter")
    see(page, "1/2 × (0, 0) + 1/2 × (1, 1) = (0.5, 0.5)")
    press(page, "output for a = 1, b = 1: 0")
    see(page, "One neuron can do this")
    assert load(download(page, "Model file")).truth_table().outputs.tolist() == [0, 1, 1, 1]
    press(page, "More inputs")
    expect(page.locator("tbody tr")).to_have_count(8)
    page.get_by_label("Type an expression").fill("a & (b |")
    expect(page.locator(".problem")).to_contain_text("column")
    page.keyboard.press("Control+z")
    expect(page.get_by_label("Type an expression")).to_have_value("")
    expect(page.locator(".truth:not(.stale) tbody tr")).to_have_count(8)
    page.get_by_label("Type an expression").fill("a & (b | c)")
    see(page, "output fires if 2 × a + b + c ≥ 3")
    page.get_by_label("Run a = 1, b = 0, c = 1").check()
    expect(page.locator(".node.on")).to_have_count(3)
    assert "module" in download(page, "Verilog").read_text()

    press(page, "Nets in time", "Delay", "a at tick 0")
    expect(page.locator("button.spike")).to_have_count(5)
    expect(page.locator("span.spike")).to_have_count(0)
    press(page, "Step")
    expect(page.get_by_role("img", name="out at tick 1", exact=True)).to_be_visible()
    press(page, "Finish")
    follow_link(page)
    expect(page.locator("span.spike")).to_have_count(5)
    assert load(download(page, "Model file")).runs_in_time


def test_a_card_from_a_workbook(page, patients, tmp_path):
    patients = patients.rename(columns={"age": MARKUP}).replace({"smoker": {"yes": MARKUP}})
    patients.to_excel(tmp_path / "patients.xlsx", index=False)
    visit(page, "#card")
    page.get_by_label("Choose a file").set_input_files(tmp_path / "patients.xlsx")
    page.get_by_label("Predict", exact=True).select_option("state")
    see(page, "Scorecard for state = ill")
    see(page, "Held-out results")
    while page.locator(".stepper b").inner_text() != "2":
        press(page, "Fewer columns")
    expect(page.locator(".stale")).to_have_count(0)
    expect(page.locator(".question h3")).to_have_text([MARKUP, "smoker"])
    threshold = load(download(page, "Model file")).threshold
    page.get_by_label("Threshold total").press("ArrowLeft")
    expect(page.locator(".rule")).not_to_contain_text(f"is {threshold:g} or more")
    card = load(download(page, "Model file"))
    assert card.threshold < threshold

    page.get_by_label(f"{MARKUP} of the case").fill("8O")
    see(page, f'The case, row 1, column "{MARKUP}": "8O" is not a number')
    page.get_by_label(f"{MARKUP} of the case").fill("800")
    see(page, f"Far outside the training range: {MARKUP}. Blank: smoker.")
    page.get_by_label(f"{MARKUP} of the case").fill("80")
    page.get_by_label("smoker of the case").select_option(MARKUP)
    case = {MARKUP: 80, "smoker": MARKUP}
    expected = [str(card.weighted_sum(case)), f"{card.predict_proba(case)[1]:.0%}", "ill"]
    expect(page.locator(".score b")).to_have_text(expected)
    assert runpy.run_path(str(download(page, "Python")))["predict"](case) == "ill"
    assert download(page, "Excel workbook").read_bytes().startswith(b"PK")
    assert "<img" not in download(page, "Report").read_text("utf-8")

    drop(page, "broken.xlsx", b"PK\x03\x04")
    see(page, "broken.xlsx is damaged")
    page.get_by_text("How to read broken.xlsx").click()
    page.locator(".refusal").get_by_label("Decimal mark").press_sequentially("x\n")
    expect(page.get_by_role("alert")).to_have_text(re.compile(r'^"x" is not a decimal mark[^$]*$'))
    expect(page.locator(".score b")).to_have_text(expected)

    follow_link(page)
    see(page, "Open patients.xlsx again")
    drop(page, "patients.xlsx", (tmp_path / "patients.xlsx").read_bytes())
    see(page, "Held-out results")
    assert load(download(page, "Model file")) == card


def test_a_long_fit_neither_blocks_the_page_nor_outlives_cancel(page, patients, endless_fits):
    visit(page, "#card")
    drop(page, "patients.csv", patients.to_csv(index=False))
    page.get_by_label("Predict", exact=True).select_option("state")
    see(page, "Scorecard for state = ill")
    fit = endless_fits()
    page.get_by_label("Kind of card").select_option("Checklist")
    assert fit.started.wait(PATIENCE)
    page.get_by_role("link", name="Neuron").click()
    see(page, "so output = 1")
    page.get_by_role("link", name="Card").click()
    assert not fit.ended.is_set()
    press(page, "Cancel")
    assert fit.ended.wait(PATIENCE)
    expect(page.get_by_label("Kind of card")).to_have_value("scorecard")
    see(page, "Scorecard for state = ill")


def test_going_back_keeps_the_file_but_a_pasted_link_takes_over(page, patients):
    visit(page, "#card")
    drop(page, "patients.csv", patients.to_csv(index=False))
    page.get_by_label("Predict", exact=True).select_option("state")
    see(page, "Scorecard for state = ill")
    expect(page).to_have_url(re.compile("state"))
    page.get_by_role("link", name="Neuron").click()
    see(page, "so output = 1")
    page.go_back()
    see(page, "Scorecard for state = ill")
    page.evaluate("(link) => { location.hash = link; }", '#neuron/{"threshold":7}')
    see(page, "below the threshold 7")


@pytest.mark.parametrize(
    ("link", "text"),
    [
        ('#neuron/{"inputs":3}', "so output = 1"),
        ('#logic/{"mode":"time","net":"none"}', "A network of 2 neurons"),
        ("#learn/%7B%22sam", "Before learning"),
    ],
)
def test_a_damaged_link_opens_the_view_anyway(page, link, text):
    visit(page, link)
    see(page, "This link is damaged")
    see(page, text)


def test_two_classes_in_one_place_are_not_blamed_on_the_line(page):
    visit(page, "#learn")
    drop(page, "clash.csv", "a,b,y\n1,2,0\n1,2,1\n3,1,1\n")
    see(page, "Points of both classes lie at ◆, (1, 2), so no model")


def rich(patients):
    """The invented patients, with a grade, a cost and a follow-up that go with their illness."""
    random = np.random.default_rng(1)
    frailty = (patients.age - 60) / 12 + 1.5 * (patients.smoker == "yes")
    lasts = random.exponential(400 * np.exp(-frailty / 2))
    noisy = frailty + random.logistic(size=len(patients)) / 2
    return patients[["age", "smoker"]], {
        "grades": {"stage": np.array(["early", "mid", "advanced"])[np.digitize(noisy, [0, 1.5])]},
        "number": {"cost": (5000 + 900 * noisy).round()},
        "time": {"died": (lasts < 700).astype(int), "days": np.ceil(lasts.clip(max=700))},
    }


def open_card(page, table, **settings):
    visit(page, f"#card/{json.dumps(settings)}")
    drop(page, "table.csv", table if isinstance(table, str) else table.to_csv(index=False))


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def model_of(page):
    return load(download(page, "Model file"))


def cuts_of(card, name):
    return [cut for item in card.card.items if item.name == name for cut, _ in item.cuts]


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("grades", {"target": "stage", "order": {"stage": ["early", "mid", "advanced"]}}),
        ("number", {"target": "cost", "regress": True}),
        ("time", {"target": "died", "time": "days", "horizons": [90, 365]}),
    ],
)
def test_each_outcome_is_fitted_scored_and_edited(page, patients, outcome, options):
    inputs, outcomes = rich(patients)
    table = inputs.assign(**outcomes[outcome])
    open_card(page, table)
    page.get_by_label("Predict", exact=True).select_option(options["target"])
    if outcome == "grades":
        see(page, "say so under “Outcome”")
        page.get_by_label("Outcome").select_option("Ordered grades")
        press(page, "Put early highest", "Put mid highest", "Put advanced highest")
    elif outcome == "time":
        page.get_by_label("Outcome").select_option("Time to an event")
        page.get_by_label("Follow-up time").select_option("days")
        enter(page, "Horizons", "90; 365")
        press(page, "Curves")
        expect(page.locator(".curves polyline")).to_have_count(4)
    expected = fit_table(table, model="scorecard", **options)
    card = model_of(page)
    assert card == expected.network
    figures = [one.value.replace("-", "−") for one in expected.held_out.measures() if one.brief]
    expect(page.locator(".measures b")).to_have_text(figures)

    case = {"age": 71, "smoker": "yes"}
    page.get_by_label("age of the case").fill("71")
    page.get_by_label("smoker of the case").select_option("yes")
    total = card.weighted_sum(case)
    shown = [texts[0] for _, *texts in table_rows(card.card, np.array([total]))]
    labels = [card.predict(case)] if card.readout.labels else []
    expect(page.locator(".score b")).to_have_text([*shown, *labels])

    press(page, "Edit the card", "Merge line 1 of age with the next")
    edited = model_of(page)
    assert cuts_of(edited, "age") == cuts_of(card, "age")[1:]
    assert edited == refit(edited, table)[0]
    enter(page, "Points of line 1 of age", "-3")
    typed = model_of(page)
    assert (typed.weights != edited.weights).sum() == 1
    assert typed.table == recalibrate(typed, table)[0].table
    see(page, "Results after editing: not held out")


def test_editing_a_card_by_mouse_and_keyboard(page, patients):
    table = patients.assign(ward=patients.ward.where(patients.age < 80, "west"))
    open_card(page, table.drop(columns="weight"), target="state")
    learned = model_of(page)
    cuts = cuts_of(learned, "age")
    press(page, "Edit the card")
    page.get_by_label("Cut 1 of age", exact=True).press("ArrowLeft")
    assert cuts_of(model_of(page), "age") == [cuts[0] - 1, *cuts[1:]]
    slider = page.get_by_label("Cut 1 of age", exact=True)
    slider.scroll_into_view_if_needed()
    drag(page, slider, 400, 0)  # It stops short of the next cut.
    assert cuts_of(model_of(page), "age") == [cuts[1] - 1, *cuts[1:]]
    enter(page, "Cut 1 of age, exactly", "95")
    see(page, f"Give a number under {cuts[1]:g}.")
    enter(page, "Cut 1 of age, exactly", "40")
    press(page, "Split line 1 of age", "Move blank of age", "Move to a new line")
    edited = model_of(page)
    first, second, *_ = cuts_of(edited, "age")
    assert 30 < first < second == 40
    assert edited.card.items[0].lines[-1].condition == "blank"
    assert edited == refit(edited, table)[0]
    auc = evaluate(edited, table).results.auc.value
    expect(page.locator(".measures b").first).to_have_text(f"{auc:.3f}")
    assert "no longer held out" in download(page, "Report").read_text("utf-8")

    enter(page, "Points of line 1 of age", "20")
    enter(page, "Predict ill from a total of", "11")
    typed, young = model_of(page), {"age": 31, "smoker": "no", "ward": "north"}
    assert (typed.weights[0], typed.threshold) == (20, 11)
    assert (typed.predict(young), edited.predict(young)) == ("ill", "well")
    assert runpy.run_path(str(download(page, "Python")))["predict"](young) == "ill"

    press(page, "Fewer columns")  # It has room to spare, so the learned card stays the same.
    assert model_of(page) == typed
    page.get_by_label("Positive class").select_option("well")
    see(page, "Your edits were made to another card")
    press(page, "Undo")
    follow_link(page)
    drop(page, "table.csv", table.drop(columns="weight").to_csv(index=False))
    see(page, "Results after editing")
    assert model_of(page) == typed
    press(page, "Edit the card", "Refit the points")
    assert model_of(page) == edited
    press(page, "Discard edits")
    assert model_of(page) == learned
    press(page, "Undo")
    assert model_of(page) == edited


def test_regrouping_categories_and_editing_a_checklist(page, patients):
    table = patients.assign(ward=patients.ward.where(patients.age < 70, "west"))
    table = table[["ward", "smoker", "state"]]

    def groups():
        features = model_of(page).inputs.features
        return sorted(one.categories for one in features if one.column == "ward")

    open_card(page, table, target="state")
    press(page, "Edit the card")
    while page.get_by_label("Merge line 1 of ward with the next").count():
        press(page, "Merge line 1 of ward with the next")
    assert groups() == [("east", "north", "south", "west")]
    press(page, "Move west of ward", "Move to a new line", "Move east of ward")
    page.get_by_label("Move to line 2 of ward").click()
    assert groups() == [("east", "west"), ("north", "south")]
    press(page, "Remove smoker")
    assert list(model_of(page).inputs.specs) == ["ward"]

    page.get_by_label("Kind of card").select_option("Checklist")
    page.get_by_label("item 1 of ward").get_by_label("north").check()
    enter(page, "Predict ill from a total of", "2")
    assert (groups(), model_of(page).threshold) == ([("north", "west")], 2)


def test_columns_meanings_are_shown_and_changed(page, patients):
    table = patients.assign(
        patient=np.arange(400) // 2 + 1000,
        age=patients.age.where(patients.index % 10 > 0, -7),
        weight=patients.weight.where(patients.index % 7 > 0, 0),
        times=patients.index % 3 + 1,
    )
    open_card(page, table, target="state")
    press(page, "Columns")
    see(page, "Its rows stay in one fold")
    see(page, "left out: patient")
    enter(page, "Special codes of age", "-7")
    see(page, "special codes -7")
    enter(page, "Missing values of weight", "0")
    page.get_by_label("Meaning of ward").select_option("Ordered categories")
    see(page, "as in “Order: low; mid; high” beside ward")
    enter(page, "Order of ward", "south; east; north")
    see(page, 'Ordered categories: "south", "east", "north"')
    page.get_by_label("Meaning of times").select_option("Row weight")
    press(page, "Testing and scale")
    page.get_by_label("Subgroups").get_by_label("smoker").check()
    expected = fit_table(
        table,
        "state",
        special={"age": [-7]},
        missing={"weight": [0]},
        order={"ward": ["south", "east", "north"]},
        row_weight="times",
        by="smoker",
    )
    assert model_of(page) == expected.network
    see(page, expected.subgroup_sections()[0].rows[0][3].replace("-", "–"))
    press(page, "Data")
    see(page, "Blanks in")
    expect(page.locator(".evidence td").first).to_have_text("weight")
    press(page, "All figures")
    expect(page.locator("tr", has_text="calibration intercept")).to_contain_text(re.compile("−0"))


def test_a_case_is_read_as_a_row_of_the_file_is(page):
    random = np.random.default_rng(2)
    debt, used = random.uniform(1000, 30000, 500), random.uniform(0, 1, 500)
    late, cough, fever = random.random((3, 500)) < 0.4
    bad = debt / 5000 + 5 * used + 2 * (late + 1.0 * cough + fever) + random.logistic(size=500) > 8
    pairs = zip(cough, fever, random.random(500) < 0.5, strict=True)
    table = {
        "debt": [f"{one:.2f}".replace(".", ",") for one in debt],
        "used": [f"{one:.0%}" for one in used],
        "late": np.where(late, "x", ""),
        "signs": [", ".join(np.compress(pair, ["Cough", "Fever", "Rash"])) for pair in pairs],
        "bad": np.where(bad, "yes", "no"),
    }
    open_card(page, pd.DataFrame(table).to_csv(index=False, sep=";"), target="bad")
    card = model_of(page)
    page.get_by_label("debt of the case").fill("12.500")
    see(page, "read as 12500")
    page.get_by_label("used of the case").fill("85")
    expect(page.locator(".score .problem")).to_contain_text("85%")
    page.get_by_label("used of the case").fill("85%")
    for name in ("late", "signs: Cough", "signs: Fever"):
        page.get_by_label(f"{name} of the case").check()
    case = {"debt": 12500, "used": 0.85, "late": "x", "signs": "Cough, Fever"}
    expect(page.locator(".score b").first).to_have_text(str(card.weighted_sum(case)))
    page.get_by_label("debt of the case").fill("<100")
    see(page, "Far outside the training range: debt.")
    expect(page.locator(".score b").first).to_have_text(str(card.weighted_sum(case | {"debt": 99})))


def test_a_lenders_scale_flags_the_low_totals(page, patients):
    open_card(page, patients, target="state", pdo=20)
    card = model_of(page)
    page.get_by_label("Threshold total").press("ArrowRight")
    moved = model_of(page)
    assert moved.threshold > card.threshold
    flagged = int((moved.card.totals < moved.threshold).sum())
    expect(page.locator(".risks rect.marker").first).to_have_class("marker firing")
    expect(page.locator(".risks rect.firing")).to_have_count(flagged)
    press(page, "Edit the card", "Merge line 1 of age with the next")
    assert model_of(page).card.direction == -1


def test_verilog_takes_its_scale_from_the_rows(page, patients):
    visit(page, "#learn")
    drop(page, "patients.csv", patients[["age", "weight", "state"]][:60].to_csv(index=False))
    press(page, "Hidden layer")
    assert "endmodule" in download(page, "Verilog").read_text("utf-8")
    table = patients.assign(age=patients.age + 0.25)
    open_card(page, table, target="state")
    expected = model_of(page).export("verilog", rows=table)
    assert download(page, "Verilog").read_text("utf-8") == expected
