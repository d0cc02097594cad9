import contextlib
import random
import subprocess
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuronkit import NeuronkitError
from neuronkit.logic.circuit_files import parse_blif, parse_pla
from neuronkit.logic.sources import as_function
from neuronkit.tables.reading import ReadOptions

BLIF = """A title
.model m # a comment
.inputs 1 b(0)
.inputs c[2]
.outputs y \\
  1 one zero
.default_input_arrival 0 0
.names t c[2] y
0\\
0 0
.names 1 b(0) 1 t
11- 1
0-1 1
.names one
 1
.names zero
.exdc
.names 1 c[2] y
00 1
"""
PLA = """A title
.i 3
.o 3
.ilb a b c
.ob first
1 1 2|1 0 ~# joined
00\\
1 -1~
010
~~4
"""


def columns(function):
    symbols = np.where(function.care, np.where(function.values, "1", "0"), "-")
    return ["".join(line) for line in symbols]


def matches(pattern, row):
    return all(symbol in ("-", bit) for symbol, bit in zip(pattern, row, strict=True))


def test_a_pla_with_every_quirk():
    function = parse_pla(PLA)
    assert (function.input_names, function.output_names) == (("a", "b", "c"), ("first", "y2", "y3"))
    assert columns(function) == ["0-000011", "01000000", "00100000"]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("f", "1000"), ("fd", "10-0"), ("fr", "10--"), ("fdr", "10--"), ("r", "1011"), ("dr", "10-1")],
)
def test_the_type_says_which_symbols_count(kind, expected):
    assert columns(parse_pla(f".i 2\n.o 1\n.type {kind}\n00 1\n01 0\n10 -\n.e")) == [expected]


def test_a_blif_with_every_quirk():
    function = parse_blif(BLIF)
    assert function.input_names == ("1", "b(0)", "c[2]")
    assert function.output_names == ("y", "1", "one", "zero")
    assert columns(function) == ["-1-10111", "00001111", "11111111", "00000000"]


@given(
    st.lists(st.tuples(*(st.text(s, min_size=n, max_size=n) for s, n in [("01-", 4), ("01-~", 2)])))
)
def test_a_pla_means_the_union_of_its_cubes(cubes):
    def symbol(row, output):
        given = {outputs[output] for inputs, outputs in cubes if matches(inputs, row)}
        return "1" if "1" in given else "-" if "-" in given else "0"

    function = parse_pla(".i 4\n.o 2\n" + "\n".join(map(" ".join, cubes)))
    assert columns(function) == [
        "".join(symbol(row, output) for row in product("01", repeat=4)) for output in range(2)
    ]


@pytest.mark.parametrize(
    ("parse", "text"), [(parse_pla, PLA), (parse_blif, BLIF)], ids=["pla", "blif"]
)
@settings(max_examples=300)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(parse, text, data):
    start = data.draw(st.integers(0, len(text)))
    patch = data.draw(st.text("01-~.\\#| \nyte9", max_size=4))
    with contextlib.suppress(NeuronkitError):
        assert parse(text[:start] + patch + text[start + data.draw(st.integers(0, 9)) :]).n_outputs


def random_pla(rng):
    cubes = (
        "".join(rng.choices("01--", k=7)) + " " + "".join(rng.choices("01", k=3)) for _ in range(14)
    )
    return "\n".join([".i 7", ".o 3", *cubes, ".e\n"])


def random_blif(rng):
    signals, gates = list("abcdefg"), []
    for number in range(15):
        sources, value = rng.sample(signals, 3), rng.choice("01")
        rows = (f"{rng.choice('01')}{''.join(rng.choices('01-', k=2))} {value}" for _ in range(3))
        gates.append("\n".join([f".names {' '.join(sources)} n{number}", *rows]))
        signals.append(f"n{number}")
    rng.shuffle(gates)
    return "\n".join([".model m\n.inputs a b c d e f g\n.outputs n14 n12 n13", *gates, ".end\n"])


@pytest.mark.parametrize(("suffix", "make"), [("pla", random_pla), ("blif", random_blif)])
def test_readers_agree_with_abc(suffix, make, program, tmp_path):
    seeds = range(20)
    for seed in seeds:
        (tmp_path / f"{seed}.{suffix}").write_text(make(random.Random(seed)))
    script = "; ".join(
        f"read {seed}.{suffix}; strash; &get; &write_truths -x {seed}.txt" for seed in seeds
    )
    subprocess.run([program("berkeley-abc"), "-c", script], cwd=tmp_path, capture_output=True)
    for seed in seeds:
        # ABC writes the last row first, with the first input as the lowest bit.
        lines = (tmp_path / f"{seed}.txt").read_text().split()
        expected = [
            "".join(line[-1 - int("".join(row[::-1]), 2)] for row in product("01", repeat=7))
            for line in lines
        ]
        assert columns(as_function(tmp_path / f"{seed}.{suffix}")) == expected


HEAD = ".inputs a b\n.outputs y\n"


@pytest.mark.parametrize(
    ("parse", "text", "message"),
    [
        (parse_pla, ".i 56\n.o 2\nnonsense", "line 1: .*56 inputs, and the limit is 16"),
        (parse_pla, ".i 2\n.o 99999999999", "limit is 1,024"),
        (parse_pla, ".i two", "line 1: .i needs one whole number"),
        (parse_pla, "", "needs .i and .o"),
        (parse_pla, "01 1", "line 1: a cube comes before"),
        (parse_pla, ".i 2\n.o 1\n0 1\n11 1", "line 3: .* does not have 2 inputs and 1 output"),
        (parse_pla, ".i 2\n.o 1\n11 1\n01", "line 4: .* does not have"),
        (parse_pla, ".i 2\n.o 1\n0a 1", "line 3: .* is not a cube"),
        (parse_pla, ".i 2\n.o 1\n.ilb a b c", "line 3: .ilb has 3 names"),
        (parse_pla, ".i 2\n.o 1\n.p 3\n11 1", "stops after 1 of the 3 cubes"),
        (parse_pla, ".i 2\n.o 1\n.type fr\n1- 1\n-1 0", "lines 4 and 5 contradict .* inputs 11"),
        (parse_pla, ".mv 3 1 4", "line 1: .* inputs are 0 or 1"),
        (parse_blif, HEAD + ".latch a y 0", "line 3: .*sequential"),
        (parse_blif, HEAD + ".subckt and2 A=a", "line 3: .*Flatten"),
        (parse_blif, HEAD, 'line 2: "y" is not an input'),
        (parse_blif, HEAD + ".names a q y\n11 1", 'line 3: "q" is not an input'),
        (parse_blif, HEAD + ".names a b y\n1 1", "line 4: .* needs 2 inputs"),
        (parse_blif, HEAD + ".names a b y\n11 1\n00 0", "line 5: .* all end in"),
        (parse_blif, HEAD + ".names y\n.names y", "line 4: .* already defined in line 3"),
        (parse_blif, HEAD + ".names y\n.names a", 'line 4: "a" is an input'),
        (parse_blif, HEAD + ".names t y\n.names y t", "-> .* is a loop"),
        (parse_blif, HEAD + "11 1", "line 3: .* follows no .names"),
        (parse_blif, HEAD + ".name a y", "line 3: .* not a BLIF directive"),
        (parse_blif, ".inputs " + " ".join("abcdefghijklmnopq"), "limit is 16"),
        (parse_blif, "", "no .outputs"),
    ],
)
def test_mistakes_get_a_line_and_a_cause(parse, text, message):
    with pytest.raises(NeuronkitError, match=message):
        parse(text)


def test_a_long_chain_of_gates_needs_no_recursion():
    gates = [f".names n{at} n{at + 1}\n0 1" for at in reversed(range(5001))]
    assert columns(parse_blif("\n".join([".inputs n0", ".outputs n5001", *gates]))) == ["10"]


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_other_systems(ending, encoding, tmp_path):
    path = tmp_path / "AND.PLA"
    path.write_bytes(ending.join([".i 2", ".o 1", ".ilb größe b", "11 1"]).encode(encoding))
    function = as_function(str(path), options=ReadOptions(encoding=encoding))
    assert (function.input_names, columns(function)) == (("größe", "b"), ["0001"])


def wide_circuit(suffix):
    """40 inputs. near = i3 and not i30, far = i0 or i39, and every needs all of them."""
    names = [f"i{at}" for at in range(40)]
    if suffix == "blif":
        return (
            f".inputs {' '.join(names)}\n.outputs every near far i7\n.names i30 t\n0 1\n"
            f".names t i3 near\n11 1\n.names i0 i39 far\n00 0\n"
            f".names {' '.join(names)} every\n{'1' * 40} 1\n"
        )
    cubes = [({3: "1", 30: "0"}, "010"), ({0: "1"}, "001"), ({39: "1"}, "001")]
    lines = ["".join(given.get(at, "-") for at in range(40)) + f" {out}" for given, out in cubes]
    return "\n".join(
        [f".i 40\n.o 3\n.ilb {' '.join(names)}\n.ob every near far", *lines, "1" * 40 + " 100"]
    )


@pytest.mark.parametrize("suffix", ["pla", "blif"])
def test_outputs_with_a_small_cone_are_picked_from_a_wide_file(suffix, tmp_path):
    path = tmp_path / f"wide.{suffix}"
    path.write_text(wide_circuit(suffix))
    near = as_function(path, outputs="Near")
    assert (near.input_names, columns(near)) == (("i3", "i30"), ["0010"])
    assert "2 of the 40 inputs" in near.notes[0]
    both = as_function(path, outputs=["far", "near"])
    assert both.input_names == ("i0", "i3", "i30", "i39")
    rows = list(product((0, 1), repeat=4))
    assert both.values.tolist() == [[a | d for a, *_, d in rows], [b > c for _, b, c, _ in rows]]
    with pytest.raises(NeuronkitError, match=r"40 of the 40 inputs .* limit is 16"):
        as_function(path, outputs="every")
    with pytest.raises(NeuronkitError, match=r"line 1: .* limit is 16. Pick outputs"):
        as_function(path)


def test_a_picked_output_may_be_an_input():
    assert columns(parse_blif(wide_circuit("blif"), outputs=["i7"])) == ["01"]


@pytest.mark.parametrize(("parse", "make"), [(parse_pla, random_pla), (parse_blif, random_blif)])
def test_picking_from_a_narrow_file_keeps_every_input(parse, make):
    for seed in range(10):
        text = make(random.Random(seed))
        whole = parse(text)
        picked = parse(text, outputs=whole.output_names[:0:-1])
        assert (picked.input_names, columns(picked)) == (whole.input_names, columns(whole)[:0:-1])


def test_picking_has_a_limit_too():
    with pytest.raises(NeuronkitError, match="limit, 100,000"):
        parse_pla(".i 999999999999\n.o 1\n", outputs=["y1"])
