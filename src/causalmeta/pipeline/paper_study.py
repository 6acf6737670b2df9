"""The paper's synthetic experiments (7.1 and C.1 to C.3) as one study."""

from collections.abc import Mapping

from pydantic import Field

from causalmeta.cohorts import synthetic
from causalmeta.data.settings import BaseSettings
from causalmeta.evaluation import paper_design as design
from causalmeta.expert.place import MAX_ANSWERS
from causalmeta.pipeline.study import GIVEN, Embedding, Method, Study, Values

TEST_FRACTION = 0.3
EMBEDDINGS = {
    "truth": Embedding(GIVEN, {}, "truth"),
    "correlation": Embedding("correlation", {}, "correlation"),
    "noisy": Embedding(GIVEN, {"additive_noise": design.ADDITIVE_NOISE}, "truth"),
    **{name: Embedding(GIVEN, {"directional_noise": noise}, "truth") for name, noise in design.TURNED.items()},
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
    def interviews(self) -> list[Values]:
        """The experts of C.2 and C.3."""
        return [
            {"posterior": family.posterior, "choice": choice, "tau": tau, "budget": self.questions}
            for family in design.FAMILIES
            for choice, tau in [*((family.choice, tau) for tau in design.TAUS), ("random", design.CHOICE_TAU)]
        ]


def paper_study(settings: PaperExperiments, learners: Mapping[str, Values]) -> Study:
    variants = [design.MAML, design.DKT]
    for family in design.FAMILIES:
        variants += [family.global_prior, family.no_transfer, family.causal, family.correlation, family.with_expert]
        variants += map(family.oracle, design.TURNED)
    variants.append(design.OWN_CORRELATION)  # last, since a learner is tuned with its first embedding
    interview = {"budget": settings.questions, "tau": design.EXPERIMENT_2_TAU}
    return Study(
        name="synthetic",
        kind="synthetic",
        cohort=settings.generator.model_dump(mode="json", exclude_unset=True),
        cohort_files=[],
        seeded=True,
        seeds=range(settings.seeds),
        test_fraction=TEST_FRACTION,
        split_file=None,
        folds={"main": None},
        embeddings=EMBEDDINGS,
        learners={variant.learner: learners.get(variant.learner, {}) for variant in variants},
        experts={family.expert: interview | {"posterior": family.posterior} for family in design.FAMILIES},
        methods=[Method(*variant) for variant in variants],
        budgets=[design.FEW_LABELS, settings.labels],
        repeats=1,
        traced=[design.FEW_LABELS, settings.labels],
        resamples=0,
    )
