"""Where each target is placed. No model is fitted on any of this, so a new answer refits nothing."""


def guiding_model(wildcards):
    """Questions aimed at predictions are chosen with the first learner that takes this embedding."""
    study = study_of(wildcards)
    methods = [method for method in study.methods if method.embedding == wildcards.embedding]
    return methods[:1] if study.experts[wildcards.origin].choice == "predictions" else []


rule place_by_row:
    input:
        unless_on_record("place_by_row"),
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


rule place_by_answers:
    input:
        unless_on_record("place_by_answers"),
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
        unless_on_record("place_by_labels"),
        train=SEED + "/train",
        label_free=lambda wildcards: [] if embedding_of(wildcards).uses_labels else at(EMBEDDING, wildcards),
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
        method=method_of,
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
