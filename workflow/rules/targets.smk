"""Where each target is placed. No model is fitted on any of this, so a new answer refits nothing."""


def expert_of(wildcards):
    return study_of(wildcards).experts[wildcards.origin]


def reference_of(wildcards):
    return EMBEDDING.format(**dict(wildcards.items()) | {"embedding": embedding_of(wildcards).reference})


def guiding_model(wildcards):
    """Questions aimed at predictions are chosen with the first learner that takes this embedding."""
    if expert_of(wildcards).get("choice") != "predictions":
        return []
    method = next(method for method in study_of(wildcards).methods if method.embedding == wildcards.embedding)
    return MODEL.format(**dict(wildcards.items()), learner=method.learner)


rule place_by_row:
    input:
        train=SEED + "/train",
        embeddings=EMBEDDING,
    output:
        PLACEMENTS,
    log:
        log_of(PLACEMENTS),
    benchmark:
        timing_of(PLACEMENTS)
    wildcard_constraints:
        origin="oracle|shuffled|flipped",
    params:
        code=lambda wildcards: code("place_by_row"),
        held_out=held_out,
    group:
        "place"
    resources:
        mem_mb=memory(20),
        runtime=minutes(5),
    script:
        "../scripts/place_by_row.py"


rule elicit:
    """A simulated expert, who judges in the reference embeddings."""
    input:
        train=SEED + "/train",
        embeddings=EMBEDDING,
        reference=reference_of,
        model=guiding_model,
    output:
        PLACEMENTS,
    log:
        log_of(PLACEMENTS),
    benchmark:
        timing_of(PLACEMENTS)
    wildcard_constraints:
        origin="|".join(sorted({name for study in STUDIES.values() for name in study.experts})),
    params:
        code=lambda wildcards: code("elicit"),
        settings=expert_of,
        held_out=held_out,
    group:
        "place"
    resources:
        mem_mb=memory(20),
        runtime=minutes(5),
    script:
        "../scripts/elicit.py"


rule place_by_answers:
    input:
        train=SEED + "/train",
        embeddings=EMBEDDING,
        answers=PLAN.config.answers,
    output:
        PLACEMENTS,
    log:
        log_of(PLACEMENTS),
    benchmark:
        timing_of(PLACEMENTS)
    wildcard_constraints:
        origin="answers",
    params:
        code=lambda wildcards: code("place_by_answers"),
        posterior=PLAN.config.expert.posterior,
        files=lambda wildcards: versions(PLAN.config.answers),
        held_out=held_out,
    group:
        "place"
    resources:
        mem_mb=memory(20),
        runtime=minutes(5),
    script:
        "../scripts/place_by_answers.py"


rule place_by_labels:
    """Each target's embedding from no more than the labels that it then adapts on."""
    input:
        train=SEED + "/train",
        label_free=lambda wildcards: EMBEDDING.format(**dict(wildcards.items())) if embedding_of(wildcards).method == "mr" else [],
    output:
        PLACEMENTS,
    log:
        log_of(PLACEMENTS),
    benchmark:
        timing_of(PLACEMENTS)
    wildcard_constraints:
        origin="labels",
    conda:
        r_environment
    params:
        code=lambda wildcards: code("place_by_labels", f"embeddings.{embedding_of(wildcards).method}"),
        method=lambda wildcards: embedding_of(wildcards).method,
        settings=lambda wildcards: embedding_of(wildcards).settings,
        budgets=lambda wildcards: study_of(wildcards).budgets,
        repeats=lambda wildcards: study_of(wildcards).repeats,
        held_out=held_out,
    group:
        unless_r("place")
    resources:
        mem_mb=by_engine(memory(20), memory(100, least=4000)),
        runtime=by_engine(minutes(10, per_mb=0.5), minutes(60, per_mb=15)),
    script:
        "../scripts/place_by_labels.py"
