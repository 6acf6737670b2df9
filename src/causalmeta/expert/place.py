"""From answers to a belief about the target's embedding."""

import logging
import zlib
from collections.abc import Iterable
from dataclasses import replace

from causalmeta.core.embeddings import Embeddings, Placement
from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import fold
from causalmeta.core.progress import progress
from causalmeta.core.randomness import stream
from causalmeta.core.threads import one_blas_thread
from causalmeta.expert.answers import Answer, Answers
from causalmeta.expert.belief import Belief
from causalmeta.expert.neighbours import Neighbours
from causalmeta.expert.particles import Particles
from causalmeta.expert.settings import DEFAULTS, ExpertSettings, Posterior
from causalmeta.expert.space import MOST_OTHERS, Comparison, Space

log = logging.getLogger(__name__)

MAX_ANSWERS = {"particles": 5_000, "paper": 200}
"""About one target."""
MAX_EXPERTS = 100
RIVALS = 6
"""To locate a point, a named source counts as closer than this many of those that were not named."""


def place(
    sources: Embeddings, answers: Answers, target: str, settings: ExpertSettings = DEFAULTS, seed: int = 0
) -> Placement:
    """Where the answers about `target` put it, in the raw units of `sources`."""
    answers = answers_about(answers, target)
    belief, _ = pool(Space.of(sources, target), answers, settings.posterior, seed)
    return replace(belief.placement(), labels_used=answers.labels_used)


def answers_about(answers: Answers, target: str) -> Answers:
    if not (found := answers.about(target)):
        hint = f"They are about {listing(answers.targets)}." if answers else "Fill in the column 'closer'."
        raise InputError(f"None of the answers is about '{target}'. {hint}")
    if others := [name for name in answers.targets if fold(name) != fold(target)]:
        log.info("Using %d answers about %s, and not those about %s.", len(found), target, listing(others))
    return found


def start(space: Space, posterior: Posterior, seed: int, experts: int = 1) -> Belief:
    if posterior == "particles":
        return (Neighbours if space.neighbourhood else Particles).start(space, experts, seed)
    from causalmeta.expert.paper import Variational

    return Variational.start(space, seed)


def comparisons(space: Space, answers: Iterable[Answer], experts: list[str], posterior: Posterior) -> list[Comparison]:
    """What the belief takes, the named sources first. `experts` are folded names."""
    found = dict.fromkeys(filter(None, (space.comparison(a, experts.index(fold(a.expert))) for a in answers)))
    named = sorted(comparison for comparison in found if comparison.farther == MOST_OTHERS)
    pairwise = [comparison for comparison in found if comparison.farther != MOST_OTHERS]
    if posterior == "particles" and space.neighbourhood:
        return named + pairwise
    implied = []
    for row, _, expert in named:
        others = [other for other in range(len(space.names)) if (other, MOST_OTHERS, expert) not in found]
        implied += [Comparison(row, rival, expert) for rival in stream(0, "rivals", row).permutation(others)[:RIVALS]]
    return list(dict.fromkeys(implied + pairwise))


def check_size(answers: int, experts: int, posterior: Posterior) -> None:
    if answers > MAX_ANSWERS[posterior] or experts > MAX_EXPERTS:
        raise InputError(
            f"The {posterior} posterior takes at most {MAX_ANSWERS[posterior]:,} answers from {MAX_EXPERTS} experts "
            f"about one target, not {answers:,} from {experts}."
        )


def questions_possible(space: Space, settings: ExpertSettings) -> int:
    if settings.budget > space.pairs:
        log.warning(
            "The budget of %d is cut to %d: %d sources make no more pairs.",
            settings.budget,
            space.pairs,
            len(space.names),
        )
    check_size(min(settings.budget, space.pairs), 1, settings.posterior)
    return min(settings.budget, space.pairs)


def pool(
    space: Space, answers: Answers, posterior: Posterior, seed: int, newcomer: str | None = None
) -> tuple[Belief, list[str]]:
    """The belief after `answers`, and the folded names of its experts, with room for a `newcomer`."""
    # Algorithm B.3 follows the interview. Particles take any order, so the order of a file's rows changes nothing.
    ordered = list(answers) if posterior == "paper" else sorted(answers, key=_shuffled)
    names = [answer.expert for answer in ordered] + ([] if newcomer is None else [newcomer])
    experts = list(dict.fromkeys(map(fold, names)))
    check_size(len(answers), len(experts), posterior)
    if skipped := sum(space.pair(answer) is None for answer in answers):
        log.warning(
            "%d answers are left out, as the embedding of %s is blank.", skipped, listing(sorted(space.unplaced))
        )
    evidence = comparisons(space, ordered, experts, posterior)
    if answers and not evidence:
        log.warning("No answer prefers one source to another, so they do not move %s.", space.target)
    with one_blas_thread():
        belief = start(space, posterior, seed, max(len(experts), 1))
        for comparison in progress(evidence, "Placing the target"):
            belief = belief.updated(comparison)
    return belief, experts


def _shuffled(answer: Answer) -> tuple[int, str, str]:
    """A fixed order that mixes diseases and experts, which keeps each update small."""
    pair = "\n".join(sorted(map(fold, answer.sources)))
    return zlib.crc32(pair.encode()), fold(answer.closer or ""), fold(answer.expert)
