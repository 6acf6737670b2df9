"""What a set of answers amounts to."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from causalmeta.core.embeddings import Placement
from causalmeta.expert.answers import Answers
from causalmeta.expert.belief import Draws
from causalmeta.expert.neighbours import Neighbours
from causalmeta.expert.place import pool, start
from causalmeta.expert.questions import Chooser
from causalmeta.expert.settings import Posterior
from causalmeta.expert.titles import Disease

CLOSEST = 5
LISTED = 10


@dataclass(frozen=True)
class Reliability:
    expert: str
    answers: int
    tau: float
    """The posterior's geometric mean."""
    p_guessing: float
    """The posterior probability that they answer at random, or as if about another disease."""


@dataclass(frozen=True)
class Ranked:
    disease: Disease
    chance: float
    """Of being among the `Elicitation.top` closest sources."""


@dataclass(frozen=True, repr=False)
class Elicitation:
    """The answers about a target, and where they put it. `adapt` takes it as its `answers`."""

    disease: Disease
    axes: tuple[str, ...]
    placement: Placement
    answers: Answers
    ranking: tuple[Ranked, ...]
    """Every source, the closest first."""
    top: int
    experts: tuple[Reliability, ...]
    """Empty under the paper's posterior, which takes τ = 1 for everyone."""
    settled: bool
    """Whether more questions are unlikely to help."""

    def __repr__(self) -> str:
        kind = "simulated answers" if self.answers.simulated else "answers"
        return f"Elicitation({self.target}, from {len(self.answers)} {kind})"

    @property
    def target(self) -> str:
        return self.disease.name

    @property
    def nearest(self) -> tuple[str, ...]:
        return tuple(entry.disease.name for entry in self.ranking)

    @property
    def mean(self) -> np.ndarray:
        return self.placement.mean

    @property
    def sd(self) -> np.ndarray:
        return np.where(np.isnan(self.mean), np.nan, self.placement.sd)

    @property
    def basis(self) -> str:
        """Whose answers these are, in words."""
        count, kind = len(self.answers), "simulated answer" if self.answers.simulated else "answer"
        who = [expert or "an unnamed expert" for expert in self.answers.experts]
        whose = f"pooled from {', '.join(who[:-1])} and {who[-1]}" if len(who) > 1 else f"by {''.join(who)}"
        return f"{count} {kind}{'s' * (count != 1)} {whose}"

    @property
    def meaning(self) -> str:
        return f"chance of being {f'among the {self.top} closest' if self.top > 1 else 'the closest'}"

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with None for a blank."""
        return {
            "target": self.target,
            "axes": list(self.axes),
            "mean": np.where(np.isnan(self.mean), np.array(None), self.mean).tolist(),
            "sd": np.where(np.isnan(self.mean), np.array(None), self.sd).tolist(),
            "answers": len(self.answers),
            "simulated": self.answers.simulated,
            "named": self.answers.closest,
            "nearest": list(self.nearest),
            "chances": [entry.chance for entry in self.ranking],
            "top": self.top,
            "experts": [asdict(expert) for expert in self.experts],
            "settled": self.settled,
        }

    def report(self) -> list[str]:
        """Lines for a person to read."""
        if not self.answers:
            return [f"There are no answers about {self.disease.label} yet."]
        lines = [f"{self.disease.label}, from {self.basis}"]
        if self.answers.decided:
            lines.append(f"Nearest sources, with the {self.meaning}:")
            lines += [f"  {percent(entry.chance):>4}  {entry.disease.label}" for entry in self.ranking[:LISTED]]
        lines += [
            f"{expert.expert or 'The expert'}: {percent(expert.p_guessing)} chance that the answers tell nothing"
            for expert in self.experts
            if self.answers.by(expert.expert).decided
        ]
        return [*lines, "More questions are unlikely to help." if self.settled else "More questions would still help."]


def percent(chance: float) -> str:
    return "<1%" if chance < 0.005 else ">99%" if chance > 0.995 else f"{chance:.0%}"


def conclude(chooser: Chooser, answers: Answers, posterior: Posterior, disease: Disease | None = None) -> Elicitation:
    """Pool `answers`, which are all about the chooser's target. The placement is the one that `place` gives."""
    space = chooser.space
    belief, experts = pool(space, answers, posterior, chooser.seed)
    given = [answers.by(expert) for expert in experts]
    draws = [belief.draws(number) for number in range(max(len(experts), 1))]
    reliabilities = [_reliability(theirs, own) for theirs, own in zip(given, draws, strict=False)]
    best = max(range(len(given)), key=lambda n: reliabilities[n].tau * (1 - reliabilities[n].p_guessing), default=0)
    first_gain = chooser.gain(start(space, posterior, chooser.seed).draws(0), Answers())
    top = int(np.clip(len(space.names) // 3, 1, CLOSEST))
    ranked, says = draws, np.ones(len(draws))
    if isinstance(belief, Neighbours):
        ranked, says = [belief.as_named(own, number) for number, own in enumerate(draws)], belief.trusts + 1e-9
    chances, ranks = np.average([_standing(own, top) for own in ranked], axis=0, weights=says)
    return Elicitation(
        disease=disease or Disease(space.target),
        axes=space.sources.axes,
        placement=replace(belief.placement(), labels_used=answers.labels_used),
        answers=answers,
        ranking=tuple(
            Ranked(space.diseases[space.names[row]], min(float(chances[row]), 1.0))
            for row in np.lexsort([ranks, -chances.round(3)])
        ),
        top=top,
        experts=tuple(sorted(reliabilities, key=lambda r: r.expert)) if posterior == "particles" else (),
        settled=bool(given) and chooser.settled(draws[best], given[best], first_gain),
    )


def _standing(draws: Draws, top: int) -> tuple[np.ndarray, np.ndarray]:
    """Each source's chance of being among the `top` closest, and its mean rank."""
    ranks = draws.distances.argsort(axis=0).argsort(axis=0)
    return (ranks < top) @ draws.weights, ranks @ draws.weights


def _reliability(answers: Answers, draws: Draws) -> Reliability:
    tau = float(np.exp(draws.weights @ np.log(draws.tau)))
    return Reliability(answers.experts[0], len(answers), tau, min(float(draws.weights @ (draws.care == 0)), 1.0))
