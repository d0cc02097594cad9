"""`neuronkit evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from neuronkit.cli.options import (
    CARD_SCALE,
    FOLLOW_UP,
    ROWS,
    Everything,
    Json,
    ModelArgument,
    Report,
    TableArgument,
    check_outputs,
    reads_table,
    with_settings,
)
from neuronkit.cli.terminal import counting_rows, note, save_model, say, say_json
from neuronkit.core.errors import NeuronkitError, setting

if TYPE_CHECKING:
    from neuronkit.evaluation.population import Shift
    from neuronkit.tables.reading import ReadOptions

_REFITTING = {f"{topic}, with --refit": own for topic, own in CARD_SCALE.items()}


@reads_table
@with_settings({"Rows": ROWS, "Time to event": FOLLOW_UP, **_REFITTING})
def evaluate(
    model: ModelArgument,
    table: TableArgument,
    target: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The true answers, if not under the model's name."),
    ] = None,
    against: Annotated[
        Path | None, Option(metavar="MODEL", help="Compare with this model, by a paired test.")
    ] = None,
    report: Report = None,
    stability: Annotated[
        bool, Option("--stability", help="Only a card's drift from training. It needs no answers.")
    ] = False,
    recalibrate: Annotated[
        bool, Option("--recalibrate", help="Refit a card's risks or estimates, and save a copy.")
    ] = False,
    refit: Annotated[
        bool, Option("--refit", help="Learn new points for a scorecard's lines, and save a copy.")
    ] = False,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", help="The copy; MODEL.recalibrated.json or .refitted.json by default."
        ),
    ] = None,
    everything: Everything = False,
    json: Json = False,
    *,
    settings: dict[str, Any],
    reading: "ReadOptions",
) -> None:
    """Judge a model on a table that has the true answers."""
    from neuronkit.core.model_file import load
    from neuronkit.workflow import evaluating, updating
    from neuronkit.workflow.previewing import Batches

    network = load(model)
    if refit and recalibrate:
        raise NeuronkitError("--refit recalibrates too, so leave out --recalibrate.")
    for name in (name for own in _REFITTING.values() for name in own):
        if name in settings and not refit:
            raise NeuronkitError(f"{setting(name)} is for the card that --refit makes.")
    if "horizons" in settings and not (recalibrate or refit):
        raise NeuronkitError(
            "A card has risks for its own horizons. For others, add --recalibrate."
        )
    if output and not (recalibrate or refit):
        raise NeuronkitError("--output is for the card that --recalibrate or --refit makes.")
    if stability and ("by" in settings or against or report or recalibrate or refit):
        raise NeuronkitError(
            "--stability reads no answers, which --by, --against, --report, --recalibrate and "
            "--refit need."
        )
    if recalibrate or refit:
        output = output or model.with_suffix(".refitted.json" if refit else ".recalibrated.json")
    check_outputs([output, report], [model, table, *filter(None, [against])])
    batches = Batches(table, reading, counting_rows)
    if stability:
        shifts = evaluating.stability(
            network, batches, settings.get("row_weight"), settings.get("weighting")
        )
        _say_stability(shifts, everything, json)
        return
    if recalibrate or refit:
        renew = updating.refit if refit else updating.recalibrate
        network, evaluation = renew(network, batches, target, against=against, **settings)
    else:
        evaluation = evaluating.evaluate(network, batches, target, against=against, **settings)
    save_model(network, output)  # First, so that a closed pipe cannot lose the model.
    if report is not None:
        evaluation.report(report)
        note(f"Wrote the report to {report}.")
    note(*evaluation.notes)
    if json:
        say_json(evaluation.as_json())
    else:
        say(f"{network}\n\n{evaluation.text(everything)}" if refit else evaluation.text(everything))


def _say_stability(shifts: tuple["Shift", ...], everything: bool, json: bool) -> None:
    import msgspec

    from neuronkit.evaluation.population import shares_section, stability_section

    if json:
        say_json({"stability": msgspec.to_builtins(shifts)})
    else:
        shown = stability_section(shifts) + (shares_section(shifts) if everything else [])
        say("\n\n".join(map(str, shown)))
