"""Running integer exports: on this computer, on a simulated ATmega328P, and in Icarus Verilog.

Rows are turned into integers by what the export's own comments say, as a user would do it.
"""

import re
import subprocess
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

import numpy as np
import pytest

from neuronkit.core.columns import TextColumn
from neuronkit.export.cell_rules import row_layout

STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror", "-pedantic"]
AVR = ["-mmcu=atmega328p", "-Os"]
ROUNDINGS = {"down": ROUND_FLOOR, "up": ROUND_CEILING, "to": ROUND_HALF_EVEN}

PRINTING = r"""
#include <stdint.h>
#ifdef __AVR__
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
static void put(char letter) {
    UCSR0A = 1 << U2X0, UCSR0B = 1 << TXEN0;
    while (!(UCSR0A & (1 << UDRE0))) {}
    UDR0 = (uint8_t)letter;
}
#define STOP cli(); sleep_enable(); sleep_cpu()
#else
#include <stdio.h>
#include <string.h>
#define put putchar
#define PROGMEM
#define memcpy_P memcpy
#define STOP
#endif
static void show(int64_t value) {
    const uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (value < 0) put('-');
    if (size > 15) show((int64_t)(size >> 4));
    else put('#');
    put("0123456789abcdef"[size & 15]);
}
"""
RUNNER = """
#include "{name}.h"
static const {name}_value {name}_rows[][{NAME}_COLUMNS] PROGMEM = {{ {rows} }};
static __attribute__((noinline)) void run_{name}(void) {{
    {state}
    for (unsigned at = 0; at < sizeof {name}_rows / sizeof *{name}_rows; at++) {{
        {name}_value row[{NAME}_COLUMNS];
        {name}_result result;
        memcpy_P(row, {name}_rows[at], sizeof row);
        put('[');
        if ({call}row, &result) == {NAME}_OK) {{ {shown} }}
        put(']'), put('\\n');
    }}
}}
"""


def scale_in(comment):
    return Decimal(found[1]) if (found := re.search(r"times ([\d.e+-]+)", comment)) else 1


def as_integer(spec, comment, value):
    """A cell as the comment on its column says to pass it. A blank stays None."""
    if value is None or spec is None:
        return None
    if isinstance(spec, TextColumn):
        return spec.categories.index(value) if value in spec.categories else -1
    rounding = (re.findall(r"rounded (\w+)", comment) or ["to"])[-1]
    return int((Decimal(repr(value)) * scale_in(comment)).to_integral(ROUNDINGS[rounding]))


def c_rows(network, source, rows):
    """Each row as a list of integers and None."""
    enum = source.split("how to pass its values. */\n")[1].split("};")[0]
    comments = re.findall(r"/\* .*: (.*) \*/", enum)
    columns = list(zip(row_layout(network), comments, strict=True))
    specs = network.inputs.specs
    return [[as_integer(specs.get(name), how, row[name]) for name, how in columns] for row in rows]


def c_fields(source):
    """Each result's name, and what the model's value is multiplied by."""
    struct = source.split("typedef struct {\n")[1].split("}")[0]
    return {name: float(scale_in(rest)) for name, rest in re.findall(r"(\w+);(.*)", struct)}


def unscaled(found, scales):
    return [row and [a / b for a, b in zip(row, scales, strict=True)] for row in found]


def assert_exact(network, rows, found):
    """A card's table is given to about five digits. All else is the model's own answer."""
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    if network.runs_in_time:
        outputs = network.simulate(columns).outputs
        assert [row[: outputs.shape[1]] for row in found] == outputs.tolist()
        return
    outcome = network.run(columns)
    assert [row is not None for row in found] == outcome.answered.tolist()
    answers = np.array([row for row in found if row])
    for output, values in zip(network.outputs, answers.T, strict=True):
        wanted = network.output_values(output, outcome)[outcome.answered]
        slack = 1.01e-4 * max(1, *map(abs, output.values)) if output.values else 1e-9
        assert values == pytest.approx(wanted, rel=1e-14, abs=slack), output.name


def write_c_program(folder, jobs):
    """`jobs` has each export's source and integer rows, by its name."""
    main = PRINTING
    for name, (source, rows) in jobs.items():
        (folder / f"{name}.h").write_text(source, encoding="utf-8")
        blank, in_time = f"{name.upper()}_BLANK", f"{name}_step(" in source
        cells = (", ".join(blank if cell is None else str(cell) for cell in row) for row in rows)
        main += RUNNER.format(
            name=name,
            NAME=name.upper(),
            rows=",\n".join(f"{{{row}}}" for row in cells),
            state=f"static {name}_state state;" if in_time else "",
            call=f"{name}_step(&state, " if in_time else f"{name}_predict(",
            shown=" ".join(f"show(result.{field}), put(' ');" for field in c_fields(source)),
        )
    calls = "".join(f"run_{name}(); " for name in jobs)
    (folder / "main.c").write_text(f"{main}int main(void) {{ {calls}STOP; return 0; }}\n")


def succeed(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert not done.returncode, done.stderr[:3000]
    return done.stdout + done.stderr


def simulate(program, folder):
    """What main.elf sends to its serial port before it goes to sleep."""
    return succeed(folder, program("simavr"), "-m", "atmega328p", "-f", "16000000", "main.elf")


def run_c(program, folder, jobs, *, avr=False):
    """By name, a list of integer results for each row, or None where there is no prediction."""
    write_c_program(folder, jobs)
    if avr:
        succeed(folder, program("avr-gcc"), *AVR, "-std=c99", *STRICT, "main.c", "-o", "main.elf")
        printed = simulate(program, folder)
    else:
        checks = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
        succeed(folder, program("gcc"), "-std=c99", *STRICT, *checks, "main.c", "-o", "main")
        printed = succeed(folder, "./main")
    lines = iter(re.findall(r"\[([-#0-9a-f ]*)\]", printed))
    return {
        name: [
            [int(word.replace("#", ""), 16) for word in next(lines).split()] or None for _ in rows
        ]
        for name, (_, rows) in jobs.items()
    }


def run_verilog(program, folder, network, source, rows, parameters=""):
    """The integer results for each row, or None, and each result's scale. The module is `xor`."""
    inputs = re.findall(r"input wire (?:\[.*\] )?(in_\w+),(.*)", source)
    outputs = dict(re.findall(r"output wire (?:signed )?(?:\[.*\] )?(\w+),?(.*)", source))
    ports = re.findall(r"input wire (?:\[.*\] )?(\w+)", source)
    shown = ", ".join(f"unit.{port}" for port in outputs)
    lines = ["reset = 1; #1 clk = 1; #1 clk = 0; reset = 0;"] if network.runs_in_time else []
    for row in rows:
        for (port, comment), spec in zip(inputs, network.inputs.columns, strict=True):
            value = as_integer(spec, comment, row[spec.name])
            lines.append(f"{port} = {value or 0};")
            if (flag := port.replace("in_", "blank_", 1)) in ports:
                lines.append(f"{flag} = {int(value is None)};")
        lines.append(f'#1 $display("{" %0d" * len(outputs)}", {shown});')
        if network.runs_in_time:
            lines.append("clk = 1; #1 clk = 0;")
    registers = "".join(f"reg [63:0] {port} = 0;\n" for port in ports)
    wiring = ", ".join(f".{port}({port})" for port in ports)
    bench = f"module bench;\n{registers}\\xor {parameters} unit({wiring});\ninitial begin\n"
    (folder / "model.v").write_text(source, encoding="utf-8")
    (folder / "bench.v").write_text(bench + "\n".join(lines) + "\nend\nendmodule\n")
    warnings = succeed(
        folder, program("iverilog"), "-g2001", "-Wall", "-obench", "bench.v", "model.v"
    )
    assert "model.v" not in warnings
    found = []
    for row, line in zip(rows, succeed(folder, program("vvp"), "bench").splitlines(), strict=True):
        results = dict(zip(outputs, map(int, line.split()), strict=True))
        # A column with no rule for a blank has no flag, so such a row cannot be given at all.
        valid = results.pop("valid", 1) and all(
            row[name] is not None for name in network.inputs.needed
        )
        found.append(list(results.values()) if valid else None)
    return found, [float(scale_in(rest)) for port, rest in outputs.items() if port != "valid"]
