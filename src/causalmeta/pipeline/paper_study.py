"""The paper's synthetic experiments (7.1, C.1) as one study."""

from collections.abc import Mapping

from pydantic import Field

from causalmeta.cohorts import synthetic
from causalmeta.data.settings import BaseSettings
from causalmeta.pipeline.study import GIVEN, Embedding, Method, Study, Values

SUPPORT_LABELS = 175
"""D.4: half of the 70% of 500 people who are not held out."""
EMBEDDINGS = {
    "truth": Embedding(GIVEN, {}, "truth"),
    "correlation": Embedding("correlation", {}, "correlation"),
    "noisy": Embedding(GIVEN, {"additive_noise": 0.5}, "truth"),
    "turned_05": Embedding(GIVEN, {"directional_noise": 0.5}, "truth"),
    "turned_08": Embedding(GIVEN, {"directional_noise": 0.8}, "truth"),
}
EXPERT_OF = {"causal_vi": "paper_expert", "causal_laplace": "simulated"}
BASELINES = ("hbm", "bnn", "maml", "dkt", "hierarchical", "logistic")


class PaperExperiments(BaseSettings):
    seeds: int = Field(2, ge=1, le=1_000)
    questions: int = Field(20, ge=1)
    generator: synthetic.Settings = synthetic.Settings()


def paper_study(settings: PaperExperiments, learners: Mapping[str, Values]) -> Study:
    methods = [Method(learner) for learner in BASELINES]
    for learner, expert in EXPERT_OF.items():
        methods += [Method(learner, name, expert if name == "noisy" else "oracle") for name in EMBEDDINGS]
    interview = {"budget": settings.questions, "tau": 2.0}
    return Study(
        name="synthetic",
        kind="synthetic",
        cohort=settings.generator.model_dump(mode="json", exclude_unset=True),
        cohort_files=[],
        seeded=True,
        seeds=range(settings.seeds),
        test_fraction=0.3,
        split_file=None,
        folds={"main": None},
        embeddings=EMBEDDINGS,
        learners={method.learner: learners.get(method.learner, {}) for method in methods},
        experts={"paper_expert": interview | {"posterior": "paper"}, "simulated": interview},
        methods=methods,
        budgets=[0, 10, SUPPORT_LABELS],
        repeats=1,
        traced=[0, SUPPORT_LABELS],
        resamples=0,
    )
