"""Where a target lies among a model's sources, from whatever the user gave."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from causalmeta.data.cohort import Cohort
from causalmeta.data.embedding_files import read_embeddings
from causalmeta.data.embeddings import Likeness, Placement
from causalmeta.data.errors import InputError
from causalmeta.data.tables import TableLike
from causalmeta.embeddings.by_name import place_by_name
from causalmeta.expert.answers import read_answers
from causalmeta.expert.place import place
from causalmeta.learners.model import Model, Predictor

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Placed:
    placement: Placement | None
    likeness: Likeness | None = None
    checksums: Mapping[str, str] = field(default_factory=dict)
    """Of the files that say so."""
    simulated: bool = False

    def recorded_in(self, predictor: Predictor) -> Predictor:
        checksums = {**predictor.checksums, **self.checksums}
        return replace(predictor, checksums=checksums, simulated=predictor.simulated or self.simulated)


def place_target(
    model: Model,
    cohort: Cohort,
    task: str,
    embeddings: TableLike | None = None,
    answers: TableLike | None = None,
    like: Sequence[str] | None = None,
    seed: int = 0,
) -> Placed:
    if embeddings is not None and answers is not None:
        raise InputError("Give either embeddings or answers, not both.")
    if like:
        raise InputError("This model cannot be told which sources a target is like. Give an expert's answers.")
    if model.uses_embeddings and answers is not None:
        given = read_answers(answers)
        placement, about = place(model.sources, given, task, seed=seed), given.about(task)
        return Placed(placement, None, {"answers": about.checksum()}, about.simulated)
    if model.uses_embeddings and embeddings is not None:
        rows = read_embeddings(embeddings)
        return Placed(model.locate(rows, task), None, {"embeddings": rows.checksum()}, rows.simulated)
    if embeddings is not None or answers is not None:
        log.warning("%s takes no embeddings or answers; they play no part.", model.learner)
    return Placed(place_by_name(model, cohort, task) or model.stored_placement(task))
