"""A card for time to event: the risk by each horizon at each total."""

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.columns import Categories, Column
from neuronkit.core.forward import run_columns
from neuronkit.core.naming import listed
from neuronkit.core.network import Network
from neuronkit.data.follow_up import event_by, free_at, require_events, require_horizons
from neuronkit.data.targets import EventTarget
from neuronkit.kernels.losses import Loss, total
from neuronkit.kernels.risk_sets import CoxLoss, at_risk
from neuronkit.learn.cards.assembly import Assembly
from neuronkit.learn.cards.calibration import fit_risks, rows_by_total, trend
from neuronkit.learn.cards.outcomes import CardOutcome, Detail, Finished, expected_answers
from neuronkit.learn.cards.reference import Reference

# Hazards are plainly not proportional if a hazard ratio changes by this factor and by this many
# standard errors. Lower limits would warn of the slight fading that most real cohorts show.
_PLAIN_CHANGE, _PLAIN_ERRORS = 2.0, 4.0
# Enough rows to see a plain change.
_CHECKED_ROWS = 50_000
# Keeps a curve to fit where no row, or every row, has the event by a horizon.
_LEAST_RISK = 1e-9


class EventTimes(CardOutcome):
    """The total ranks the rows at every time, and each horizon has risks of its own."""

    detail = Detail(extra_cuts_per_column=1, most_column_cuts=8, cut_cost_factor=0.25)

    def loss(self, weights: FloatArray) -> Loss:
        """An event counts by the rows that outlast it, as in Harrell's C (Gehan, 1965).

        Under proportional hazards that estimates the same ratios. Where they drift it gives
        their average (Schemper, Wakounig and Heinze, 2009), which ranks better.
        """
        require_events(self.dataset.answers, self.dataset.target.name)
        loss = CoxLoss.of(self.dataset.answers, weights)
        worth = loss.targets * at_risk(loss.ranks, weights)[loss.ranks]
        worth *= total(weights, worth) / total(weights, worth**2)  # Kish's effective events.
        return loss._replace(targets=worth).profiled(np.ones(len(weights)))

    def finished(self, card: Assembly, reference: Reference | None) -> Finished:
        target, answers = self.dataset.target, self.dataset.answers
        assert isinstance(target, EventTarget)
        network = card.network(target.card_readout())
        return Finished(_with_risks(network, card.scored, answers, self.counts(card), reference))

    @staticmethod
    def recalibrated(
        card: Network, scored: FloatArray, answers: FloatArray, counts: FloatArray
    ) -> Network:
        return _with_risks(card, scored, answers, counts, None)

    def cautions(self, card: Network) -> tuple[str, ...]:
        """Compare hazard ratios before and after half of the events (Schoenfeld, 1980)."""
        rows = np.flatnonzero(self.dataset.row_weights)
        dataset = self.dataset.take(rows[:: 1 + len(rows) // _CHECKED_ROWS])
        weights = dataset.row_weights if dataset.observations is None else dataset.observations
        loss, columns = CoxLoss.of(dataset.answers, weights), dataset.columns()
        totals = run_columns(card, columns).sums[:, 0]
        ratios = hazard_ratios(loss, totals)
        so_far = np.bincount(loss.ranks, weights * loss.targets).cumsum()
        early = loss.ranks <= so_far.searchsorted(so_far[-1] / 2)
        exposures = loss.profiled(ratios).exposures
        before = np.minimum(exposures, exposures[early].max())
        observed = weights * loss.targets * [early, ~early]
        cells = np.array([observed, weights * ratios * [before, exposures - before]])
        changing = [name for name, column in columns.items() if _changes(cells, column)]
        if not (changing or _changes(cells, totals)):
            return ()
        return (
            f"Hazards are not proportional: the effect of {listed(changing) or 'the total'} "
            "changes plainly with time. Each horizon's risks are fitted apart, but one set of "
            "points cannot suit them all. Check the AUC at the horizon that matters, or fit a "
            "card to the follow-up cut off there.",
        )


def hazard_ratios(loss: CoxLoss, totals: FloatArray | IntArray) -> FloatArray:
    """Each row's, from a Cox regression on the total alone, by Newton's method."""
    events = np.bincount(loss.ranks, loss.weights * loss.targets)
    scaled, slope = (totals - totals.mean()) / (np.ptp(totals) or 1), 0.0
    for _ in range(25):
        ratios = np.exp(slope * scaled)
        size, first, second = (
            at_risk(loss.ranks, loss.weights * ratios * scaled**power) for power in range(3)
        )
        gradient = (loss.weights * loss.targets * scaled).sum() - (events * first / size).sum()
        step = gradient / ((events * (second / size - (first / size) ** 2)).sum() + 1e-9)
        if abs(step) < 1e-4:
            break
        slope += np.clip(step, -2, 2)
    return np.asarray(ratios)


def _with_risks(
    card: Network,
    scored: FloatArray | IntArray,
    answers: FloatArray,
    counts: FloatArray,
    reference: Reference | None,
) -> Network:
    """Each horizon is a two-class risk, so the table holds where hazards are not proportional.

    A row censored before it counts by its chance of the event in the time left, under a Cox model.
    """
    readout, kept = card.readout, counts > 0
    assert card.card is not None
    scored, answers, counts = scored[kept], answers[kept], counts[kept]
    if not reference:  # A fit's horizons suit its whole table, and one fold may fall just short.
        require_horizons(answers, readout.horizons, readout.target)
    loss, totals, table = CoxLoss.of(answers, counts), card.card.totals, []
    ratios = reference.predictions[kept] if reference else hazard_ratios(loss, scored)
    baseline = _baseline(loss, ratios)
    usual = np.exp(trend(scored, np.log(ratios), counts, totals))
    for horizon in readout.horizons:
        by_then = baseline[abs(answers) <= horizon].max(initial=_LEAST_RISK)
        left = -np.expm1(np.minimum(baseline - by_then, 0) * ratios)
        chances = np.where(event_by(answers, horizon), 1.0, left * ~free_at(answers, horizon))
        if reference:
            chances = expected_answers(chances, -np.expm1(-by_then * ratios), reference)
        ill, well = rows_by_total(
            totals, scored, chances.clip(_LEAST_RISK, 1 - _LEAST_RISK), counts
        )
        # Risks follow proportional odds or proportional hazards, whichever fits better.
        hazards = by_then * usual
        scales = totals, np.log(-np.expm1(-hazards)) + hazards
        fits = [fit_risks(scale, ill, well) for scale in scales if (np.diff(scale) > 0).all()]
        table.append(max(fits, key=lambda fit: ill @ np.log(fit) + well @ np.log1p(-fit)))
    return card.with_table(totals, np.maximum.accumulate(table))


def _baseline(loss: CoxLoss, ratios: FloatArray) -> FloatArray:
    """The cumulative hazard at each row's time (Kalbfleisch and Prentice, 1973; Efron, 1977).

    Tied events leave the risk set one after another. Breslow's would understate the risks there.
    """
    events = np.bincount(loss.ranks, loss.weights * loss.targets)
    leaving = np.bincount(loss.ranks, loss.weights * loss.targets * ratios)
    shares = np.minimum(leaving / at_risk(loss.ranks, loss.weights * ratios), 1 - 1e-12)
    return np.asarray((-np.log1p(-shares) * events / (leaving + 1e-300)).cumsum()[loss.ranks])


def _changes(cells: FloatArray, column: Column) -> bool:
    """`cells` has the events that were [observed or expected, early or late, row]."""
    sides: list[BoolArray]
    if isinstance(column, Categories):
        sides = [column.codes == code for code in np.argsort(-column.counts())[:5]]
    else:
        known = np.sort(column[~np.isnan(column)])
        cuts = known[len(known) * np.arange(1, 4) // 4] if len(known) else ()
        sides = [side for cut in set(cuts) for side in (column >= cut, column > cut)]
    for side in sides:
        # Half an event in each cell keeps the logarithms finite (Haldane, 1956).
        inside = cells @ side
        observed, expected = np.stack([inside, cells.sum(axis=2) - inside], axis=1) + 0.5
        change = abs(np.diff(np.diff(np.log(observed / expected)), axis=0).item())
        if change > max(np.log(_PLAIN_CHANGE), _PLAIN_ERRORS * np.sqrt((1 / observed).sum())):
            return True
    return False
