"""Where each target is placed. No model is fitted on any of this, so a new answer refits nothing."""

from causalmeta.expert.settings import ExpertSettings


def guiding_model(wildcards):
    """Questions aimed at predictions are chosen with the first learner that takes this embedding."""
    study = study_of(wildcards)
    methods = [method for method in study.methods if method.embedding == wildcards.embedding]
    return methods[:1] if study.experts[wildcards.origin].choice == "predictions" else []


def estimate_of(wildcards):
    """How to estimate the target's embedding anew from each draw of its labels, if that is called for."""
    study = study_of(wildcards)
    anew = wildcards.origin == "labels" and embedding_of(wildcards).uses_labels
    return (*method_of(wildcards), study.budgets, study.repeats) if anew else None


def answers_of(wildcards):
    return PLAN.config.answers if wildcards.origin in ("answers", "model_labelled") else []


def advice_of(wildcards):
    like = PLAN.config.like if wildcards.origin == "like" else {}
    expert = ExpertSettings(posterior=PLAN.config.expert.posterior)
    return (like, answers_of(wildcards), expert) if like or answers_of(wildcards) else None


rule place:
    input:
        unless_on_record("place"),
        answers_of,
        train=SEED + "/train",
        embeddings=lambda wildcards: [] if estimate_of(wildcards) else at(EMBEDDING, wildcards),
    output:
        PLACEMENTS,
    log:
        log_of(PLACEMENTS),
    benchmark:
        timing_of(PLACEMENTS)
    wildcard_constraints:
        origin="own|labels|like|answers|model_labelled|oracle|shuffled|flipped",
    conda:
        r_environment(placed_in_r)
    params:
        code=lambda wildcards: code("place", *([f"embeddings.{method_of(wildcards)[0]}"] if estimate_of(wildcards) else [])),
        estimate=estimate_of,
        advice=advice_of,
        files=lambda wildcards: versions(answers_of(wildcards)),
        held_out=held_out,
    group:
        unless_r(placed_in_r, "place")
    resources:
        mem_mb=by_engine(placed_in_r, memory(20), memory(100, least=4000)),
        runtime=by_engine(placed_in_r, minutes(10, per_mb=0.5), minutes(60, per_mb=15)),
    script:
        "../scripts/place.py"


rule elicit:
    """A simulated expert, who judges in the reference embeddings."""
    input:
        unless_on_record("elicit"),
        lambda wildcards: models_of(wildcards, guiding_model(wildcards)),
        train=SEED + "/train",
        embeddings=EMBEDDING,
        reference=lambda wildcards: at(EMBEDDING, wildcards, embedding=embedding_of(wildcards).reference),
    output:
        PLACEMENTS,
    log:
        log_of(PLACEMENTS),
    benchmark:
        timing_of(PLACEMENTS)
    wildcard_constraints:
        origin=one_of(name for study in STUDIES.values() for name in study.experts),
    params:
        code=lambda wildcards: code("elicit"),
        expert=lambda wildcards: {wildcards.origin: study_of(wildcards).experts[wildcards.origin]},
        models=lambda wildcards: [model_of(wildcards, method) for method in guiding_model(wildcards)],
        held_out=held_out,
    group:
        "place"
    resources:
        mem_mb=memory(20),
        runtime=minutes(5),
    script:
        "../scripts/elicit.py"
