"""From answers to a belief about the target's embedding."""

import logging
import zlib

from threadpoolctl import threadpool_limits

from causalmeta.data.embeddings import Embeddings, Placement
from causalmeta.data.errors import InputError, listing
from causalmeta.data.names import fold
from causalmeta.data.progress import progress
from causalmeta.expert.answers import Answer, Answers
from causalmeta.expert.belief import Belief
from causalmeta.expert.particles import Particles
from causalmeta.expert.settings import DEFAULTS, ExpertSettings, Posterior
from causalmeta.expert.space import Space

log = logging.getLogger(__name__)

MAX_ANSWERS = {"particles": 5_000, "paper": 200}
"""About one target."""
MAX_EXPERTS = 100


def place(
    sources: Embeddings, answers: Answers, target: str, settings: ExpertSettings = DEFAULTS, seed: int = 0
) -> Placement:
    """Where the answers about `target` put it, in the raw units of `sources`."""
    belief, _ = pool(Space.of(sources, target), answers_about(answers, target), settings.posterior, seed)
    return belief.placement()


def answers_about(answers: Answers, target: str) -> Answers:
    if not (found := answers.about(target)):
        hint = f"They are about {listing(answers.targets)}." if answers else "Fill in the column 'closer'."
        raise InputError(f"None of the answers is about '{target}'. {hint}")
    if others := [name for name in answers.targets if fold(name) != fold(target)]:
        log.info("Using %d answers about %s, and not those about %s.", len(found), target, listing(others))
    return found


def start(space: Space, posterior: Posterior, seed: int, experts: int = 1) -> Belief:
    if posterior == "particles":
        return Particles.start(space, experts, seed)
    from causalmeta.expert.paper import Variational

    return Variational.start(space, seed)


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
    comparisons = [space.comparison(answer, experts.index(fold(answer.expert))) for answer in ordered]
    if answers and not any(comparisons):
        log.warning("No answer prefers one source to another, so %s stays at the centre of the sources.", space.target)
    with threadpool_limits(1):
        belief = start(space, posterior, seed, max(len(experts), 1))
        for comparison in progress([comparison for comparison in comparisons if comparison], "Placing the target"):
            belief = belief.updated(comparison)
    return belief, experts


def _shuffled(answer: Answer) -> tuple[int, str, str]:
    """A fixed order that mixes diseases and experts, which keeps each update small."""
    pair = "\n".join(sorted([fold(answer.first), fold(answer.second)]))
    return zlib.crc32(pair.encode()), fold(answer.closer or ""), fold(answer.expert)
