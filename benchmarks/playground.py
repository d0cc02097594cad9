"""What each of the playground's requests costs, beside an empty one to the same server.

    python benchmarks/playground.py [FILTER]

Times are medians of round trips that take turns, from a bare socket and from Chromium's fetch.
"""

import base64
import http.client
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median

from playwright.sync_api import sync_playwright
from timing import duration, print_table

from neuronkit.workflow.samples import find_sample

Trip = Callable[[str, str], float]
TIMED_FETCH = """async ([question, body]) => {
    const start = performance.now();
    await (await fetch(`api/${question}`, { method: "POST", body })).json();
    return (performance.now() - start) / 1000;
}"""


@contextmanager
def playground() -> Iterator[str]:
    command = [sys.executable, "-m", "neuronkit", "playground", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def questions(ask: Callable[[str, object], dict]) -> dict[str, tuple[str, object, int]]:
    """Each row's question, its body and its number of rounds."""
    bouncer = ask("catalogue", None)["neurons"]["Bouncer"]
    moons = ask("points/sample", {"name": "moons"})
    run = {"cloud": moons, "rate": 0.1, "epochs": 100, "start": [0, 0, 0]}
    mlp = {"cloud": moons, "units": 4, "activation": "tanh", "rate": 0.03, "epochs": 500, "seed": 0}
    units = [[0.6, 0.4, -0.7], [0.8, 1, 0.2], [-1, 1.2, -0.3]]
    descent = {"cloud": moons, "units": units, "activation": "sigmoid", "rate": 2}
    biopsies = base64.b64encode(find_sample("breast-cancer").text().encode()).decode()
    file = {"name": "biopsies.csv", "content": biopsies}
    card = {"file": file, "target": "diagnosis", "model": "scorecard"}
    ask("card", card | {"model": "checklist", "size": 2})  # By its end, all kernels are warm.
    return {
        "slider": ("neuron", bouncer | {"threshold": 2.7}, 300),
        "perceptron step": ("perceptron/step", run | {"step": 500}, 30),
        "backpropagation step": ("descent/step", descent | {"epoch": 1, "points": 35}, 30),
        "backpropagation run, 20,000 steps": ("descent", descent | {"epochs": 300}, 3),
        "hidden-layer frame": (
            "mlp/epoch",
            {"cloud": moons, "model": ask("mlp", mlp)["starts"][-1][-1]["model"]},
            30,
        ),
        "hidden-layer run, 500 epochs": ("mlp", mlp, 5),
        "network for 4-input parity": ("logic", {"source": "a ^ b ^ c ^ d"}, 3),
        "validated card, 569 × 30": ("card", card, 3),
    }


def beside_empty(trip: Trip, question: str, body: object, rounds: int) -> list[str]:
    text = json.dumps(body)
    pairs = [(trip("ping", "null"), trip(question, text)) for _ in range(rounds)]
    empty, full = map(median, zip(*pairs, strict=True))
    return [duration(full), duration(empty), f"{full / empty:.2f}"]


def main(wanted: str = "") -> None:
    with playground() as address, sync_playwright() as playwright:
        connection = http.client.HTTPConnection(address.split("/")[2])

        def post(question: str, text: str) -> bytes:
            connection.request("POST", f"/api/{question}", text.encode())
            return connection.getresponse().read()

        def ask(question: str, body: object) -> dict:
            connection.close()  # The server hangs up on an idle connection.
            return json.loads(post(question, json.dumps(body)).splitlines()[-1])["result"]

        def from_socket(question: str, text: str) -> float:
            start = time.perf_counter()
            post(question, text)
            return time.perf_counter() - start

        def from_chromium(question: str, text: str) -> float:
            return page.evaluate(TIMED_FETCH, [question, text])

        def rows() -> Iterator[list[str]]:
            for name, (question, body, rounds) in questions(ask).items():
                clients = {"socket": from_socket, "Chromium": from_chromium}
                for client in clients if question == "neuron" else ["socket"]:
                    if wanted in name:
                        ask(question, body)
                        yield [name, client, *beside_empty(clients[client], question, body, rounds)]

        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        print_table(["request", "from", "round trip", "empty request", "ratio"], rows())


if __name__ == "__main__":
    main(*sys.argv[1:])
