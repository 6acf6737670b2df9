"""Where a target lies among a model's sources, from whatever the user gave."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import Embeddings, Likeness, Placement
from causalmeta.embeddings.by_name import place_by_name
from causalmeta.expert.advice import Advice, advise, names_only
from causalmeta.expert.answers import Answers, naming, once_each, read_answers
from causalmeta.expert.place import answers_about
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.io.tables import TableLike
from causalmeta.learners.fits import SourceFit, TargetFit

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Placed:
    placement: Placement | None
    likeness: Likeness | None = None
    checksums: Mapping[str, str] = field(default_factory=dict)
    """Of the files that say so."""
    simulated: bool = False
    saw_test_people: bool = False
    model_labelled: bool = False

    def recorded_in(self, predictor: TargetFit) -> TargetFit:
        checksums = {**predictor.checksums, **self.checksums}
        return replace(
            predictor,
            checksums=checksums,
            simulated=predictor.simulated or self.simulated,
            saw_test_people=predictor.saw_test_people or self.saw_test_people,
            model_labelled=self.model_labelled,
        )


def place_target(
    model: SourceFit,
    cohort: Cohort,
    task: str,
    embeddings: TableLike | None = None,
    answers: TableLike | None = None,
    like: Sequence[str] | None = None,
    seed: int = 0,
) -> Placed:
    """Of the task's stored row, `answers` keep only what its name gives, and `like` keeps all."""
    evidence: dict[str, Embeddings | Answers] = {}
    if embeddings is not None and model.uses_embeddings:
        evidence["embeddings"] = rows = read_embeddings(embeddings)
        start: Placement | None = model.locate(rows, task)
    else:
        if embeddings is not None:
            log.warning("%s takes no embeddings; they play no part.", model.learner)
        start = place_by_name(model, cohort, task) or model.stored_placement(task)
        if start and answers is not None:
            start = names_only(start, model.sources)
    advice = Advice(start)
    if (answers is not None or like is not None) and task not in model.sources:  # `adapt` says why a source is refused
        given = Answers() if answers is None else answers_about(read_answers(answers), task)
        evidence["answers"] = given = given if like is None else once_each([*naming(task, like), *given])
        advice = advise(model, task, given, start, seed)
    checksums = {kind: source.checksum() for kind, source in evidence.items()}
    simulated = any(source.simulated for source in evidence.values())
    saw_test_people = any(isinstance(source, Embeddings) and source.saw_test_people for source in evidence.values())
    model_labelled = any(isinstance(source, Answers) and source.model_labelled for source in evidence.values())
    return Placed(advice.placement, advice.likeness, checksums, simulated, saw_test_people, model_labelled)
