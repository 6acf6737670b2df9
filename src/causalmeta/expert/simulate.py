"""Interviews with a simulated expert."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from causalmeta.core.embeddings import Embeddings, Placement
from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import fold
from causalmeta.core.progress import progress
from causalmeta.core.randomness import stream
from causalmeta.core.threads import one_blas_thread
from causalmeta.expert.answers import SIMULATED_EXPERT, Answer, Answers
from causalmeta.expert.place import questions_possible, start
from causalmeta.expert.questions import Chooser, Question
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.space import Comparison, Space

Runs = Sequence[tuple[str, ExpertSettings]]
"""The target and the settings of each interview."""


@dataclass(frozen=True)
class Simulated:
    answers: Answers
    placements: list[Placement]
    """After 0, 1, ... `budget` questions, in raw units. If the pairs run out, the last is repeated."""


class SimulatedExpert:
    """Answers by Equation 8, Φ(τΔ), with Δ measured in `reference` once its sources have the paper's spread."""

    def __init__(self, space: Space, reference: Embeddings, tau: float, seed: int) -> None:
        if missing := [task for task in (space.target, *space.names) if task not in reference]:
            raise InputError(
                f"The simulated expert's embeddings have no row for {listing(missing)}. "
                "They must hold the target and every source."
            )
        truth = reference.select([space.target]).values[0]
        if np.isnan(truth).all():
            raise InputError(f"The simulated expert's embedding of '{space.target}' is all blank. Fill it in.")
        sources = reference.select(space.names)
        view = Space.of(Embeddings.of(sources.tasks, sources.axes, sources.values), space.target)
        lengths = np.linalg.norm(view.locate(sources.values) - view.locate(truth), axis=1)
        self.distance = dict(zip(space.names, lengths, strict=True))
        self.target, self.tau, self.seed = space.target, tau, seed
        self.labels_used = int(reference.select([space.target]).labels_used.max())

    def answer(self, question: Question) -> Answer:
        # The luck belongs to the pair, so methods that are compared face the same expert.
        one, other = sorted([question.first, question.second], key=fold)
        luck = stream(self.seed, "simulated expert", fold(self.target), fold(one), fold(other)).random()
        closer = one if luck < NormalDist().cdf(self.tau * (self.distance[other] - self.distance[one])) else other
        return Answer(
            self.target, SIMULATED_EXPERT, question.first, question.second, closer, labels_used=self.labels_used
        )


class _Run:
    def __init__(
        self, space: Space, reference: Embeddings, settings: ExpertSettings, seed: int, metric: np.ndarray | None
    ) -> None:
        self.space, self.settings = space, settings
        self.length = questions_possible(space, settings)
        self.expert = SimulatedExpert(space, reference, settings.tau, seed)
        self.chooser = Chooser(space, settings.criterion, seed, metric)
        self.belief = start(space, settings.posterior, seed)
        self.answers = Answers()
        self.placements = [self.belief.placement()]

    def ask(self) -> Comparison:
        answer = self.expert.answer(self.chooser.choose(self.belief.draws(0), self.answers)[0])
        self.answers = Answers((*self.answers, answer))
        comparison = self.space.comparison(answer)
        assert comparison, "a simulated expert always answers"
        return comparison

    def result(self) -> Simulated:
        return Simulated(self.answers, self.placements + self.placements[-1:] * (self.settings.budget - self.length))


def simulate(
    sources: Embeddings, reference: Embeddings, runs: Runs, seed: int, metric: np.ndarray | None = None
) -> list[Simulated]:
    """One interview per run, by an expert who judges in `reference`.

    A run depends on no other run, and a smaller budget gives the start of a larger one.
    """
    return simulate_in({target: Space.of(sources, target) for target, _ in runs}, reference, runs, seed, metric)


def simulate_in(
    spaces: Mapping[str, Space], reference: Embeddings, runs: Runs, seed: int, metric: np.ndarray | None = None
) -> list[Simulated]:
    """As `simulate`, with each target's space given."""
    with one_blas_thread():
        distinct = {run: _Run(spaces[run[0]], reference, run[1], seed, metric) for run in dict.fromkeys(runs)}
        for number in progress(range(max((run.length for run in distinct.values()), default=0)), "Questions"):
            _advance([run for run in distinct.values() if number < run.length])
    return [distinct[run].result() for run in runs]


def _advance(runs: list[_Run]) -> None:
    """Ask each run one question. The paper's posteriors are updated together, since an SVI step is all overhead."""
    batches: dict[int, list[_Run]] = {}
    for run in runs:
        if run.settings.posterior == "paper":
            batches.setdefault(run.space.points.shape[1], []).append(run)
        else:
            run.belief = run.belief.updated(run.ask())
    for batch in batches.values():
        from causalmeta.expert.paper import Variational, update_together

        beliefs = [run.belief for run in batch if isinstance(run.belief, Variational)]
        for run, belief in zip(batch, update_together(beliefs, [run.ask() for run in batch]), strict=True):
            run.belief = belief
    for run in runs:
        run.placements.append(replace(run.belief.placement(), labels_used=run.expert.labels_used))
