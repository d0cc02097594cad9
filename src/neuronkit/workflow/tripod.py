"""The TRIPOD+AI checklist (Collins and others, 2024): what a report answers, and what it cannot."""

from typing import TYPE_CHECKING, NamedTuple

from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.evaluation.evidence import Evidence
from neuronkit.evaluation.results import Results
from neuronkit.explain.words import rule, title
from neuronkit.workflow.fit_result import REWEIGHTED, FitResult

if TYPE_CHECKING:
    from neuronkit.workflow.evaluating import Evaluation

_FOR_DEVELOPMENT = {"9a", "12a", "12b", "12c", "15", "22", "27a", "27b"}
_FOR_EVALUATION = {"12f", "12g", "20c", "24"}
_ASK = "Not examined here. Report it if it applies."
# Each item's topic, and what only the author can add.
_ITEMS = {
    "1": ("Title", "Name the population and the outcome, and say what kind of study it is."),
    "2": ("Abstract", "Follow the checklist for abstracts."),
    "3a-c": ("Background", "The clinical need, who would use the model, and known inequalities."),
    "4": ("Objectives", "What the study set out to do."),
    "5a": ("Data sources", "Where the rows came from, and whom they represent."),
    "5b": ("Dates", "When recruitment and follow-up began and ended."),
    "6a-c": ("Participants", "The setting, who was eligible, and any treatments."),
    "7": ("Data preparation", "Any cleaning before the table was read."),
    "8a-c": ("Outcome", "Its definition and time horizon, who judged it, and any blinding."),
    "9a": ("Choice of predictors", "Why the table has these columns."),
    "9b-c": ("Predictors", "How, when and by whom each was measured, and any blinding."),
    "10": ("Sample size", "Why this many rows are enough."),
    "11": ("Missing data", "Why values are missing."),
    "12a": ("Use of the data", ""),
    "12b": ("Handling of predictors", ""),
    "12c": ("Model building", "Why this kind of model, and every setting that you tried."),
    "12d": ("Clusters", "Whether the rows come from several centres."),
    "12e": ("Measures", ""),
    "12f": ("Updating", ""),
    "12g": ("Predictions", ""),
    "13": ("Class imbalance", "Any sampling by outcome before the table was made."),
    "14": ("Fairness", "Which groups matter, and what was done for them."),
    "15": ("Output", "Why this threshold suits the decision."),
    "16": ("Training against evaluation", "Differences in setting, eligibility and definitions."),
    "17": ("Ethics", "The approval, and consent or its waiver."),
    "18a-f": ("Open science", "Funding, interests, protocol, registration, data and code."),
    "19": ("Public involvement", "How patients and the public took part, if they did."),
    "20a": ("Flow of participants", "Exclusions before the table was made."),
    "20b": ("Characteristics", "Demographics, dates and treatments."),
    "20c": ("Comparison with training", ""),
    "21": ("Numbers analysed", ""),
    "22": ("The model", "Any limits on its reuse."),
    "23a": ("Performance", ""),
    "23b": ("Performance by cluster", ""),
    "24": ("Updated model", ""),
    "25": ("Interpretation", "What the results mean, for fairness too."),
    "26": ("Limitations", "Biases, and how far the results carry."),
    "27a": ("Poor inputs in use", "What a user should do about a doubtful value."),
    "27b": ("Users", "What they must do, and the skill that it takes."),
    "27c": ("Next steps", "What research should follow."),
}


class Item(NamedTuple):
    """`reported` is what this report gives, and `left` what the author must still write."""

    number: str
    topic: str
    reported: str
    left: str


def for_development(result: FitResult) -> list[Item]:
    network, facts, results = result.network, result.facts, result.held_out or result.training
    used = counted(len(network.inputs.specs), "column")
    validation = f"Validation was skipped: {result.not_validated}."
    if result.held_out:
        validation = f"Validated by {result.method}."
    classes = zip(network.readout.labels, facts.class_rows, strict=False)
    counts = ", ".join(f"{rows:,} {label}" for label, rows in list(classes)[:12])
    handling = "Numbers were standardised for learning, and each category is a 0/1 input."
    if network.card:
        handling = "Numbers are cut into bands and categories grouped, as the card shows."
    reported = _shared(network, result, results, facts.group, facts.weighting) | {
        "7": f"{counted(len(facts.left_out), 'column')} left out, with reasons under The data.",
        "9a": f"All {facts.columns:,} usable columns were offered, and the model reads {used}.",
        "10": f"Events per parameter: {result.events_per_parameter}.",
        "12a": f"The model learned from {counted(facts.rows, 'row')}. {validation}",
        "12b": handling,
        "12c": f"{title(network)}. {result.fit.summary} {validation}",
        "15": rule(network),
        "20a": f"{counted(facts.rows, 'row')} with an outcome{counts and ': '}{counts}.",
        "21": f"{facts.rows:,} learned from; {results.rows if result.held_out else 0:,} held out.",
        "22": "The card above is the whole model." if network.card else "See the model file.",
        "27a": "Predictions carry a note for blanks, new categories and values far out of range.",
    }
    if result.reweighted:
        reported["13"] = f"No resampling. {REWEIGHTED}"
    if result.split_column:
        reported["12d"] = validation
        reported["23b"] = f"See the tables by {result.split_column}."
    return _items(reported, _FOR_EVALUATION)


def for_evaluation(result: "Evaluation") -> list[Item]:
    results = result.results
    rows = f"{counted(results.rows, 'row')} measured; {results.unanswered:,} too blank to predict."
    reported = _shared(result.network, result, results, result.group, result.weighting) | {
        "12f": "None.",
        "12g": f"By neuronkit, from the model shown here. {rule(result.network)}",
        "20a": f"{rows} Rows with no outcome are counted under The data.",
        "21": rows,
        "24": "The model was not updated.",
    }
    if result.updated:
        reported["12f"] = f"The card's {result.updated} were fitted to these rows."
        reported["24"] = "See the card, and the results before and after updating."
    if result.stability:
        reported["16"] = reported["20c"] = "See Population stability."
    if result.comparison:
        reported["12e"] += f" Compared with {result.comparison.other} by a paired test."
    return _items(reported, _FOR_DEVELOPMENT)


def _shared(
    network: Network, found: Evidence, results: Results, group: str | None, weighting: str | None
) -> dict[str, str]:
    by = ", ".join(found.subgroups)
    blanks = "No cell that was read is blank."
    if with_blanks := sum(bool(one.rows) for one in found.blanks.values()):
        use = "scored by the card's own rule" if network.card else "filled in as the model shows"
        blanks = f"Blanks, in {counted(with_blanks, 'column')}, are {use}."
    reported = {
        "11": f"{blanks} Rows with no outcome are left out.",
        "12e": results.methods,
        "13": f"No resampling. Rows were weighted ({weighting})."
        if weighting
        else "No resampling.",
        "20b": "See Each line and The data." if found.lines else "See The data.",
        "23a": f"See the results{by and ', overall and by '}{by}.",
    }
    if group:
        reported["12d"] = f"Intervals allow for rows that share a value of {group}."
    if by:
        reported["14"] = f"Results are given by {by}."
    return reported


def _items(reported: dict[str, str], skipped: set[str]) -> list[Item]:
    """An item that software could fill, but was not asked to, is the author's too."""
    return [
        Item(number, topic, reported.get(number, ""), left if number in reported else left or _ASK)
        for number, (topic, left) in _ITEMS.items()
        if number not in skipped
    ]
