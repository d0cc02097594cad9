import contextlib
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuronkit import NeuronkitError
from neuronkit.logic.expressions import MAX_LENGTH, MAX_NESTING, parse_expression

# Spellings, precedence and meaning.
OPERATORS = [
    (["<->", "iff"], 1, lambda a, b: a == b),
    (["|", "||", "or", "OR"], 2, lambda a, b: a or b),
    (["^", "xor", "⊕"], 3, lambda a, b: a != b),
    (["&", "&&", "and", "∧"], 4, lambda a, b: a and b),
]


def bits(text, inputs=None):
    return ["".join(map(str, line * 1)) for line in parse_expression(text, inputs).values]


@st.composite
def expressions(draw, depth=4):
    """Text with only the brackets that precedence needs, its precedence, and its meaning."""
    shape = draw(st.integers(0, 4)) if depth else 0
    if shape == 0:
        name = draw(st.sampled_from("abcd01"))
        return name, 9, lambda row: row[name] if name in row else int(name)
    text, level, left = draw(expressions(depth - 1))
    if shape == 1:
        word = draw(st.sampled_from(["!", "~", "not ", "¬"]))
        return word + (text if level >= 5 else f"({text})"), 5, lambda row: not left(row)
    spellings, own, meaning = draw(st.sampled_from(OPERATORS))
    other, other_level, right = draw(expressions(depth - 1))
    text = text if level >= own else f"({text})"
    other = other if other_level > own else f"({other})"
    whole = f"{text} {draw(st.sampled_from(spellings))} {other}"
    return whole, own, lambda row: meaning(bool(left(row)), bool(right(row)))


@settings(max_examples=200)
@given(expressions())
def test_an_expression_means_what_its_tree_does(expression):
    text, _, meaning = expression
    rows = [dict(zip("abcd", row, strict=True)) for row in product((0, 1), repeat=4)]
    assert bits(text, list("abcd")) == ["".join(str(int(meaning(row))) for row in rows)]


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"ab01 2()!&|^+-*=<>';\n#.[]²٣\0", "not ", "->", "s ="])))
def test_any_jumble_is_read_or_refused(pieces):
    with contextlib.suppress(NeuronkitError):
        function = parse_expression("".join(pieces))
        assert function.care.all()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a nand b", "1110"),
        ("a nor b", "1000"),
        ("a xnor b", "1001"),
        ("a -> b", "1101"),
        ("a' & b", "0100"),
        ("(a | b)'", "1000"),
        ("not a & b", "0100"),
        ("a * b", "0001"),
        ("a + b + c >= 2", "00010111"),
        ("2*a - b > 0", "0011"),
        ("-a - b == -1", "0110"),
        ("a + b >= 1 and c", "00010101"),
        ("(a >= 1) & b", "0001"),
        ("not a + b >= 1", "1000"),
        ("a &\n b # both", "0001"),
        ("(a\n& b)\r\n", "0001"),
        ("größe[0] | FALSE", "01"),
    ],
)
def test_other_spellings(text, expected):
    assert bits(text) == [expected]


def test_named_outputs_may_use_earlier_ones():
    text = "carry = b & a; sum = (a | b) & !carry\none = 1"
    function = parse_expression(text)
    assert (function.input_names, function.output_names) == (("b", "a"), ("carry", "sum", "one"))
    assert bits(text) == ["0001", "0110", "1111"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a & (b", r'column 5: "\(" is never closed'),
        ("a)", "closes no bracket"),
        ("s = a\nc = a b", 'Line 2, column 7: "b" stands where an operator'),
        ("a & | b", "stands where a name"),
        ("a &", "nothing after it"),
        ("a >= 1 & b", "two ways"),
        ("b | a == c", "two ways"),
        ("a nand b nand c", "two ways"),
        ("a -> b -> c", "two ways"),
        ("a < b < c", "two ways"),
        ("a + b", r"Write \| for or"),
        ("0.5 * a > 0", "whole number"),
        ("99999 * 99999 * a > 0", "past the limit"),
        ("a & b; a | b", "name it"),
        ("s = a; s = b", "defined twice"),
        ("s = t; t = a", "before it is defined"),
        ("and = a", "cannot be the name"),
        ("__import__('os').getcwd()", "stands where"),
        ("circuit.pla", "stands where"),
        (" & ".join(f"x{at}" for at in range(17)), "17 inputs, and the limit is 16"),
        ("(" * 5000 + "a" + ")" * 5000, f"limit, {MAX_NESTING} levels"),
        ("!" * 5000 + "a", f"limit, {MAX_NESTING} levels"),
        ("a" * (MAX_LENGTH + 1), "limit, 200,000 characters"),
    ],
    ids=lambda text: text[:24],
)
def test_mistakes_get_a_place_and_a_cause(text, message):
    with pytest.raises(NeuronkitError, match=message):
        parse_expression(text)


def test_length_is_not_depth():
    assert bits(" ^ ".join(["(!a)"] * 5001)) == ["10"]
