"""Embeddings that are not estimated from the cohort: a user's z.csv, or a simulator's truth."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import NonNegativeFloat

from causalmeta.core.embeddings import Embeddings
from causalmeta.core.randomness import stream
from causalmeta.core.settings import BaseSettings


class GivenSettings(BaseSettings):
    file: Path | None = None
    """A z.csv. Without one, the simulator's true embeddings."""
    additive_noise: NonNegativeFloat = 0.0
    """The standard deviation of noise added to every entry (section 7.1)."""
    directional_noise: NonNegativeFloat = 0.0
    """σ_c of C.1, which turns each embedding and keeps its length."""


def perturb(embeddings: Embeddings, settings: GivenSettings, seed: int) -> Embeddings:
    """Imperfect causal discovery. The learner is not told how large the noise is."""
    z = embeddings.values
    noise = stream(seed, "embedding noise").normal(size=z.shape)
    if settings.directional_noise:
        turned = z + settings.directional_noise * _length(z) * noise / _length(noise)
        z = turned * _length(z) / np.maximum(_length(turned), np.finfo(float).tiny)
    return replace(embeddings, values=z + settings.additive_noise * noise)


def _length(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.nansum(rows**2, axis=1, keepdims=True))
