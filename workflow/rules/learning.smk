"""Meta-training on the sources, and adaptation to the targets."""


def unless_none(pattern):
    """An input that learners without embeddings do without."""
    return lambda wildcards: [] if wildcards.embedding == NONE else pattern.format(**dict(wildcards.items()))


def schedule_of(wildcards):
    study = study_of(wildcards)
    return {"budgets": study.budgets, "repeats": study.repeats, "traced": study.traced}


rule fit:
    input:
        train=SEED + "/train",
        embeddings=unless_none(EMBEDDING),
    output:
        directory(MODEL),
    log:
        log_of(MODEL),
    benchmark:
        timing_of(MODEL)
    params:
        code=lambda wildcards: code("fit", f"learners.{wildcards.learner}"),
        settings=lambda wildcards: study_of(wildcards).learners[wildcards.learner],
        held_out=held_out,
        device=PLAN.config.device,
    group:
        "fit"
    resources:
        mem_mb=memory(30, least=TRAINING_MB),
        runtime=minutes(10, per_mb=0.5),
    script:
        "../scripts/fit.py"


rule adapt:
    input:
        model=MODEL,
        train=SEED + "/train",
        test=SEED + "/test",
        placements=unless_none(PLACEMENTS),
    output:
        PREDICTIONS,
    log:
        log_of(PREDICTIONS),
    benchmark:
        timing_of(PREDICTIONS)
    params:
        code=lambda wildcards: code("adapt", f"learners.{wildcards.learner}"),
        schedule=schedule_of,
        held_out=held_out,
        device=PLAN.config.device,
    group:
        "adapt"
    resources:
        mem_mb=memory(30, least=TRAINING_MB),
        runtime=minutes(10, per_mb=0.5),
    script:
        "../scripts/adapt.py"
