"""Simulated worlds that share no code with the networks' prior, and have other curves."""

import numpy as np
import polars as pl
from scipy.special import expit

KINDS = ("sigmoid", "polynomial", "periodic")
COHORT_ORDER = [["age", "sex"], "deprivation", "smoker", "bmi", ["sbp", "crp"], "mi"]
COHORT_PARENTS = {
    "smoker": ["age", "sex", "deprivation"],
    "bmi": ["age", "sex", "deprivation", "smoker"],
    "sbp": ["age", "sex", "smoker", "bmi"],
    "crp": ["age", "smoker", "bmi"],
    "mi": ["age", "sex", "deprivation", "smoker", "bmi", "sbp"],
}


class World:
    """Ten variables by default, with one or two edges each and Gaussian noise. Column order is random."""

    def __init__(self, kind, rng, size=10):
        self.kind, self.order = kind, rng.permutation(size)
        pairs = np.column_stack(np.triu_indices(size, 1))
        causes, effects = self.order[rng.permutation(pairs)[: size * rng.integers(1, 3)]].T
        self.graph = np.zeros((size, size), bool)
        self.graph[causes, effects] = True
        self.weights = rng.uniform(0.5, 2, (3, size, size)) * rng.choice([-1, 1], (3, size, size))
        self.noise = np.where(self.graph.any(axis=0), rng.uniform(0.4, 1, size), 1)

    def signal(self, inputs, variable):
        a, b, c = self.weights[:, self.graph[:, variable], variable]
        if self.kind == "sigmoid":
            return (1.5 * a * b * (inputs + c) / (1 + abs(b * (inputs + c)))).sum(axis=1)
        if self.kind == "periodic":
            return (a * np.sin(b * inputs + c)).sum(axis=1)
        bounded = 3 * np.tanh(inputs / 3)
        product = bounded[:, :2].prod(axis=1) / 4 if inputs.shape[1] > 1 else 0
        return (a * bounded / 2 + b * (bounded**2 - 1) / 4 + c * bounded**3 / 30).sum(axis=1) + product

    def rows(self, count, rng, treatment=None, doses=None):
        values = np.zeros((count, len(self.graph)))
        for variable in self.order:
            signal = self.signal(values[:, self.graph[:, variable]], variable)
            drawn = signal + self.noise[variable] * rng.normal(size=count)
            values[:, variable] = doses if variable == treatment else drawn
        return values


def cohort(people, rng, harm=1, bmi=None):
    """Weak effects, skewed values and a 2% outcome, with everyone's risk. `harm` scales every effect of BMI."""
    age, sex, deprivation = rng.uniform(40, 70, people), rng.random(people) < 0.5, rng.gamma(2, 1, people)
    older, poorer, noise = (age - 55) / 8.7, (deprivation - 2) / 1.4, rng.normal(size=(3, people))
    smoker = rng.random(people) < expit(0.4 * poorer + 0.3 * sex - 0.2 * older - 1.2)
    natural = np.exp(3.28 + 0.01 * older + 0.02 * (sex + poorer - smoker) + 0.16 * noise[0])
    bmi = natural if bmi is None else np.full(people, bmi)
    heavier = harm * (bmi - 27) / 4.5
    sbp = 135 + 6 * older + 5 * sex + 4 * heavier + 2 * smoker + 16 * noise[1]
    crp = np.exp(0.3 + 0.36 * heavier + 0.3 * smoker + 0.1 * older + noise[2])
    risk = expit(0.5 * older + 0.7 * sex + 0.6 * smoker + 0.15 * poorer + 0.012 * (sbp - 135) + 0.1 * heavier - 4.6)
    causes = {"age": age.round(), "sex": sex, "deprivation": deprivation, "smoker": smoker, "bmi": bmi}
    return pl.DataFrame(causes | {"sbp": sbp, "crp": crp, "mi": rng.random(people) < risk}), risk
