"""Results as tables of words and numbers, for the terminal, the report and the playground."""

from collections.abc import Sequence

from neuronkit.core.naming import counted
from neuronkit.evaluation.metrics import Estimate
from neuronkit.evaluation.results import ClassResults, NumberResults, Observed, Results
from neuronkit.explain.text import Section, percent, short

MOST_CONFUSION_CLASSES = 12


def measures(heading: str, results: Results) -> Section:
    if results.unanswered:
        heading += f"; {counted(results.unanswered, 'row')} too blank to predict not included"
    if isinstance(results, NumberResults):
        return Section(heading, ["", "value", ""], _number_rows(results))
    rates = [
        ("sensitivity", results.sensitivity, "of the positive rows are caught"),
        ("specificity", results.specificity, "of the negative rows are cleared"),
        ("precision", results.precision, "of the positive predictions are right"),
        ("accuracy", results.accuracy, f"majority baseline: {percent(results.baseline)}"),
    ]
    rows = [[name, percent(one.value), interval(one), gloss] for name, one, gloss in rates if one]
    if area := results.auc:
        rows.insert(
            0, ["AUC", f"{area.value:.3f}", f"{area.low:.3f}-{area.high:.3f}", "chance: 0.5"]
        )
    return Section(heading, ["", "value", "95% interval", ""], rows)


def confusion(results: ClassResults) -> Section:
    labels, counts = [str(label) for label in results.labels], results.confusion
    if len(labels) <= MOST_CONFUSION_CLASSES:
        rows = [[label, *map(_count, row)] for label, row in zip(labels, counts, strict=True)]
        return Section("True class (down) against predicted (across)", ["", *labels], rows)
    rows = [
        [label, _count(sum(counts[at])), _count(counts[at][at])] for at, label in enumerate(labels)
    ]
    return Section("By class", ["class", "rows", "right"], rows)


def totals(heading: str, observed: Sequence[Observed]) -> Section:
    rows = [
        [
            short(line.total or 0),
            _count(line.rows),
            percent(line.rate.value, 0),
            interval(line.rate, 0),
            *([] if line.risk is None else [percent(line.risk, 0)]),
        ]
        for line in observed
    ]
    header = ["total", "rows", "observed", "95% interval", "card's risk"]
    return Section(heading, header[: len(rows[0])], rows)


def interval(estimate: Estimate, decimals: int = 1) -> str:
    return f"{estimate.low * 100:.{decimals}f}-{estimate.high:.{decimals}%}"


def _number_rows(results: NumberResults) -> list[list[str]]:
    baseline = f"always guessing the mean: {results.baseline:.4g}"
    rows = [
        ["root mean squared error", f"{results.root_mean_squared_error:.4g}", baseline],
        ["mean absolute error", f"{results.mean_absolute_error:.4g}", ""],
    ]
    return rows if results.r_squared is None else [*rows, ["R²", f"{results.r_squared:.3f}", ""]]


def _count(weight: float) -> str:
    return f"{weight:,.1f}".removesuffix(".0")
