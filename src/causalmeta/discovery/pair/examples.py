"""The evidence of simulated pairs. It is the costly part of a calibration, so it is saved apart from the fit."""

from typing import NamedTuple, Self

import numpy as np

from causalmeta.data.files import PathLike, atomic_file
from causalmeta.data.progress import progress
from causalmeta.discovery.pair.evidence import evidence_bounds
from causalmeta.discovery.pair.features import describe
from causalmeta.discovery.pair.sample import prepare
from causalmeta.discovery.pair.simulate import UNDECIDABLE, simulate_pair

TRAINING_SEED, CALIBRATION_SEED = 1_000_001, 1_000_002
"""Of the simulator. The benchmark's seeds are below these."""


class Examples(NamedTuple):
    """The true cause comes first in each."""

    family: np.ndarray
    features: np.ndarray
    bounds: np.ndarray
    """Empty where the GPLVM was not run."""

    @property
    def target(self) -> np.ndarray:
        return np.where(np.isin(self.family, UNDECIDABLE), 0.5, 1)

    def save(self, path: PathLike) -> None:
        with atomic_file(path) as staged:
            np.savez(staged, *self)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with np.load(path) as arrays:
            return cls(*arrays.values())


def make_examples(pairs: int, with_gplvm: bool) -> Examples:
    families, features, bounds = [], [], []
    for number in progress(range(pairs), "Simulated pairs"):
        simulated = simulate_pair(CALIBRATION_SEED if with_gplvm else TRAINING_SEED, number)
        sample = prepare(simulated.pair, seed=number)
        if not sample.orientation:
            continue
        families.append(simulated.family)
        features.append(describe(sample)[:: sample.orientation])
        if with_gplvm:
            bounds.append(evidence_bounds([sample])[0, :: sample.orientation])
    return Examples(np.array(families), np.array(features), np.array(bounds))
