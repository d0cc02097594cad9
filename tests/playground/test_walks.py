"""Seeded walks over each view's controls, with late, lost and reordered replies.

After each stretch, Download must give the model that the screen shows, or say why it cannot.
"""

import base64
import io
import re
from itertools import cycle, product

import numpy as np
import pandas as pd
import pytest

from neuronkit import recalibrate, refit
from neuronkit.core.features import OneOf
from neuronkit.core.model_file import loads
from neuronkit.logic.nets_in_time import EXAMPLES
from neuronkit.playground.logic import LESSONS
from neuronkit.workflow.fitting import fit_table

SEEDS = [2024]
ACTIONS_PER_STRETCH = 5


def number(text):
    return float(text.replace("−", "-"))


def walk(user, seed, stretches, check, files=(), avoided=()):
    encoded = [(name, base64.b64encode(text.encode()).decode()) for name, text in files]
    user.run("startWalk", seed, encoded, ["Play", *avoided])
    checked = set()
    for stretch in range(stretches):
        text = user.run("walk", ACTIONS_PER_STRETCH, stretch % 3 > 0)
        screen = user.run("screen")
        if text:
            assert not screen["dimmed"]
            check(loads(text), screen)
            checked.add(text)
        else:
            assert user.texts(".notice.error")
    assert len(checked) >= 3


@pytest.mark.parametrize("seed", SEEDS)
def test_neuron(user, seed):
    def check(model, screen):
        values = screen["values"]
        names = [values[name] for name in sorted(values) if name.startswith("Name of")]
        assert list(model.inputs.names) == names
        assert model.weights.tolist() == [
            float(values[f"Weight of {name}, exactly"]) for name in names
        ]
        assert model.threshold == float(values["Threshold, exactly"])
        held = list(map(int, user.texts(".inputs b")))
        assert user.texts(".working p")[1].endswith(f"output = {model.predict(held)}")
        assert number(user.texts(".sum")[0]) == pytest.approx(model.weights @ held)

    user.visit("#neuron")
    walk(user, seed, 10, check)


@pytest.mark.parametrize("seed", SEEDS)
def test_logic(user, seed):
    def check(model, screen):
        if "Nets in time" in screen["pressed"]:
            (name,) = (name for name, one in LESSONS.items() if one["title"] in screen["pressed"])
            assert model == EXAMPLES[name]()
            beats = np.array(["spike" in look for look in user.run("attributes", ".beat", "class")])
            beats = beats.reshape(len(model.signal_names), -1).T
            now = int(user.texts(".status h2")[0].split()[1])
            signals = model.simulate(beats[:, : len(model.inputs)].astype(int)).signals
            assert (signals[: now + 1] == beats[: now + 1]).all()
        else:
            assert user.texts(".truth th") == [*model.inputs.names, *model.output_names]
            given = np.ravel(model.activate(list(product((0, 1), repeat=len(model.inputs)))))
            shown = user.texts(".bit")
            assert all(cell in ("–", f"{bit:g}") for cell, bit in zip(shown, given, strict=True))
            assert len(user.texts(".node circle")) == model.n_neurons

    user.visit("#logic")
    walk(user, seed, 10, check, avoided=["Parity"])


def points_on_screen(user):
    """Read off the plane by its ticks, as (x, y, class)."""

    def read(selector, name):
        return np.array(user.run("attributes", selector, name), float)

    def along(axis, ticks):
        scale = np.polyfit(read(ticks, axis), list(map(number, user.texts(ticks))), 1)
        squares = read(".points rect", axis) + read(".points rect", "width") / 2
        return np.polyval(scale, [*squares, *read(".points circle", f"c{axis}")]).round(6)

    places = np.column_stack([along("x", ".plane .tick:not(.end)"), along("y", ".plane .tick.end")])
    return places, np.arange(len(places)) >= len(user.texts(".points rect"))


@pytest.mark.parametrize("seed", SEEDS)
def test_learn(user, patients, seed):
    def check(model, screen):
        values, (places, fires) = screen["values"], points_on_screen(user)
        wrong = ((model.predict(places) == model.readout.positive) != fires).sum()
        assert re.match(rf"{wrong} of {len(places)} points wrong", user.texts(".status .hint")[0])
        assert user.texts(".axis") == list(model.inputs.names)
        assert len(user.texts(".unit-line")) == model.n_neurons - 1
        if "Target" in values:
            menus = [values[name] for name in ("Across", "Up", "Target", "Fire for")]
            assert menus == [*model.inputs.names, model.readout.target, model.readout.positive]
        if "Hidden layer" in screen["pressed"]:
            assert len(model.layers[0].units) == int(values["Hidden units"])
            assert model.layers[0].activation == values["Activation"]
        elif bold := user.texts(".steps > :last-child b"):
            units = [np.column_stack([one.weights, -one.thresholds]) for one in model.layers]
            assert list(map(number, bold)) == pytest.approx(np.vstack(units).ravel(), 1e-4, 1e-9)

    files = [
        ("patients.csv", patients[:20].to_csv(index=False)),
        ("wards.csv", patients[20:35].drop(columns=["state", "smoker"]).to_csv(index=False)),
        ("empty.csv", ""),
    ]
    user.visit("#learn")
    walk(user, seed, 10, check, files, avoided=["Irises", "Ring", "Moons"])


def decision_on_screen(values):
    rule = values["Threshold"]
    if rule == "default":
        return {}
    (level,) = (float(text) / 100 for name, text in values.items() if name.startswith("%"))
    costs = {"false_positive_cost": level, "false_negative_cost": 1 - level}
    return costs if rule == "risk" else {f"min_{rule}": level}


def options_on_screen(user):
    """The options of `fit_table`, read off the Card view's controls."""
    values = {}
    for drawer in ("Columns", "Testing and scale"):
        user.run("openDrawer", drawer)
        values |= user.run("screen")["values"]

    def lists(title):
        own = {name.removeprefix(title): text for name, text in values.items() if title in name}
        return {name: text.split("; ") if text else None for name, text in own.items()}

    def having(role):
        return [name for name, own in lists("Meaning of ").items() if own == [role]]

    def chosen(name):
        return None if values.get(name, "null") == "null" else values[name]

    model = values.get("Kind of card", "scorecard")
    options = {
        "target": values["Predict"],
        "model": model,
        "positive": chosen("Positive class") or chosen("Event"),
        "regress": values["Outcome"] == "number",
        "time": chosen("Follow-up time"),
        "horizons": [*map(float, lists("Horizons").get("") or ())] or None,
        "order": lists("Order of "),
        "weighting": chosen("Weights are"),
        "split_by": chosen("Hold out by"),
        "max_columns" if model == "scorecard" else "max_items": int(user.texts(".stepper b")[0]),
    }
    for option, title in {"missing": "Missing values of ", "special": "Special codes of "}.items():
        options[option] = {name: own for name, own in lists(title).items() if own}
    options |= {role: having(role) for role in ("ignore", "categorical")}
    options |= {role: next(iter(having(role)), None) for role in ("group", "row_weight")}
    if pdo := chosen("Points to double the odds"):
        options["pdo"] = float(pdo)
    options["validate"] = bool(options["split_by"])
    return options | (decision_on_screen(values) if "Threshold" in values else {})


SAMPLES = ["569 biopsies", "6 invented theatres"]


@pytest.mark.parametrize("seed", SEEDS)
def test_card(user, patients, seed):
    files = {
        "patients.csv": patients[:120].to_csv(index=False),
        "later.csv": patients[120:220].drop(columns="weight").to_csv(index=False),
        "empty.csv": "",
    }
    drawers = cycle(["Testing and scale", "Columns"])

    def check(model, screen):
        table = pd.read_csv(io.StringIO(files[user.texts(".drop-zone h2")[0]]))
        points = [line.points for line in model.card.lines]
        assert list(map(number, user.texts(".question li b"))) == points
        assert model == fit_table(table, **options_on_screen(user)).network
        user.run("openDrawer", next(drawers))

    user.visit('#card/{"target":"state","size":2}')
    user.drop("patients.csv", files["patients.csv"])
    user.click("Columns")
    user.run("settle")
    reading = [f"How to read {name}" for name in files]
    walk(user, seed, 10, check, files.items(), [*SAMPLES, *reading, "Edit the card"])


@pytest.mark.parametrize("seed", SEEDS)
def test_card_editing(user, patients, seed):
    table = patients[:200].assign(age=patients.age.where(patients.index % 9 > 0))
    table["ward"] = table.ward.where((table.state == "well") | (table.index % 2 > 0), "west")
    kinds = set()

    def check(model, screen):
        values, lines = screen["values"], zip(model.inputs.features, model.card.lines, strict=True)
        for (feature, line), shown in zip(lines, user.run("editedLines"), strict=True):
            column, texts, points = shown
            assert (column, points) == (line.column, line.points)
            assert ("blank" in texts) == getattr(feature, "blank", True)
            if isinstance(feature, OneOf):
                assert ("anything else" in texts) == feature.unseen
                assert {*texts} - {"blank", "anything else"} == {*feature.categories}
        for item in model.card.items:
            cuts = [
                values[f"Cut {at} of {item.name}, exactly"] for at, _ in enumerate(item.cuts, 1)
            ]
            assert list(map(float, cuts)) == [cut for cut, _ in item.cuts]
        assert model.threshold == float(values["Predict ill from a total of"])

        (status,) = user.texts(".score .hint")
        kinds.add(status)
        if status == "Held-out results":
            options = decision_on_screen(values)
            assert model == fit_table(table, "state", validate=False, **options).network
        elif "The points are yours" in status:
            assert model.risks == recalibrate(model, table)[0].risks
        else:
            assert model == refit(model, table, **decision_on_screen(values))[0]

    user.visit('#card/{"target":"state"}')
    user.drop("patients.csv", table.to_csv(index=False))
    user.click("Edit the card")
    fixed = [
        "Predict",
        "Outcome",
        "Positive class",
        "Kind of card",
        "Fewer columns",
        "More columns",
    ]
    fixed += ["Columns", "Testing and scale", "How to read patients.csv", "Done"]
    walk(user, seed, 12, check, avoided=[*SAMPLES, *fixed])
    assert len(kinds) > 1
