"""Flash, cycles and accuracy of a 64-16-10 digits MLP on a simulated ATmega328P.

The integer export is set against a plain loop over the same weights as floats. Needs avr-gcc and
simavr. Cycles are counted by the chip's own timer, so they are the same on any computer.
"""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from timing import print_table

from neuronkit import MLPClassifier, Network

# As many images as fit in flash beside a model. The held-out half takes several runs.
BATCH = 300

FLOAT_LOOP = """
#include <avr/pgmspace.h>
typedef float model_value;
typedef struct {{ int prediction; }} model_result;
static const float weights_1[16][64] PROGMEM = {0}, biases_1[16] PROGMEM = {1};
static const float weights_2[10][16] PROGMEM = {2}, biases_2[10] PROGMEM = {3};
static inline void model_predict(const float *row, model_result *result) {{
    float hidden[16], largest = 0;
    for (uint8_t unit = 0; unit < 16; unit++) {{
        float sum = pgm_read_float(&biases_1[unit]);
        for (uint8_t at = 0; at < 64; at++) sum += pgm_read_float(&weights_1[unit][at]) * row[at];
        hidden[unit] = sum > 0 ? sum : 0;
    }}
    for (uint8_t unit = 0; unit < 10; unit++) {{
        float sum = pgm_read_float(&biases_2[unit]);
        for (uint8_t at = 0; at < 16; at++)
            sum += pgm_read_float(&weights_2[unit][at]) * hidden[at];
        if (unit == 0 || sum > largest) largest = sum, result->prediction = unit;
    }}
}}
"""
CALL = """
#include "model.h"
model_value row[64];
model_result result;
__attribute__((noinline)) void call(void) { model_predict(row, &result); }
"""
TIMED = r"""
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <stdlib.h>
static void show(uint32_t value, char end) {
    char text[12], *letter = ultoa(value, text, 10);
    do {
        while (!(UCSR0A & (1 << UDRE0))) {}
        UDR0 = *letter ? *letter : end;
    } while (*letter++);
}
static volatile uint16_t laps;
ISR(TIMER1_OVF_vect) { laps++; }
int main(void) {
    UCSR0B = 1 << TXEN0, TIMSK1 = 1 << TOIE1, TCCR1B = 1 << CS10;
    sei();
    for (unsigned at = 0; at < sizeof images / sizeof *images; at++) {
        for (uint8_t pixel = 0; pixel < 64; pixel++) row[pixel] = pgm_read_byte(&images[at][pixel]);
        TCNT1 = 0, laps = 0;
        call();
        const uint16_t ticks = TCNT1;
        show(result.prediction, '='), show(((uint32_t)laps << 16) + ticks, '\n');
    }
    cli();
    sleep_enable();
    sleep_cpu();
}
"""


def braces(values: np.ndarray) -> str:
    return str(values.tolist()).replace("[", "{").replace("]", "}")


def float_loop(network: Network) -> str:
    arrays = (part for layer in network.layers for part in (layer.weights, -layer.thresholds))
    return FLOAT_LOOP.format(*map(braces, arrays))


def build(folder: Path, main: str) -> int:
    """Compile as the Arduino IDE does, for size, and give the bytes of flash."""
    (folder / "main.c").write_text(main)
    command = ["avr-gcc", "-mmcu=atmega328p", "-Os", "-std=c99", "main.c", "-o", "main.elf", "-lm"]
    subprocess.run(command, cwd=folder, check=True)
    sizes = subprocess.check_output(["avr-size", "main.elf"], cwd=folder, text=True)
    return sum(map(int, sizes.splitlines()[1].split()[:2]))


def simulate(folder: Path, images: np.ndarray) -> np.ndarray:
    """Each image's prediction and cycles."""
    found = []
    for start in range(0, len(images), BATCH):
        table = braces(images[start : start + BATCH].astype(int))
        build(folder, f"{CALL}static const uint8_t images[][64] PROGMEM = {table};{TIMED}")
        command = ["simavr", "-m", "atmega328p", "-f", "16000000", "main.elf"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        found += re.findall(r"(\d)=(\d+)", done.stdout + done.stderr)
    return np.array(found, int)


def main() -> None:
    images, digits = load_digits(return_X_y=True)
    model = MLPClassifier((16,), random_state=0).fit(images[::2], digits[::2])
    network, held_out, truth = model.network_, images[1::2], digits[1::2]
    sources = {"plain float loop": float_loop(network)}
    for bits in (8, 16):
        exported = network.export("c", integer=True, rows=images[::2], bits=bits)
        sources[f"`--integer`, {bits} bits"] = str(exported)

    def measured(source: str, folder: Path) -> list[str]:
        (folder / "model.h").write_text(source, "utf-8")
        flash = build(folder, CALL + "int main(void) { call(); }")
        predictions, cycles = simulate(folder, held_out).T
        # Both ways are quicker for a pixel of 0, and this image has none.
        [(_, dense)] = simulate(folder, np.full((1, 64), 7))
        shares = [(predictions == other).mean() for other in (truth, model.predict(held_out))]
        counts = [flash, cycles.mean(), cycles.max(), dense]
        return [*(f"{count:,.0f}" for count in counts), *(f"{share:.2%}" for share in shares)]

    print(f"The model gets {model.score(held_out, truth):.2%} of {len(truth)} held-out images.\n")
    header = ["Code", "Flash, bytes", "Cycles, mean", "Most", "No zero pixel", "Right", "As model"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            header, ([name, *measured(text, Path(folder))] for name, text in sources.items())
        )


if __name__ == "__main__":
    main()
