"""The methods and conditions of the paper's experiments, by the names that result tables give them."""

from typing import NamedTuple

from causalmeta.expert.settings import Choice, Posterior

FEW_LABELS = 10
TAUS = (0.5, 1.0, 2.0)
"""The experts of C.2."""
CHOICE_TAU = 1.0
"""The expert of C.3."""
EXPERIMENT_2_TAU = 2.0
ADDITIVE_NOISE = 0.5
TURNED = {"turned_05": 0.5, "turned_08": 0.8}
"""The embeddings of C.1, and their σ_c."""


class Variant(NamedTuple):
    learner: str
    embedding: str = "none"
    origin: str = "none"


class Family(NamedTuple):
    """A learner with its expert model, and the same learner without embeddings and without sources."""

    name: str
    learner: str
    global_prior: Variant
    no_transfer: Variant
    expert: str
    posterior: Posterior
    choice: Choice

    def oracle(self, embedding: str) -> Variant:
        return Variant(self.learner, embedding, "oracle")

    @property
    def causal(self) -> Variant:
        return self.oracle("truth")

    @property
    def correlation(self) -> Variant:
        return self.oracle("correlation")

    @property
    def with_expert(self) -> Variant:
        return Variant(self.learner, "noisy", self.expert)

    @property
    def meta_learners(self) -> list[Variant]:
        """Those that use no embeddings."""
        return [MAML, DKT, self.global_prior]


PAPER = Family("paper", "causal_vi", Variant("hbm"), Variant("bnn"), "paper_expert", "paper", "bald")
DEFAULT = Family(
    "default", "causal_laplace", Variant("hierarchical"), Variant("logistic"), "simulated", "particles", "variance"
)
FAMILIES = (PAPER, DEFAULT)
MAML, DKT = Variant("maml"), Variant("dkt")
OWN_CORRELATION = Variant(PAPER.learner, "correlation", "labels")
"""The default learner has no such variant: it ignores an embedding made from the labels that it adapts on."""
