"""What a set of answers amounts to."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from causalmeta.data.embeddings import Placement
from causalmeta.expert.answers import Answers
from causalmeta.expert.belief import Draws
from causalmeta.expert.place import pool, start
from causalmeta.expert.questions import Chooser
from causalmeta.expert.settings import Posterior
from causalmeta.expert.space import Space

ELLIPSE_90 = np.sqrt(-2 * np.log(0.1))
"""The radius, in standard deviations, that holds 90% of a Gaussian in a plane."""


@dataclass(frozen=True)
class Reliability:
    expert: str
    answers: int
    tau: float
    """The posterior's geometric mean."""
    p_guessing: float
    """The posterior probability that they answer at random."""


@dataclass(frozen=True, repr=False)
class Elicitation:
    """The answers about a target, and where they put it. `adapt` takes it as its `answers`."""

    target: str
    axes: tuple[str, ...]
    placement: Placement
    answers: Answers
    nearest: tuple[str, ...]
    """Every source, by its distance from the mean."""
    experts: tuple[Reliability, ...]
    """Empty under the paper's posterior, which takes τ = 1 for everyone."""
    settled: bool
    """Whether more questions are unlikely to help."""

    def __repr__(self) -> str:
        kind = "simulated answers" if self.answers.simulated else "answers"
        return f"Elicitation({self.target}, from {len(self.answers)} {kind})"

    @property
    def mean(self) -> np.ndarray:
        return self.placement.mean

    @property
    def sd(self) -> np.ndarray:
        return np.where(np.isnan(self.mean), np.nan, self.placement.sd)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with None for a blank."""
        return {
            "target": self.target,
            "axes": list(self.axes),
            "mean": np.where(np.isnan(self.mean), np.array(None), self.mean).tolist(),
            "sd": np.where(np.isnan(self.mean), np.array(None), self.sd).tolist(),
            "answers": len(self.answers),
            "simulated": self.answers.simulated,
            "nearest": list(self.nearest),
            "experts": [asdict(expert) for expert in self.experts],
            "settled": self.settled,
        }


def conclude(chooser: Chooser, answers: Answers, posterior: Posterior) -> Elicitation:
    """Pool `answers`, which are all about the chooser's target. The placement is the one that `place` gives."""
    space = chooser.space
    belief, experts = pool(space, answers, posterior, chooser.seed)
    placement = belief.placement()
    given = [answers.by(expert) for expert in experts]
    reliabilities = [_reliability(theirs, belief.draws(number)) for number, theirs in enumerate(given)]
    best = max(range(len(given)), key=lambda n: reliabilities[n].tau * (1 - reliabilities[n].p_guessing), default=0)
    first_gain = chooser.gain(start(space, posterior, chooser.seed).draws(0), Answers())
    lengths = np.linalg.norm(space.points - space.locate(placement.mean), axis=1)
    return Elicitation(
        target=space.target,
        axes=space.sources.axes,
        placement=placement,
        answers=answers,
        nearest=tuple(space.names[row] for row in np.argsort(lengths, kind="stable")),
        experts=tuple(sorted(reliabilities, key=lambda r: r.expert)) if posterior == "particles" else (),
        settled=bool(given) and chooser.settled(belief.draws(best), given[best], first_gain),
    )


def _reliability(answers: Answers, draws: Draws) -> Reliability:
    tau = float(np.exp(draws.weights @ np.log(draws.tau)))
    return Reliability(answers.experts[0], len(answers), tau, min(float(draws.weights @ (draws.care == 0)), 1.0))


def flat_map(space: Space, outcome: Elicitation) -> dict[str, Any]:
    """The sources, nearest first, and the target with its 90% ellipse, in the plane that keeps most of their spread."""
    target = space.locate(outcome.mean)
    points = np.vstack([target, space.locate(space.sources.select(outcome.nearest).values)])
    points -= points.mean(axis=0)
    plane = np.zeros((2, points.shape[1]))
    directions = np.linalg.svd(points, full_matrices=False)[2][:2]
    plane[: len(directions)] = directions
    covariance = space.scale.scaled(outcome.placement).covariance[np.ix_(space.known, space.known)]
    variances, turn = np.linalg.eigh(plane @ covariance @ plane.T)
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    flat = points @ plane.T
    return {
        "target": flat[0].tolist(),
        "ellipse": (flat[0] + (ELLIPSE_90 * circle * np.sqrt(variances.clip(0))) @ turn.T).tolist(),
        "sources": [
            {"name": name, "description": space.description(name), "at": at}
            for name, at in zip(outcome.nearest, flat[1:].tolist(), strict=True)
        ],
    }
