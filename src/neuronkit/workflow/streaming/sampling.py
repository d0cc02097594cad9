"""A card for a table too large for memory: its points from a sample, and its risks from all rows.

A rare class is oversampled and weighted back down, as in a case-cohort study (Prentice, 1986).
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import TextColumn
from neuronkit.core.features import OneOf
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.evaluation.metrics import Sample
from neuronkit.evaluation.predictions import Predictions, tally
from neuronkit.evaluation.validation import Validation
from neuronkit.learn.registry import Fit, Learner, stage
from neuronkit.workflow.fitting import InMemory, Job
from neuronkit.workflow.streaming.choosing import sample_rows
from neuronkit.workflow.streaming.first_pass import FirstPass

# Each class gets at least this part of an even share of the sample, or else all of its rows.
LEAST_SHARE = 0.5


class Sampled(InMemory):
    """The sample is learned from and cross-validated as a table in memory is."""

    def __init__(self, read: FirstPass, job: Job) -> None:
        self._read, self.notes = read, tuple(read.notes)
        self._is_whole = read.n_rows <= (size := sample_rows(len(read.template.columns())))
        if self._is_whole:
            self._keep(Dataset.joined(list(read.datasets("Sampling"))), job)
        else:
            self._keep(self._draw(size, job.seed), job)
        self.facts = read.facts(read.cases)

    def learn(self, learner: Learner[Any]) -> Fit:
        if self._is_whole:
            return super().learn(learner)
        fit = learner.learn_sample(self.sample, self._recount, stage(self._job.status, "Learning"))
        sample = counted(len(self.sample), "row")
        if self.sample.worth:
            sample += ", with more of the rarer outcomes"
        note = (
            f"The card's lines and points come from a random sample of {sample}. "
            "All the rows then say what each total means."
        )
        return replace(fit, notes=(note, *fit.notes))

    def learned_from(self) -> Iterable[Dataset]:
        return [self.sample] if self._is_whole else self._read.datasets("Counting")

    def validate(self, learner: Learner[Any], network: Network) -> Validation:
        found = super().validate(learner, network)
        if self._is_whole or not found.held_out:
            return found
        return replace(found, method=f"{found.method}, in a sample of the rows")

    def _draw(self, size: int, seed: int) -> Dataset:
        """A tally gives a sample of its cases, one to a row."""
        read, random = self._read, np.random.default_rng([seed, 1])
        cases = read.cases.clip(1)
        rates = np.maximum(size / cases.sum(), LEAST_SHARE * size / len(cases) / cases).clip(max=1)
        parts = []
        for dataset in read.datasets("Sampling"):
            rate = rates[dataset.target.strata(dataset.answers)]
            if dataset.cases is None:
                parts.append(dataset.take(np.flatnonzero(random.random(len(rate)) < rate)))
            else:
                rows = np.arange(len(rate)).repeat(random.binomial(dataset.cases.astype(int), rate))
                parts.append(replace(dataset.take(rows), weights=None, weighting="sampling"))
        sample = Dataset.joined(parts)
        if rates.min() == rates.max():
            return sample
        strata, own = sample.target.strata(sample.answers), sample.row_weights
        stands_for = cases[strata] / np.bincount(strata)[strata]
        # The rarest class holds most of the evidence, so its rows count as they would in memory.
        worth = (own @ stands_for) / (own**2 @ stands_for) / stands_for.min()
        return replace(sample, weights=own * stands_for, worth=float(worth))

    def _recount(self, inputs: Inputs, points: FloatArray) -> tuple[Inputs, Dataset]:
        inputs = self._as_in_whole_table(inputs)

        def scored(part: Dataset) -> Predictions:
            answered = inputs.answerable(part.columns())
            totals = inputs.encode(part.columns()) @ points * answered
            return Predictions(part.answers, answered, Sample(part.row_weights), totals)

        found = tally(map(scored, self._read.datasets("Scoring"))).compact()
        totals, weights = np.where(found.answered, found.scores, np.nan), found.sample.weights
        rows = Dataset({"total": totals}, found.truth, self.sample.target, weights)
        if self.facts.weighting != "sampling":
            return inputs, replace(rows, weighting="counts")
        squares = found.sample.squared_shares * weights**2
        return inputs, replace(rows, worth=weights.sum() / squares.sum(), squares=squares)

    def _as_in_whole_table(self, inputs: Inputs) -> Inputs:
        """With its ranges and categories. One that the sample missed scores as a new one does."""
        features, whole = list(inputs.features), self._read.stand_ins
        specs = [whole.spec(name, whole.columns()[name]) for name in inputs.specs]
        for spec, seen in zip(specs, inputs.columns, strict=True):
            if isinstance(spec, TextColumn) and isinstance(seen, TextColumn):
                missed = sorted(set(spec.categories) - set(seen.categories))
                for at, one in enumerate(features):
                    if isinstance(one, OneOf) and one.column == spec.name and one.unseen:
                        features[at] = one.but(categories=(*one.categories, *missed))
        return Inputs(specs, features, inputs.order)
