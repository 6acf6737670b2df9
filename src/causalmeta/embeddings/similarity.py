"""How alike two meanings are: the cosine of their centred sentence vectors, blended with the ICD tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from causalmeta.core import icd
from causalmeta.core.errors import InputError
from causalmeta.embeddings.encoder import ENCODER, encode
from causalmeta.embeddings.meanings import codes_in, needs_encoder

VECTORS = Path(__file__).with_name("name_vectors") / "vectors.npz"
TREE_SHARE = 0.2
LEVELS = ("chapter", "block", "category")
LEAST_COSINE = 0.7
"""Free text hangs in the tree at the nearest title, if that is this close."""
PROBE = "ICD10:J45"


@dataclass(frozen=True)
class Point:
    vector: np.ndarray
    """Of unit length."""
    codes: tuple[icd.Code, ...]
    """Where it hangs in the tree, if anywhere."""


@dataclass(frozen=True)
class Shipped:
    rows: dict[str, int]
    vectors: np.ndarray
    centre: np.ndarray

    @classmethod
    @cache
    def load(cls) -> Self:
        with np.load(VECTORS) as file:
            rows = {key.decode(): row for row, key in enumerate(file["keys"].tolist())}
            return cls(rows, file["vectors"], file["centre"])

    def of(self, key: str) -> np.ndarray:
        return _unit(self.vectors[self.rows[key]].astype(float))

    def of_code(self, code: icd.Code) -> np.ndarray:
        """A subdivision lies halfway to its category, since its title often leaves the disease unsaid."""
        category = str(code).removesuffix(code.code) + code.category
        return _unit(self.of(category) + self.of(str(code)[: len(category) + 1]))


def points_of(meanings: Sequence[str], vocabulary: str, encoder: Path | None) -> dict[str, Point]:
    shipped, points = Shipped.load(), {}
    texts = sorted({meaning for meaning in meanings if needs_encoder([meaning])})
    for meaning in set(meanings) - {"", *texts}:
        codes = codes_in(meaning)
        vectors = [shipped.of_code(code) for code in codes] or [shipped.of(meaning)]
        points[meaning] = Point(_unit(np.sum(vectors, axis=0)), codes)
    return points | (_encoded(texts, vocabulary, encoder) if texts else {})


def similarities(rows: Sequence[Point], columns: Sequence[Point]) -> np.ndarray:
    """(rows, columns), at most 1."""
    vectors = np.array([point.vector for point in (*rows, *columns)])
    branches = _branches([*rows, *columns])
    cosine, tree = (part[: len(rows)] @ part[len(rows) :].T for part in (vectors, branches))
    return (1 - TREE_SHARE) * cosine + TREE_SHARE * tree


def _branches(points: Sequence[Point]) -> np.ndarray:
    """Rows whose products are the share of the tree's levels at which two codes agree."""
    levels = []
    for level in LEVELS:
        nodes = [[(code.vocabulary, getattr(code, level)) for code in point.codes] for point in points]
        places = {node: place for place, node in enumerate(sorted({node for own in nodes for node in own}))}
        counts = [np.bincount(np.array([places[node] for node in own], int), minlength=len(places)) for own in nodes]
        levels.append(_unit(np.array(counts, float)))
    return np.hstack(levels) / np.sqrt(len(LEVELS))


def _encoded(texts: Sequence[str], vocabulary: str, encoder: Path | None) -> dict[str, Point]:
    shipped = Shipped.load()
    found = encode([icd.title_of(PROBE), *texts], encoder)
    if found.shape[1] != len(shipped.centre) or _unit(found[0] - shipped.centre) @ shipped.of(PROBE) < 0.98:
        raise InputError(f"The sentence encoder is not {ENCODER}, which the codes' vectors come from. Give that one.")
    keys = [key for key in shipped.rows if key.startswith("ICD9:" if vocabulary == "icd9" else "ICD10:")]
    titles = _unit(shipped.vectors[[shipped.rows[key] for key in keys]].astype(np.float32))
    points = {}
    for text, vector in zip(texts, _unit(found[1:] - shipped.centre), strict=True):
        cosines = titles @ vector
        nearest = codes_in(keys[cosines.argmax()]) if cosines.max() >= LEAST_COSINE else ()
        points[text] = Point(vector.astype(float), nearest)
    return points


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
