"""The paper's synthetic experiments (7.1 and C.1 to C.3) as one study."""

from collections.abc import Mapping
from functools import partial

from pydantic import Field

from causalmeta.cohorts import synthetic
from causalmeta.core.settings import BaseSettings
from causalmeta.embeddings import correlation
from causalmeta.embeddings.given import GivenSettings
from causalmeta.expert.place import MAX_ANSWERS
from causalmeta.expert.settings import ExpertSettings
from causalmeta.learners.base import load_learner
from causalmeta.paper import design
from causalmeta.pipeline.study import GIVEN, Embedding, Method, SplitSettings, Study

TEST_FRACTION = 0.3
EMBEDDINGS = {
    "truth": Embedding(GIVEN, GivenSettings(), "truth"),
    "correlation": Embedding("correlation", correlation.Settings(), "correlation"),
    "noisy": Embedding(GIVEN, GivenSettings(additive_noise=design.ADDITIVE_NOISE), "truth"),
    **{name: Embedding(GIVEN, GivenSettings(directional_noise=sd), "truth") for name, sd in design.TURNED.items()},
}


class Generator(synthetic.Settings):
    people_per_task: int = Field(500, ge=200, le=100_000)
    """With fewer, a target may have too few test cases to be scored."""


class PaperExperiments(BaseSettings):
    seeds: int = Field(2, ge=1, le=1_000)
    """Each draws a world of its own."""
    questions: int = Field(20, ge=1, le=MAX_ANSWERS["paper"])
    generator: Generator = Generator()

    @property
    def labels(self) -> int:
        """D.4: a target adapts on half of the people who are not held out."""
        return round(self.generator.people_per_task * (1 - TEST_FRACTION) / 2)

    @property
    def shifts(self) -> dict[str, float]:
        """Each target's shift, from the smallest."""
        targets = synthetic.task_names(self.generator)[self.generator.source_tasks :]
        return dict(sorted(zip(targets, self.generator.shifts, strict=True), key=lambda target: target[1]))

    @property
    def interviews(self) -> list[ExpertSettings]:
        """The experts of C.2 and C.3."""
        return [
            ExpertSettings(posterior=family.posterior, choice=choice, tau=tau, budget=self.questions)
            for family in design.FAMILIES
            for choice, tau in [*((family.choice, tau) for tau in design.TAUS), ("random", design.CHOICE_TAU)]
        ]


def paper_study(settings: PaperExperiments, learners: Mapping[str, BaseSettings]) -> Study:
    variants = [design.MAML, design.DKT]
    for family in design.FAMILIES:
        variants += [family.global_prior, family.no_transfer, family.causal, family.correlation, family.with_expert]
        variants += map(family.oracle, design.TURNED)
    variants.append(design.OWN_CORRELATION)  # last, since a learner is tuned with its first embedding
    expert = partial(ExpertSettings, budget=settings.questions, tau=design.EXPERIMENT_2_TAU)
    return Study(
        name="synthetic",
        kind="synthetic",
        cohort=settings.generator,
        cohort_files=[],
        seeded=True,
        seeds=range(settings.seeds),
        split=SplitSettings(test_fraction=TEST_FRACTION),
        folds={"main": None},
        embeddings=EMBEDDINGS,
        learners={name: learners.get(name) or load_learner(name).Settings() for name, _, _ in variants},
        experts={family.expert: expert(posterior=family.posterior) for family in design.FAMILIES},
        methods=[Method(*variant) for variant in variants],
        budgets=[design.FEW_LABELS, settings.labels],
        repeats=1,
        traced=[design.FEW_LABELS, settings.labels],
        resamples=0,
        followed=list(settings.shifts)[-1],
        together=True,
    )
