import gzip
import io
import sys
from dataclasses import replace

import numpy as np
import pytest

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.model_file import dumps
from neuronkit.learn import shards
from neuronkit.tables.reading import ReadOptions, text_bytes
from neuronkit.tables.scratch import Dealer, RowFile
from neuronkit.workflow.fitting import fit_table
from neuronkit.workflow.streaming import choosing, first_pass

pytestmark = pytest.mark.usefixtures("small_parts")


def streamed(source, target="kind", **options):
    return fit_table(source, target, stream=True, **options)


def both(source, target="kind", **options):
    options = {"model": "perceptron", "epochs": 1, "validate": False} | options
    return [fit_table(source, target, stream=stream, **options) for stream in (True, False)]


@pytest.mark.parametrize("model", ["perceptron", "mlp"])
def test_a_file_sorted_by_class_is_learned_as_well_as_in_memory(model, animals, saved, accuracy):
    path = saved(animals(20_000))
    result = streamed(path, model=model)
    whole = fit_table(path, "kind", model=model, validate=False)
    assert accuracy(result) == pytest.approx(accuracy(whole), abs=0.005)
    assert result.held_out.accuracy.low < accuracy(result) < result.held_out.accuracy.high
    assert result.facts.rows + result.held_out.rows == 20_000
    assert 1800 < result.held_out.rows < 2200
    assert "did not learn from" in str(result)


def test_inputs_facts_and_notes_are_those_of_the_whole_table(animals, saved):
    table = animals().assign(id=range(6000), site="A", count=1.0, spare=1, code=[7, 8, 8] * 2000)
    table["only_unanswered"] = np.where(table.index % 50 == 0, table.weight, 1)
    table.loc[::50, ["kind", "coat"]] = ["NA", "green"]
    table.loc[1::50, "kind"] = None
    table.loc[2::50, ["count", "weight"]] = [0, 1e9]
    table.loc[3::50, "count"] = 30
    table.loc[4::50, "girth"] = 999
    ours, theirs = both(
        saved(table),
        ignore=["spare"],
        categorical=["code"],
        row_weight="count",
        reading=ReadOptions(missing=("999",)),
    )
    assert ours.facts == theirs.facts
    assert set(ours.facts.left_out) == {"id", "site", "only_unanswered", "spare"}
    assert ours.notes == theirs.notes
    assert ours.network.inputs.columns == theirs.network.inputs.columns
    assert ours.network.inputs.features == theirs.network.inputs.features
    assert ours.network.readout.shares == pytest.approx(theirs.network.readout.shares)
    assert ours.fit.state.scaling.factors == pytest.approx(theirs.fit.state.scaling.factors)


def test_a_class_that_looks_like_a_blank_in_its_own_batches_is_kept(animals, saved):
    table = animals().assign(kind=["-"] * 4000 + ["+"] * 2000)
    ours, theirs = both(saved(table))
    assert ours.facts.class_rows == theirs.facts.class_rows == (4000, 2000)
    assert streamed(saved(table), positive="-", epochs=1).network.readout.positive == "-"


def test_a_number_is_predicted(animals, saved):
    table = animals().eval("size = 3 * weight + 5000 * girth")
    table.loc[::100, "size"] = np.nan
    result = streamed(saved(table), "size", regress=True, epochs=5)
    assert result.held_out.r_squared > 0.99
    assert 'Left out 60 rows with no "size".' in result.notes


def test_a_class_weight_counts(animals, saved):
    table = animals()
    result = streamed(saved(table), class_weight={"fox": 0}, epochs=3)
    assert np.mean(result.network.predict(table) == "fox") < 0.05


def test_a_separable_table_converges(animals, saved):
    table = animals().query("abs(weight - 2050) > 30").eval("kind = weight > 2050")
    result = streamed(saved(table[["weight", "girth", "kind"]]), model="perceptron")
    assert result.fit.converged
    assert result.training.accuracy.value == 1
    assert '"weight" all but gives the answer away' in result.warnings[0]


@pytest.mark.parametrize("counted", [10_000, 50])
@pytest.mark.parametrize(("column", "options"), [("who", {"group": "WHO"}), ("animal_id", {})])
def test_a_group_is_never_on_both_sides(column, options, counted, animals, saved, monkeypatch):
    """Each group has a class of its own by chance, and a badge by which to remember it."""
    monkeypatch.setattr(first_pass, "MOST_COUNTED", counted)
    members = np.tile(np.arange(200), 30)
    spellings = [f"A{at}" if row < 3000 else f" a{at}" for row, at in enumerate(members)]
    kinds = np.random.default_rng(0).choice(["fox", "hare"], 200)
    table = animals()[[]].assign(badge=[f"tag {at}x" for at in members], kind=kinds[members])
    monkeypatch.setattr(shards, "SHARD_CELLS", 100_000)
    result = streamed(
        saved(table.assign(**{column: spellings})), epochs=5, categorical="badge", **options
    )
    assert result.facts.group == column
    assert result.held_out.rows % 30 == 0
    assert result.training.accuracy.value > 0.95
    assert result.held_out.accuracy.value < 0.8
    assert result.held_out.accuracy.high - result.held_out.accuracy.low > 0.25


def test_copies_of_a_row_stay_on_one_side_however_far_apart(animals, saved):
    table = animals(2000)
    path = saved(table.iloc[np.tile(np.arange(2000), 7)])
    sizes = [streamed(path, epochs=1, seed=seed).held_out.rows for seed in range(4)]
    assert [size % 7 for size in sizes] == [0] * 4
    assert all(1100 < size < 1700 for size in sizes)
    assert len(set(sizes)) > 1


def test_a_very_common_row_is_on_both_sides(animals, saved):
    table = animals().sample(frac=1, random_state=0)
    wide = table.assign(**{f"length{at}": table.length * at for at in range(2, 14)})
    wide.iloc[::3] = wide.dropna().iloc[[0] * 2000].to_numpy()
    sizes = [streamed(saved(wide), epochs=1, seed=seed).held_out.rows for seed in range(3)]
    assert all(520 < size < 680 for size in sizes)


def test_a_class_in_one_group_is_not_lost_to_validation(animals, saved):
    table = animals().assign(farm=np.arange(6000) // 300)
    table["kind"] = "kind " + table.farm.astype(str)
    result = streamed(saved(table), group="farm", epochs=1)
    assert "nearly all of those with kind = " in result.not_validated
    assert result.facts.class_rows == (300,) * 20
    assert result.network.readout.shares == pytest.approx([0.05] * 20)


def test_a_very_rare_class_skips_validation_as_in_memory(animals, saved):
    table = animals()
    table.loc[:2, "kind"] = "yeti"
    ours, theirs = both(saved(table), validate=True)
    assert ours.not_validated == theirs.not_validated != ""


def test_parts_gzip_and_standard_input_are_read(animals, saved, tmp_path, monkeypatch):
    table = animals()
    path = saved(table)
    expected = streamed(path, epochs=1, validate=False).facts
    saved(table[:2000], "part1.csv")
    table[2000:4000].iloc[:, ::-1].to_parquet(tmp_path / "part2.parquet")
    (tmp_path / "part3.gz").write_bytes(gzip.compress(table[4000:].to_csv(index=False).encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    for source in (tmp_path / "part*", "-", table):
        found = streamed(source, epochs=1, validate=False).facts
        assert replace(found, source=expected.source) == expected
    assert text_bytes(tmp_path / "part*") == pytest.approx(path.stat().st_size, rel=0.2)


def test_a_seed_gives_one_model(animals, saved):
    path = saved(animals())
    first, again, other = (dumps(streamed(path, epochs=2, seed=n).network) for n in (1, 1, 2))
    assert first == again != other


def test_a_small_table_is_cross_validated_as_if_read_whole(animals, saved):
    ours, theirs = both(saved(animals(300)), validate=True)
    assert str(ours) == str(theirs)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[:0], "has no rows"),
        (lambda table: table.assign(kind="fox"), "two or more classes"),
        (lambda table: table.assign(kind=table.weight), "too many to be classes"),
        (lambda table: table[["kind"]].assign(site="A"), "no column to learn from"),
        (lambda table: table.drop(columns="kind"), 'no column "kind"'),
        (
            lambda table: table.assign(age=["<5000", *range(6000, 1, -1)]),
            'row 2, column "age": the limit "<5000" lies among',
        ),
        (
            lambda table: table.assign(fat=[f"{n % 90}{'%' * (n < 3000)}" for n in range(6000)]),
            "Write the whole column in one way",
        ),
        (
            lambda table: table.assign(weight=[*table.weight[:-1], "4O"]),
            'row 6001, column "weight": "4O" is not a number',
        ),
        (
            lambda table: table.assign(legs=[2, 4] * 2999 + [4, "4O"]),
            'row 6001, column "legs": "4O" is not a number',
        ),
    ],
)
@pytest.mark.parametrize("stream", [True, False])
def test_mistakes_get_the_same_messages(change, message, stream, animals, saved):
    with pytest.raises(NeuronkitError, match=message):
        fit_table(saved(change(animals())), "kind", model="perceptron", stream=stream)


def test_a_large_file_streams_by_itself_if_its_model_can(animals, saved, monkeypatch, neuronkit):
    monkeypatch.setattr(choosing, "STREAM_FROM_BYTES", 100_000)
    path, two = saved(animals().sample(frac=1, random_state=0)), animals().query("kind != 'fox'")

    def streams(*options):
        shown = neuronkit("fit", path, "--target", "kind", "--epochs", 1, *options).out
        return "did not learn from" in shown

    assert streams()
    assert streams("--model", "mlp")
    assert not streams("--no-stream")
    assert not streams("--textbook")
    assert "random sample" in fit_table(saved(two), "kind", validate=False).notes[0]


def test_a_model_that_cannot_stream_refuses_a_table_past_memory_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "memory_bytes", lambda: 4e9)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.write(b"x,y\n" + b"1,0\n2,1\n" * 50_000)
        file.truncate(600_000_000)
    with pytest.raises(NeuronkitError, match=r"(?s)600 MB.*limit is 500 MB.*model='perceptron'"):
        fit_table(tmp_path / "huge.csv", "y", model="mp-neuron")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "mp-neuron"}, "Leave out stream=True"),
        ({"textbook": True}, "Leave out stream=True"),
        ({"model": "perceptron", "max_points": 3}, "not an option of the perceptron"),
    ],
)
def test_options_are_refused_before_reading(options, message):
    with pytest.raises(NeuronkitError, match=message):
        streamed("absent.csv", **options)


def test_every_row_is_dealt_once_and_shards_are_fair():
    with RowFile(1) as file:
        dealer = Dealer(file, 1000, 7, np.random.default_rng(0))
        for part in np.split(np.arange(1000.0)[:, None], [3, 3, 250, 500, 750]):
            dealer.deal(part)
        hands = [dealer.shard(number)[:, 0] for number in range(7)]
    assert sorted(np.concatenate(hands)) == list(range(1000))
    assert {int((hand < 500).sum()) for hand in hands} <= {71, 72}
