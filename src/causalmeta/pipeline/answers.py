"""What a configuration's experts say."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.errors import InputError, listing
from causalmeta.evaluation.placements import Placed, sources_of, usable_answers, without_labels
from causalmeta.expert.answers import Answers, naming, read_answers
from causalmeta.expert.place import place
from causalmeta.expert.settings import ExpertSettings

log = logging.getLogger(__name__)

Like = Mapping[str, Sequence[str]]


def answers_for(cohort: Cohort, like: Like, files: Sequence[Path]) -> Answers:
    """The keys `like` and `answers`, pooled. A name that the cohort lacks is refused, so that no typo passes."""
    named = [
        naming(cohort.task(task).name, [cohort.task(one).name for one in closest]) for task, closest in like.items()
    ]
    answers = read_answers([*named, *files])
    if files and not any(answers.about(task) for task in cohort.task_names):
        raise InputError(
            f"None of the answers is about {listing(cohort.targets)}. They are about {listing(answers.targets)}."
        )
    if answers.simulated:
        log.warning("The files under `answers` come from a simulated expert, so their results are upper bounds.")
    return answers


def from_answers(
    z: Embeddings, cohort: Cohort, seed: int, like: Like, files: Sequence[Path], expert: ExpertSettings
) -> list[Placed]:
    answers = answers_for(cohort, like, files)
    about = {task: usable_answers(answers, task, cohort) for task in cohort.targets}
    if unasked := [task for task in about if not about[task]]:
        log.warning("No expert speaks of %s, whose own embedding stands.", listing(unasked))

    def placed(task: str, given: Answers) -> Placed:
        own = without_labels(z, task)
        if not given:
            return Placed(task, own)
        if expert.posterior == "paper":
            return Placed(task, place(sources_of(z, cohort), given, task, expert, seed))
        return Placed(task, own if like and not np.isnan(own.mean).all() else None, answers=given)

    return [placed(task, given) for task, given in about.items()]
