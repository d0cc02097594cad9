"""Tables larger than memory: a card, peak memory, `predict` against a script, and accuracy.

    python benchmarks/scale.py [card|memory|predict|accuracy] [--rows 2000000 20000000]

The tables are invented, and written to a temporary folder. Every figure is of a whole process.
The default sizes need 5 GB of disk.
"""

import argparse
import json
import pickle
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import duration, print_table, side_by_side

NEURONKIT = str(Path(sys.executable).with_name("neuronkit"))
CELLS_AT_ONCE = 4_000_000
SCRIPT = """
import pickle, sys
import pandas as pd
with open(sys.argv[1], "rb") as file:
    model = pickle.load(file)
table = pd.read_csv(sys.argv[2])
table["prediction"] = model.predict(table.drop(columns="label"))
table.to_csv(sys.argv[3], index=False)
"""
# A small parent of its own, since a child's peak starts at the size of its parent.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write_table(path, n_rows, width, n_classes=3, whole=False, seed=0):
    """Overlapping classes of two blobs each, sorted by class. Narrow tables get a text column."""
    shape = np.random.default_rng(width)
    centres = shape.normal(size=(n_classes, 1, width)) + shape.normal(size=(n_classes, 2, width))
    centres *= np.sqrt(n_classes / width)
    random, step = np.random.default_rng(seed), CELLS_AT_ONCE // width
    with path.open("wb") as file:
        for start in range(0, n_rows, step):
            classes = np.arange(start, min(start + step, n_rows)) * n_classes // n_rows
            values = centres[classes, random.integers(2, size=len(classes))]
            values += random.standard_normal(values.shape)
            values = (values * 80).clip(0, 255).astype(int) if whole else values.round(3)
            frame = pl.DataFrame(values, [f"x{at}" for at in range(width)], orient="row")
            if width < 20:
                regions = (classes + random.integers(4, size=len(classes))) % 5
                names = pl.Series("region", ["north", "south", "east", "west", "centre"])
                frame = frame.with_columns(names.gather(regions))
            labels = pl.Series("label", [f"class {at}" for at in range(n_classes)])
            frame.with_columns(labels.gather(classes)).write_csv(file, include_header=not start)
    return path


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def fit(table, model, saved, *options):
    return [NEURONKIT, "fit", table, "--target", "label", "--model", model, "-o", saved, *options]


def peak_and_time(command):
    start = time.perf_counter()
    peak = int(run(sys.executable, "-c", MEASURE, *command))
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), time.perf_counter() - start


def card(folder, sizes):
    """The file of 10 million rows has about 660 MB."""
    table, fresh, saved = folder / "rows.csv", folder / "fresh.csv", folder / "card.json"
    write_table(fresh, 1_000_000, 8, 2, seed=1)
    run(*fit(fresh, "scorecard", saved, "--stream"))  # Compiles the kernels.
    write_table(table, sizes[-1] // 2, 8, 2)
    parquet = table.with_suffix(".parquet")
    pl.scan_csv(table).sink_parquet(parquet)
    parse = "import sys, polars; polars.read_csv(sys.argv[1])"
    parsing = min(peak_and_time([sys.executable, "-c", parse, table])[1] for _ in range(2))

    def row(name, source, *options):
        peak, seconds = peak_and_time(fit(source, "scorecard", saved, *options))
        auc = json.loads(run(NEURONKIT, "evaluate", saved, fresh, "--json"))["results"]["auc"]
        ratio = f"{seconds / parsing:.1f}×"
        return [name, f"{peak:.0f} MB", duration(seconds), ratio, f"{auc['value']:.4f}"]

    size = f"scorecard, {sizes[-1] // 2:,} rows, {table.stat().st_size / 1e6:.0f} MB"
    print_table(
        [size, "peak memory", "time", "against polars' parsing", "AUC on new rows"],
        [
            row("CSV", table, "--stream"),
            row("Parquet", parquet, "--stream"),
            row("CSV in memory, not validated", table, "--no-stream", "--no-validate"),
        ],
    )


def memory(folder, sizes):
    table, model, scored = folder / "rows.csv", folder / "model.json", folder / "scored.csv"
    commands = {
        "fit, MLP, 1 epoch": fit(table, "mlp", model, "--stream", "--epochs", 1),
        "fit, perceptron": fit(table, "perceptron", model, "--stream"),
        "predict": [NEURONKIT, "predict", model, table, "-o", scored],
        "evaluate": [NEURONKIT, "evaluate", model, table],
    }
    write_table(table, 500_000, 10)
    for command in commands.values():
        run(*command)  # Compiles the kernels.
    found = {name: [] for name in commands}
    for n_rows in sizes:
        write_table(table, n_rows, 10)
        for name, command in commands.items():
            found[name].append(peak_and_time(command))
            scored.unlink(missing_ok=True)
    table.unlink()
    print_table(
        ["12 columns", *(f"{n_rows:,} rows" for n_rows in sizes), "growth of peak memory"],
        (
            [
                name,
                *(f"{peak:.0f} MB, {duration(seconds)}" for peak, seconds in runs),
                f"{runs[-1][0] / runs[0][0] - 1:+.0%}",
            ]
            for name, runs in found.items()
        ),
    )


def save_peer(table, path):
    import pandas as pd
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.linear_model import Perceptron
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    rows = pd.read_csv(table)
    encoder = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")), remainder=OneHotEncoder()
    )
    peer = make_pipeline(encoder, Perceptron()).fit(rows.drop(columns="label"), rows.label)
    path.write_bytes(pickle.dumps(peer))


def predict(folder, sizes):
    table, model, peer = folder / "rows.csv", folder / "model.json", folder / "model.pickle"
    shapes = [
        (sizes[0] // 2, 10, False),
        (sizes[0] // 20, 100, False),
        (sizes[0] // 100, 784, True),
    ]

    def rows():
        for n_rows, width, whole in shapes:
            run(*fit(write_table(table, 1000, width, whole=whole), "perceptron", model))
            save_peer(table, peer)
            write_table(table, n_rows, width, whole=whole)
            ours = partial(run, NEURONKIT, "predict", model, table, "-o", folder / "ours.csv")
            theirs = partial(run, sys.executable, "-c", SCRIPT, peer, table, folder / "theirs.csv")
            best = side_by_side({"ours": ours, "theirs": theirs}, rounds=2)
            yield [
                f"{n_rows:,} × {width} {'whole numbers' if whole else 'decimals'}",
                *map(duration, best.values()),
                f"{best['theirs'] / best['ours']:.1f}×",
            ]

    print_table(["predict, CSV to CSV", "neuronkit", "pandas and scikit-learn", "ratio"], rows())


def accuracy(folder, sizes):
    from distributed import LocalCluster

    table, fresh, saved = folder / "rows.csv", folder / "fresh.csv", folder / "model.json"

    def score(model, *options):
        run(*fit(table, model, saved, *options))
        found = json.loads(run(NEURONKIT, "evaluate", saved, fresh, "--json"))
        return f"{found['results']['accuracy']['value']:.2%}"

    def rows(address):
        for n_rows, width, n_classes in [(sizes[0] // 4, 10, 3), (sizes[0] // 20, 100, 10)]:
            write_table(table, n_rows, width, n_classes)
            write_table(fresh, 100_000, width, n_classes, seed=1)
            for model in ("perceptron", "mlp"):
                yield [
                    f"{n_rows:,} × {width}, {n_classes} classes, {model}",
                    score(model, "--no-stream", "--no-validate"),
                    score(model, "--stream"),
                    score(model, "--stream", "--scheduler", address) if model != "mlp" else "",
                ]

    with LocalCluster(
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        n_workers=2,
        threads_per_worker=2,
    ) as cluster:
        header = ["sorted by class; accuracy on new rows", "in memory", "streamed", "Dask, 4 parts"]
        print_table(header, rows(cluster.scheduler_address))


def main():
    parts = {part.__name__: part for part in (card, memory, predict, accuracy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", choices=parts)
    parser.add_argument("--rows", nargs="+", type=int, default=[2_000_000, 20_000_000])
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), arguments.rows)
        print(flush=True)


if __name__ == "__main__":
    main()
