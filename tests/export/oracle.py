"""What the Network itself gives for some rows, and the comparison with an export's answers."""

import warnings

import numpy as np
import pytest
from export.models import probes

from neuronkit.core.readout import Bits, Label, TableReadout


def own_results(network, rows):
    """For each row, its results by name in the exports' order, or None."""
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    if network.runs_in_time:
        outputs = network.simulate(columns).outputs.tolist()
        names = network.output_names if len(outputs[0]) > 1 else ["prediction"]
        return [dict(zip(names, tick, strict=True)) for tick in outputs]
    outcome = network.run(columns)
    if isinstance(network.readout, TableReadout):
        return [
            by_table(network, total) if answered else None
            for total, answered in zip(outcome.sums[:, 0].tolist(), outcome.answered, strict=True)
        ]
    answers, chances = network.answers(outcome), network.chances(outcome)
    readout = network.readout
    if isinstance(readout, Bits) and len(readout.names) > 1:
        results = dict(zip(readout.names, answers.T, strict=True))
    else:
        results = {"prediction": answers}
        many = isinstance(readout, Label) and len(readout.labels) > 2
        if network.n_neurons == 1 and isinstance(readout, Bits | Label):
            results["total"] = outcome.sums[:, 0]
        if chances is not None:
            chance = chances.max(axis=1) if many else chances[:, 1]
            results["risk" if network.risks else "probability"] = chance
        elif many:
            results["score"] = (outcome.sums - network.layers[-1].thresholds).max(axis=1)
    lists = {name: values.tolist() for name, values in results.items()}
    return [
        {name: values[at] for name, values in lists.items()} if answered else None
        for at, answered in enumerate(outcome.answered)
    ]


def by_table(network, total):
    """From the model file's own fields, without the network's help."""
    readout, table = network.readout, network.readout.by_total
    results = {"prediction": None, "total": total}
    if readout.labels:
        starts = [network.threshold, *readout.higher_thresholds]
        results["prediction"] = readout.labels[sum(total >= start for start in starts)]
    for name, values in table.values.items() if table else ():
        results[name] = float(np.interp(total, table.totals, values))
    return {name: value for name, value in results.items() if value is not None}


def assert_agrees(network, rows, found, *, label=lambda label: label, without=()):
    """`found` has a list of results, or None, for each row. `label` is how labels come out."""
    wanted = own_results(network, rows)
    assert any(wanted)
    for row, own, results in zip(rows, wanted, found, strict=True):
        if own is None:
            assert results is None, row
            continue
        expected = [
            label(value)
            if name == "prediction" and network.readout.labels
            else pytest.approx(value, rel=1e-11, abs=1e-11)
            for name, value in own.items()
            if name not in without
        ]
        assert results is not None, row
        # The oracle of a net in time has only its outputs.
        assert list(results)[: len(expected) if network.runs_in_time else None] == expected, row


def own_reasons(network, row, count):
    """By a plain loop over the card's lines: the columns furthest from their safest points."""
    columns = {name: [value] for name, value in row.items()}
    outcome = network.run(columns)
    if not outcome.answered[0]:
        return [None] * count
    sign = -1 if network.readout.higher_is_safer else 1
    gaps = []
    for name in dict.fromkeys(feature.column for feature in network.inputs.features):
        others = probes(network, network.inputs.specs[name])
        varied = {key: values * len(others) for key, values in columns.items()} | {name: others}
        with warnings.catch_warnings(action="ignore"):  # One repeated row looks like drift.
            safest = min(sign * network.run(varied).sums[:, 0])
        gaps.append((round(sign * outcome.sums[0, 0] - safest, 9), name))
    ranked = [name for gap, name in sorted(gaps, key=lambda gap: -gap[0]) if gap > 0]
    return (ranked + [None] * count)[:count]


def as_people_type(rows):
    """The same rows as text: other letter case, stray spaces, padded decimals, spelt blanks."""
    blanks = ["", "?", " N/A ", "NaN", "--"]

    def retyped(value, turn):
        if value is None:
            return blanks[turn % len(blanks)]
        if isinstance(value, float):
            return [repr(value), f" {value!r} ", f"{value:+.17E}"][turn % 3]
        if value.replace(".", "", 1).isdigit():
            return value + ("00" if "." in value else ".0") * (turn % 2)
        spaced = f"  {value.replace(' ', '   ')}\t"
        wide = "".join(
            chr(ord(one) + 0xFEE0) if one.isascii() and one.isalpha() else one for one in value
        )
        forms = [value.upper(), spaced, value.swapcase(), value.replace(" ", "\u00a0") + "\n"]
        forms += [value.replace(" ", "\u2009") + ("." if value[-1].isalpha() else "")]
        forms += [wide if value.isascii() else value]
        return forms[turn % len(forms)]

    return [
        {name: retyped(value, turn + at) for at, (name, value) in enumerate(row.items())}
        for turn, row in enumerate(rows)
    ]
