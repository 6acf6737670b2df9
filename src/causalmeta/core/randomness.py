"""Random streams that depend on a seed and a purpose alone, never on what ran before."""

import hashlib
from collections.abc import Iterable

import numpy as np

from causalmeta.core.errors import InputError


def _hash(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b("\x1f".join(map(str, parts)).encode(), digest_size=8).digest())


def stream(seed: int, *purpose: object) -> np.random.Generator:
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    return np.random.default_rng([seed, _hash(*purpose)])


def permanent_random_numbers(ids: Iterable[str], seed: int, *purpose: object) -> np.ndarray:
    """A uniform number for each person, fixed by their identifier: row order and other people do not move it.

    Survey statisticians coordinate samples with such numbers (Ohlsson, 1995).
    """
    salt = _hash(seed, *purpose)
    return np.array([_hash(salt, identifier) for identifier in ids], dtype=np.uint64) / 2.0**64
