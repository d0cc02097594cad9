"""What is on screen is what you get, whatever becomes of a request. In both browsers."""

import io
import json

import pytest

from neuronkit.core.model_file import dumps

PETS = "kg,cm,note,kind\n3,20,a,cat\n4,25,b,cat\n20,60,c,dog\n30,70,d,dog\n1,5,e,rat\n0.5,6,f,rat\n"
NOT_TABLES = {
    "letter.txt": "Dear all,\nThe data is late, as ever.\nWe hope, though, to have it soon.\n",
    "page.html": "<!doctype html>\n<html>\n<body>\n<p>Not found, sorry</p>\n</body>\n</html>\n",
    "rows.json": json.dumps([{"age": 50, "ill": True}, {"age": 40, "ill": False}], indent=1),
}


@pytest.fixture
def carded(user, patients):
    """A user who has a card on show."""
    user.visit("#card")
    user.drop("patients.csv", patients.to_csv(index=False))
    user.choose("Predict", "state")
    user.see("Scorecard for state = ill")
    return user


def outputs(network):
    return network.truth_table().outputs.tolist()


def cells(user):
    return list(map(int, user.texts(".bit")))


def test_card_a_file_that_cannot_be_used_changes_nothing(carded, patients):
    carded.click("How to read patients.csv")
    carded.fill("Missing values", "east\n")
    before = carded.download()
    workbook = io.BytesIO()
    patients.to_excel(workbook, index=False)
    for name, content in {"cut.xlsx": workbook.getvalue()[:3000], **NOT_TABLES}.items():
        carded.drop(name, content)
        carded.see(f"{name} was not opened")
        assert carded.texts(".refusal .problem")[0]
        assert carded.texts(".drop-zone h2") == ["patients.csv"]
        assert (carded.value("Missing values"), carded.value("Predict")) == ("east", "state")
        assert carded.download() == before


def test_card_a_refused_file_opens_once_it_is_read_rightly(user, patients):
    user.visit("#card")
    user.drop("odd.csv", patients.to_csv(index=False, sep="~"))
    user.click("How to read odd.csv")
    user.fill("Delimiter", "~\n")
    user.see("400 rows, 5 columns")
    assert (user.value("Delimiter"), user.texts(".refusal")) == ("~", [])


def test_card_reading_settings_belong_to_their_file_after_a_reload(carded, patients):
    carded.click("How to read patients.csv")
    carded.fill("Missing values", "east\n")
    carded.fill("Skip rows", "2; 3\n")
    carded.see("398 rows")
    link = carded.run("link")
    for name, rows, missing in [("other.csv", 400, ""), ("patients.csv", 398, "east")]:
        carded.visit(link)
        carded.drop(name, patients.to_csv(index=False))
        carded.see(f"{rows} rows, 5 columns")
        assert carded.value("Missing values") == missing
    carded.see("Skip rows")


def test_card_the_positive_class_outlasts_an_updated_file(carded, patients):
    carded.choose("Positive class", "well")
    carded.drop("patients 2.csv", patients[:300].to_csv(index=False))
    carded.see("300 rows")
    assert (carded.download().readout.positive, carded.value("Positive class")) == ("well", "well")
    carded.drop("coded.csv", patients.replace({"ill": "yes", "well": "no"}).to_csv(index=False))
    assert (carded.download().readout.positive, carded.value("Positive class")) == ("yes", "yes")


def test_card_typing_goes_on_while_a_fit_ends(carded):
    carded.run("hold", "card")
    carded.choose("Positive class", "well")
    carded.fill("age of the case", "4")
    carded.run("release")
    carded.see("Scorecard for state = well")
    carded.window.type("5")
    assert carded.value("age of the case") == "45"
    total = carded.download().weighted_sum(
        dict.fromkeys(["smoker", "ward", "weight"]) | {"age": 45}
    )
    assert carded.texts(".score b")[0] == f"{total:g}".replace("-", "−")

    carded.click("Columns")
    carded.run("hold", "card")
    carded.choose("Meaning of age", "Leave out")
    carded.fill("age of the case", "6")
    carded.run("release")
    carded.see("No longer on the card")
    carded.window.type("0")
    assert carded.value("age of the case") == "60"


def test_card_a_lost_reply_dims_the_card_and_holds_back_download(carded):
    carded.run("hold", "card")
    carded.choose("Positive class", "well")
    carded.run("release", True)
    carded.run("opacity", ".columns")
    assert carded.download() is None
    carded.click("Try again")
    assert carded.download().readout.positive == "well"


def test_card_messages_name_controls(carded):
    carded.choose("Predict", "ward")
    carded.see("list stray values in “Missing values”")
    carded.click("Go back")
    assert carded.value("Predict") == "state"


def test_learn_a_menu_goes_back_from_an_unusable_column(user, patients):
    user.visit("#learn")
    user.drop("patients.csv", patients.assign(site="one").to_csv(index=False))
    user.see("of 400 points wrong")
    before, menus = user.download(), [user.value(name) for name in ("Across", "Up", "Target")]
    for menu, column in [("Across", "ward"), ("Target", "site"), ("Target", "age")]:
        user.choose(menu, column)
        user.run("settle")
        assert column in user.texts(".notice")[0]
        assert [user.value(name) for name in ("Across", "Up", "Target")] == menus
        assert user.download() == before


def test_learn_a_file_with_other_classes_loads(user):
    user.visit("#learn")
    user.drop("pets.csv", PETS)
    user.choose("Fire for", "cat")
    link = user.run("link")
    for _ in ("at once", "after a reload"):
        user.drop("farm.csv", PETS.replace("cat", "hen"))
        assert user.download().readout.positive == user.value("Fire for") == "rat"
        user.visit(link)


def test_learn_an_old_result_never_lies_over_new_points(user):
    user.visit('#learn/{"sample":"and","position":1e9}')
    user.see("0 of 4 points wrong")
    user.run("hold", "perceptron")
    user.drop("pets.csv", PETS)
    user.see("Fire for")
    assert len(user.texts(".points .marker")) == 6
    assert user.texts(".boundary, .region, circle.wrong, .steps") == []
    assert user.texts(".status") == ["Learning…"]


def test_learn_a_click_adds_no_row_to_a_file(user):
    user.visit("#learn")
    user.drop("pets.csv", PETS)
    before = user.download()
    user.click_plane(0.2, 0.2)
    assert user.download() == before
    user.see("of 6 points wrong")


def test_learn_placed_points_can_be_had_back(user):
    user.visit("#learn")
    user.drop("pets.csv", PETS)
    user.see("of 6 points wrong")
    user.reload()
    user.click_plane(0.2, 0.2)
    user.click("Add 0")
    user.click_plane(0.7, 0.7)
    user.reload()
    user.see("of 2 points wrong")
    for away, back in [("XOR", "My points"), ("XOR", "Undo"), ("Blank", "Undo")]:
        user.click(away)
        user.run("settle")
        assert len(user.texts(".points .marker")) != 2
        user.click(back)
        user.see("of 2 points wrong")


def test_learn_one_class_against_the_rest_can_be_evaluated(user, neuronkit, tmp_path):
    user.visit("#learn")
    user.drop("pets.csv", PETS)
    user.choose("Fire for", "dog")
    (tmp_path / "pets.csv").write_text(PETS)
    for learner in ("Perceptron", "Delta rule", "Backpropagation", "Hidden layer"):
        user.click(learner)
        (tmp_path / "dog.json").write_text(dumps(user.download()))
        assert "on 6 rows" in neuronkit("evaluate", "dog.json", "pets.csv").out


def test_learn_ticks_and_class_names_stay_apart(user):
    rows = [f"{2024000100 + at},{1 + at / 1e7},Iris-long-name-{'ab'[at % 2]}" for at in range(9)]
    user.visit("#learn")
    user.drop("close.csv", "\n".join(["stamp,ratio,kind", *rows]))
    user.see("of 9 points wrong")
    for axis in (".plane .tick.end", ".plane .tick:not(.end)"):
        ticks = user.texts(axis)
        assert len(set(ticks)) == len(ticks) > 2
    assert user.texts(".axis") == ["stamp − 2024000100", "ratio − 1"]
    assert sorted(user.texts(".classes .key")) == ["Iris-long-name-a", "Iris-long-name-b"]


def test_learn_steps_are_announced_and_rounding_shows(user):
    delta = {"start": [[0, 0, 0]], "activation": "identity", "rate": 0.1, "epochs": 5, "speed": 1}
    user.visit("#learn/" + json.dumps({"sample": "and", "learner": "delta", "delta": delta}))
    user.click("Step")
    user.see("bias = 0 − 0.1 × 1 × 1 = −0.1")
    assert "Epoch 1, point 1" in user.texts("[role=status][aria-live=polite]")[0]
    assert user.run("focused") == "Step"
    user.click("Backpropagation")
    user.run("settle")
    user.click("Step")
    user.see("h₁ = sigmoid(−0.7) ≈ 0.33181")
    user.click("XOR")
    user.run("settle")
    user.click("Finish")
    assert user.download().predict([[0, 0], [0, 1], [1, 0], [1, 1]]).tolist() == [0, 1, 1, 0]


def test_logic_outputs_clicked_during_a_search_are_the_ones_downloaded(user):
    user.visit("#logic")
    user.run("hold", "logic")
    user.click("Majority", "output for a = 0, b = 0, c = 0: 0", "output for a = 1, b = 1, c = 1: 1")
    assert cells(user) == [1, 0, 0, 1, 0, 1, 1, 0]
    user.click("Download", "Model file")
    user.see("The download will follow")
    user.run("release")
    assert outputs(user.downloaded()) == cells(user) == [1, 0, 0, 1, 0, 1, 1, 0]


def test_logic_two_quick_presses_add_two_inputs(user):
    user.visit("#logic")
    user.run("hold", "logic")
    user.click("More inputs", "More inputs")
    user.run("release")
    assert outputs(user.download()) == cells(user) == [0] * 4 + [1] * 8 + [0] * 4


def test_logic_cancel_and_undo_bring_back_the_earlier_state(user):
    user.visit("#logic")
    user.run("hold", "logic")
    user.click("Parity")
    user.see("Held")
    user.click("Cancel")
    user.run("release")
    assert user.value("Type an expression") == "a xor b"
    assert outputs(user.download()) == cells(user) == [0, 1, 1, 0]

    user.click("output for a = 0, b = 0: 0")
    user.fill("Type an expression", "q")
    assert outputs(user.download()) == [0, 1]
    user.click("Undo")
    assert outputs(user.download()) == cells(user) == [1, 1, 1, 0]


def test_logic_a_link_keeps_the_proof_and_dont_cares(user):
    user.visit("#logic")
    user.click("Why one neuron cannot compute output", "Allow “don’t care” (–)")
    # The table's mark shows that the page has heard. The proof's own ◆ shows a moment sooner.
    user.see("\t◆")
    user.reload()
    user.see("it would have to do both")
    assert user.value("Allow “don’t care” (–)")


def test_time_a_tired_neuron_shows_its_present_threshold(user):
    user.visit('#logic/{"mode":"time","net":"fatigue"}')
    for threshold in (1, 3, 2, 1):
        user.click("Step")
        user.see(f"≥ {threshold}")
        assert user.texts(".node.output text")[0] == f"≥ {threshold}"


def test_neuron_a_point_shows_its_whole_sum(user):
    user.visit("#neuron")
    user.click("AND")
    for name, text in [("Weight of x1", "5.02"), ("Weight of x2", "5.02"), ("Threshold", "10.02")]:
        user.fill(f"{name}, exactly", text)
    user.see("10.04 is at least the threshold 10.02")
    assert user.texts(".point text") == ["0", "5.02", "5.02", "10.04"]


def test_neuron_back_from_a_link_finds_the_earlier_neuron(user):
    user.visit("#neuron")
    user.fill("Threshold, exactly", "5")
    user.run("open", '#neuron/{"threshold":7}')
    user.see("below the threshold 7")
    user.run("back")
    user.see("below the threshold 5")
    assert user.download().threshold == 5


def test_neuron_an_unusable_value_is_marked_and_holds_back_download(user):
    user.visit("#neuron")
    user.fill("Threshold, exactly", "99999999")
    user.see("Give a number from −1,000,000 to 1,000,000")
    user.run("opacity", ".working")
    assert user.download() is None
    user.see("“Threshold, exactly” needs correcting")

    user.fill("Threshold, exactly", "99")
    user.see("The line is off the plane")
    user.click("Bring it back")
    user.see("Drag the line")
    assert user.download().threshold == 2 * 1 + 1.5 * 2
