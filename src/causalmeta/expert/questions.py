"""Which pair of sources to ask about next."""

from dataclasses import dataclass, replace

import numpy as np

from causalmeta.core.errors import InputError
from causalmeta.core.names import fold
from causalmeta.core.randomness import stream
from causalmeta.expert.answers import Answers
from causalmeta.expert.belief import PAIRS_AT_ONCE, Draws, chance
from causalmeta.expert.settings import Choice
from causalmeta.expert.space import Space

SHORTLIST = 300
SHORTLIST_PER_QUESTION = 30
LONGEST_SHORTLIST = 3_000
SETTLED_BELOW = 0.02


@dataclass(frozen=True)
class Question:
    first: str
    second: str


@dataclass(frozen=True)
class Chooser:
    space: Space
    criterion: Choice
    seed: int
    metric: np.ndarray | None = None
    """(axes, axes) in raw units: how much a move of the target changes predictions."""

    def __post_init__(self) -> None:
        if self.criterion == "predictions" and self.metric is None:
            raise InputError("Choosing questions by their effect on predictions needs a model. Give one.")

    def choose(self, draws: Draws, asked: Answers, count: int = 1) -> list[Question]:
        """Up to `count` questions that complement each other, for an expert who has given the answers `asked`."""
        pairs, answerable = self._open_pairs(asked)
        count = min(count, len(pairs))
        if not count:
            return []
        rng = stream(self.seed, "question", fold(self.space.target), len(asked))
        if self.criterion == "random":
            chosen = pairs[rng.choice(len(pairs), count, replace=False)]
        else:
            chosen = self._best(draws, pairs, answerable, count)[0]
        # People favour one side, so the side must not depend on the disease.
        return [Question(*(self.space.names[row] for row in rng.permutation(pair))) for pair in chosen]

    def gain(self, draws: Draws, asked: Answers) -> float:
        """How much variance the best remaining question is expected to remove."""
        pairs, answerable = self._open_pairs(asked)
        by_variance = self if self.criterion == "predictions" else replace(self, criterion="variance")
        return by_variance._best(draws, pairs, answerable, 1)[1] if len(pairs) else 0.0

    def settled(self, draws: Draws, asked: Answers, first_gain: float) -> bool:
        """Whether more questions are unlikely to help, given the `gain` that the first one promised."""
        return self.gain(draws, asked) <= SETTLED_BELOW * first_gain

    def _open_pairs(self, asked: Answers) -> tuple[np.ndarray, np.ndarray]:
        """(pairs, 2) rows, and the chance of an answer to each: "can't tell" hints at an unfamiliar disease."""
        sources = len(self.space.names)
        unasked = ~np.tri(sources, dtype=bool)
        answered, shown = np.ones(sources), np.ones(sources)
        for answer in asked.pairs:
            if pair := self.space.pair(answer):
                unasked[min(pair), max(pair)] = False
                shown[list(pair)] += 1
                answered[list(pair)] += answer.closer is not None
        pairs = np.argwhere(unasked)
        return pairs, (answered / shown)[pairs].prod(axis=1)

    def _best(self, draws: Draws, pairs: np.ndarray, answerable: np.ndarray, count: int) -> tuple[np.ndarray, float]:
        """The chosen pairs, and the score of the first."""
        spread = self._spread(draws)
        if draws.plausible is not None and (near := draws.plausible[pairs].all(axis=1)).sum() >= count:
            pairs, answerable = pairs[near], answerable[near]
        longest = min(max(SHORTLIST, SHORTLIST_PER_QUESTION * count), LONGEST_SHORTLIST)
        if len(pairs) > longest:
            rough = answerable * _rough_scores(draws, None if self.criterion == "bald" else spread, pairs)
            shortlist = np.sort(np.argpartition(-rough, longest)[:longest])
            pairs, answerable = pairs[shortlist], answerable[shortlist]
        chances = np.empty((len(pairs), len(draws.weights)), draws.distances.dtype)
        for start in range(0, len(pairs), PAIRS_AT_ONCE):
            first, second = pairs[start : start + PAIRS_AT_ONCE].T
            gaps = draws.distances[second] - draws.distances[first]
            chances[start : start + PAIRS_AT_ONCE] = chance(draws.tau * gaps, draws.care)
        if self.criterion == "bald":
            scores = answerable * information_gain(chances, draws.weights)
            order, score = np.argsort(-scores, kind="stable")[:count].tolist(), float(scores.max())
        else:
            order, score = greedy_variance_reduction(chances, draws.weights, spread, answerable, count)
        return pairs[order], score

    def _spread(self, draws: Draws) -> np.ndarray:
        """The draws about their mean, in coordinates whose squared length is the loss."""
        centred = draws.points - draws.weights @ draws.points
        if self.criterion != "predictions" or self.metric is None or draws.basis is None:
            return centred
        metric = draws.basis @ self.metric[np.ix_(self.space.known, self.space.known)] @ draws.basis.T
        if not np.trace(metric) > 0:  # a model that ignores the embedding prefers no direction
            return centred
        values, vectors = np.linalg.eigh(metric / np.trace(metric))
        return centred @ (vectors * np.sqrt(values.clip(0))).astype(centred.dtype)


def information_gain(chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """BALD (Equation 9) for each row of (pairs, draws) chances that the first disease is called closer."""

    def entropy(p: np.ndarray) -> np.ndarray:
        p = p.clip(1e-6, 1 - 1e-6)
        return -p * np.log(p) - (1 - p) * np.log(1 - p)

    return entropy(chances @ weights) - entropy(chances) @ weights


def greedy_variance_reduction(
    chances: np.ndarray, weights: np.ndarray, spread: np.ndarray, answerable: np.ndarray, count: int
) -> tuple[list[int], float]:
    """Rows of `chances` in the order of the variance that they remove, and how much the first removes.

    A yes-or-no answer y removes exactly |Cov(z, y)|² / Var(y) on average. Later questions are scored by the same
    formula, after regressing z and their answers on the answers to those already chosen.
    """
    mean = chances @ weights
    variance = mean * (1 - mean)
    covariance = chances @ (spread * weights[:, None])
    explained = np.zeros((count, len(chances)))
    order: list[int] = []
    gains = []
    while True:
        scores = answerable * (covariance**2).sum(axis=1) / np.maximum(variance, 1e-6)
        scores[order] = -1
        best = int(scores.argmax())
        order.append(best)
        gains.append(float(scores[best]))
        if len(order) == count:
            return order, gains[0]
        sd = np.sqrt(max(variance[best], 1e-6))
        shared = (chances @ (weights * chances[best]) - mean * mean[best] - explained[:, best] @ explained) / sd
        explained[len(order)] = shared
        covariance = covariance - np.outer(shared, covariance[best] / sd)
        variance = variance - shared**2


def _rough_scores(draws: Draws, spread: np.ndarray | None, pairs: np.ndarray) -> np.ndarray:
    """The variance that each pair would remove if Δ were Gaussian: of the place, or without `spread` of Δ itself.

    This needs only the moments of the distances, so it costs far less than scoring every pair on every draw.
    """
    first, second = pairs.T

    def of_differences(products: np.ndarray) -> np.ndarray:
        return np.maximum(products[first, first] + products[second, second] - 2 * products[first, second], 0)

    # Only differences count, and what all distances share would swamp them in single precision.
    relative = draws.distances - draws.distances.mean(axis=0)
    mean = relative @ draws.weights
    centred = (relative - mean[:, None]) * np.sqrt(draws.weights)
    signal = of_differences(centred @ centred.T)
    total = signal + np.exp(-2 * draws.weights @ np.log(draws.tau))
    if spread is not None:
        covariance = centred @ (spread * np.sqrt(draws.weights)[:, None])
        signal = of_differences(covariance @ covariance.T)
    # φ(t)² / (Φ(t) Φ(-t)) falls off about as exp(-0.4 t²).
    return signal / total * np.exp(-0.4 * (mean[first] - mean[second]) ** 2 / total)
