"""What a configuration's experts say."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from causalmeta.core.cohort import Cohort
from causalmeta.core.errors import InputError, listing
from causalmeta.expert.answers import Answers, naming, read_answers

log = logging.getLogger(__name__)


def answers_for(cohort: Cohort, like: Mapping[str, Sequence[str]], files: Sequence[Path]) -> Answers:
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
