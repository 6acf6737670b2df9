"""What the paper says of the UK Biobank, as tests for any cohort. A claim is one entry of `CLAIMS`."""

from causalmeta.paper.claims import Claim, Range
from causalmeta.paper.design import DKT, PAPER, Variant

OWN_ROW = "own"
EMBEDDINGS = ("icp", "mr", "chi2")
ORIGINS = {"oracle": "the oracle", "simulated": "the simulated expert"}


def beats_meta_learners(embedding: str, origin: str) -> Claim:
    return Claim(
        "7.2",
        f"{embedding.upper()} embeddings with {ORIGINS[origin]} beat the meta-learning baselines",
        "Their lead in AUROC",
        lambda r, f: r.leads(Variant(f.learner, embedding, origin), f.meta_learners),
    )


def free_of_labels(embedding: str) -> Claim:
    return Claim(
        "7.2",
        f"The {embedding} embedding, which costs no labels, beats the meta-learning baselines",
        "Its lead in AUROC",
        lambda r, f: r.leads(Variant(f.learner, embedding, OWN_ROW), f.meta_learners),
    )


def icp_beats(embedding: str, origin: str) -> Claim:
    return Claim(
        "7.2",
        f"ICP embeddings beat {embedding.upper()} with {ORIGINS[origin]}",
        "ICP's lead in AUROC",
        lambda r, f: r.lead(Variant(f.learner, "icp", origin), Variant(f.learner, embedding, origin)),
    )


def leads_in(metric: str) -> Claim:
    return Claim(
        "D.6",
        f"ICP embeddings with the oracle beat no transfer and the meta-learning baselines in {metric.upper()}",
        f"Their lead in {metric.upper()}",
        lambda r, f: r.leads(f.oracle("icp"), [f.no_transfer, *f.meta_learners], metric=metric),
    )


CLAIMS = [
    Claim(
        "7.2",
        "Transfer beats no transfer",
        "The lead in AUROC of meta-learners without embeddings",
        lambda r, f: {
            one.learner: r.lead(one, f.no_transfer) for one in (f.meta_learners if f is PAPER else [f.global_prior])
        },
    ),
    *map(free_of_labels, ("names", "mr")),
    *(beats_meta_learners(embedding, origin) for embedding in ("icp", "mr") for origin in ORIGINS),
    Claim(
        "7.2",
        "ICP embeddings with the oracle improve on the global prior for every target",
        "Their lead in AUROC",
        lambda r, f: {
            task: r.lead(f.oracle("icp"), f.global_prior, task)
            for task in r.metrics["task"].unique(maintain_order=True)
        },
    ),
    *(icp_beats(embedding, origin) for embedding in ("mr", "chi2") for origin in ORIGINS),
    Claim(
        "7.2",
        "The oracle does better than the simulated expert",
        "Its lead in AUROC",
        lambda r, f: {name: r.lead(f.oracle(name), Variant(f.learner, name, "simulated")) for name in EMBEDDINGS},
    ),
    *map(leads_in, ("auprc", "mcc")),
    Claim(
        "D.6",
        "DKT's MCC is near zero",
        "MCC, flagging risks above the prevalence",
        lambda r, f: r.score("mcc", DKT),
        Range(-0.04, 0.04),  # the largest in the paper's Table 6 is 0.032
        (PAPER,),
    ),
]
