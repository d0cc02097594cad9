"""All the models go into one program, each under a name of its own."""

import json
import subprocess

import pytest
from export.models import AT_ONCE, IN_TIME, LARGE, rows_for, ticks_for
from export.oracle import as_people_type, assert_agrees

from neuronkit.core.columns import TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.export.cell_rules import row_layout
from neuronkit.export.formats import export

MODELS = AT_ONCE | LARGE | IN_TIME
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror", "-pedantic"]
# Cells arrive on standard input, each ended by a zero byte. Results leave as JSON.
DRIVER = r"""
#include <stdio.h>
#include <stdlib.h>
static char cell[1000];
static int next_cell(void) {
    int letter, length = 0;
    while ((letter = getchar()) > 0) cell[length++] = (char)letter;
    cell[length] = 0;
    return letter != EOF;
}
"""
RUNNER = """
static void run_{name}(void) {{
    static const char is_text[] = "{is_text}";
    double row[{NAME}_COLUMNS];
    {name}_result result;
    {state}
    for (;;) {{
        for (int at = 0; at < {NAME}_COLUMNS; at++) {{
            if (!next_cell()) return;
            row[at] = is_text[at] == '1' ? {category} : strtod(cell, NULL);
        }}
        const {name}_status status = {call}row, &result);
        if (status != {NAME}_OK) {{ printf("%d\\n", (int)status); continue; }}
        printf("[{formats}]\\n", {fields});
    }}
}}
"""


def runner(name, network, source):
    struct = source.split("typedef struct {\n")[1].split("}")[0]
    fields = [line.split()[1].rstrip(";") for line in struct.splitlines()]
    flags = "".join(str(int(is_text(network, column))) for column in row_layout(network))
    return RUNNER.format(
        name=name,
        NAME=name.upper(),
        is_text=flags,
        state=f"{name}_state state = {{0}};" * network.runs_in_time,
        category=f"{name}_category(at, cell)" if "1" in flags else "0",
        call=f"{name}_step(&state, " if network.runs_in_time else f"{name}_predict(",
        formats=",".join(["%.17g"] * len(fields)),
        fields=", ".join(f"(double)result.{field}" for field in fields),
    )


def is_text(network, column):
    return isinstance(network.inputs.specs.get(column), TextColumn)


@pytest.fixture(scope="module")
def run(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    parts, calls = [DRIVER], []
    for name, network in MODELS.items():
        source = export(network, "c", name=name)
        (folder / f"{name}.c").write_text(source, encoding="utf-8")
        parts += [f'#include "{name}.c"', runner(name, network, source)]
        calls.append(f'if (!strcmp(names[1], "{name}")) run_{name}();')
    calls.append('if (!strcmp(names[1], "labels")) fputs(awkward_card_labels[count - 2], stdout);')
    parts.append(f"int main(int count, char **names) {{ {' '.join(calls)} return 0; }}\n")
    (folder / "main.c").write_text("\n".join(parts))
    command = [program("gcc"), "-std=c99", *STRICT, "main.c", "-o", "main", "-lm"]
    subprocess.run(command, cwd=folder, check=True)

    def run_model(*arguments, cells=()):
        given = "".join(f"{cell}\0" for cell in cells).encode()
        return subprocess.check_output([folder / "main", *arguments], input=given).decode()

    return run_model


def results(run, name, rows):
    network = MODELS[name]
    cells = [
        row[column] if row[column] is not None else "" if is_text(network, column) else "nan"
        for row in rows
        for column in row_layout(network)
    ]
    lines = map(json.loads, run(name, cells=cells).splitlines())
    return [None if line == 1 else line for line in lines]


@pytest.mark.parametrize("name", MODELS)
def test_gives_the_models_own_results(run, name):
    network = MODELS[name]
    rows = ticks_for(network) if name in IN_TIME else rows_for(network, 5 if name in LARGE else 120)
    rows += [
        {column: typed[column] if is_text(network, column) else row[column] for column in row}
        for row, typed in zip(rows, as_people_type(rows), strict=True)
    ]
    labels = getattr(network.readout, "labels", ())
    assert_agrees(network, rows, results(run, name, rows), label=labels.index)


def test_declared_blanks_and_long_text(run):
    row = {
        "age": 3.0,
        "Blood sugar": 999.0,
        "region": "WITHHELD",
        "smoker": "T",
        "class": "x" * 900,
    }
    network = MODELS["scorecard"]
    assert_agrees(network, [row], results(run, "scorecard", [row]), label=("no", "yes").index)


def test_infinity_and_overflow_have_a_status(run):
    assert run("decimal_inputs", cells=["inf", 1, 1e308, 1e308]).split() == ["2", "2"]


def test_labels_stay_text(run):
    assert (run("labels"), run("labels", "second")) == MODELS["awkward_card"].readout.labels


def test_compiles_apart_from_its_header_when_optimised(program, tmp_path):
    (tmp_path / "model.c").write_text(export(AT_ONCE["mlp_binary"], "c"), encoding="utf-8")
    (tmp_path / "main.c").write_text(
        '#define MODEL_HEADER_ONLY\n#include "model.c"\n'
        "int main(void) { double row[] = {1, NAN, MODEL_COLOUR_GREEN}; model_result result;\n"
        "return model_predict(row, &result) == MODEL_OK ? 10 + result.prediction : 0; }\n"
    )
    command = [program("gcc"), "-std=c99", "-O2", *STRICT, "main.c", "model.c", "-lm"]
    subprocess.run(command, cwd=tmp_path, check=True)
    position = ("a", 2).index(AT_ONCE["mlp_binary"].predict([1, None, "green"]))
    assert subprocess.run([tmp_path / "a.out"]).returncode == 10 + position
    fast = subprocess.run([*command, "-ffast-math"], cwd=tmp_path, capture_output=True, text=True)
    assert "no -ffast-math" in fast.stderr


def test_a_name_must_be_an_identifier():
    with pytest.raises(NeuronkitError, match="must start with a letter"):
        export(AT_ONCE["not_gate"], "c", name="my model")
