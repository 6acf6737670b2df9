"""Simulated worlds that share no code with the networks' prior, and have other curves. For reporting only."""

import numpy as np

KINDS = ("sigmoid", "polynomial", "periodic")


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
