"""Logistic worlds with a rare target, whose true risks are known."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.embeddings import Embeddings


class World(NamedTuple):
    cohort: Cohort
    """Everyone has every label."""
    z: Embeddings
    risk: np.ndarray

    def labelling(self, rows):
        """The cohort with the target's labels for these people only."""
        labels = np.full(len(self.cohort), np.nan)
        labels[rows] = self.cohort.labels_of("T")[rows]
        return self.cohort.with_labels("T", labels)

    def chosen(self, cases, controls):
        labels = self.cohort.labels_of("T")
        return np.r_[np.flatnonzero(labels == 1)[:cases], np.flatnonzero(labels == 0)[:controls]]

    def part(self, rows):
        return self._replace(cohort=self.cohort.take(rows), risk=self.risk[rows])


def at_rate(logits, rate):
    return expit(logits + brentq(lambda shift: expit(logits + shift).mean() - rate, -30, 30))


def world(seed=0, people=6_000, rate=0.025, sources=8, features=10, useful=True, source_rate=0.05):
    """Unless the sources are `useful`, every task's effects are drawn by themselves."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(sources + 1, 2))
    effects = rng.normal(size=features) + z @ rng.normal(0, 0.4, (2, features)) + rng.normal(0, 0.2, (len(z), features))
    effects = (effects if useful else rng.normal(0, 1.15, effects.shape)) / np.sqrt(features)
    x = rng.normal(size=(people, features))
    x[:, 1] = np.sign(x[:, 1])
    rates = np.r_[source_rate * np.exp(rng.normal(0, 0.4, sources)), rate]
    risks = np.column_stack([at_rate(x @ own, its_rate) for own, its_rate in zip(effects, rates, strict=True)])
    predictors = {"age": 55 + 10 * x[:, 0], "sex": np.where(x[:, 1] > 0, "male", "female").astype(object)}
    cohort = Cohort(
        ids=np.arange(1000, 1000 + people).astype(str).astype(object),
        predictors=predictors | {f"x{column}": x[:, column] for column in range(2, features)},
        tasks=(*(Task(f"source{number}", "source") for number in range(sources)), Task("T", "target")),
        labels=(rng.random(risks.shape) < risks).astype(np.float32),
        simulated=True,
    )
    sites = np.array(["north", "south", "west"], object)[np.arange(people) % 3]
    return World(replace(cohort, environment=sites), Embeddings.of(cohort.task_names, ["u", "v"], z), risks[:, -1])


def true_auroc(truth, predicted):
    """Over the outcomes that these true risks would give, free of their noise."""
    order = np.argsort(predicted)
    ill, well = truth[order], 1 - truth[order]
    return float(ill @ (np.cumsum(well) - well / 2) / (ill.sum() * well.sum()))


def comorbid(whole, seed, share=0.6):
    """The target's cases also get each source with chance `share`, whatever their predictors."""
    labels = whole.cohort.labels.copy()
    labels[(labels[:, -1:] == 1) & (np.random.default_rng(seed).random(labels.shape) < share)] = 1
    return whole._replace(cohort=replace(whole.cohort, labels=labels))
