"""What the paper's synthetic experiments need beyond an ordinary study."""

from causalmeta.paper import design as paper_design

EXPERIMENTS = PLAN.config.paper_experiments
TRUTH = EMBEDDING.replace("{fold}", "main").replace("{embedding}", "truth")


def diagnosed(wildcards):
    study = study_of(wildcards)
    ours = [method for method in study.methods if method.learner == paper_design.PAPER.learner]
    return [method for method in ours if study.embeddings[method.embedding].method == GIVEN]


def in_world(wildcards):
    return {**wildcards, "fold": "main"}


rule placement_errors:
    """C.2 and C.3: how far simulated interviews leave each target from its true embedding."""
    input:
        unless_on_record("placement_errors"),
        truth=TRUTH,
    output:
        SEED_SCORES.replace("{table}", "placement_errors"),
    log:
        log_of(SEED, "/placement_errors"),
    params:
        code=lambda wildcards: code("placement_errors"),
        experts=lambda wildcards: EXPERIMENTS.interviews,
        targets=lambda wildcards: list(EXPERIMENTS.shifts),
    group:
        "place"
    resources:
        mem_mb=memory(0, least=1500),
        runtime=minutes(5),
    script:
        "../scripts/placement_errors.py"


rule diagnose:
    """Section 6 for the paper's learner. Like `score`, it reads test labels and feeds no model."""
    input:
        unless_on_record("diagnose"),
        lambda wildcards: models_of(in_world(wildcards), diagnosed(wildcards)),
        lambda wildcards: files_of(PLACEMENTS, in_world(wildcards), diagnosed(wildcards)),
        truth=TRUTH,
        test=SEED + "/test",
        outcomes=SEED + "/test_labels.parquet",
    output:
        theory=SEED_SCORES.replace("{table}", "theory"),
        geometry=SEED_SCORES.replace("{table}", "geometry"),
    log:
        log_of(SEED, "/diagnose"),
    params:
        code=lambda wildcards: code_of_learners("diagnose", diagnosed(wildcards)),
        trials=lambda wildcards: trials_of(in_world(wildcards), diagnosed(wildcards)),
    group:
        "score"
    resources:
        mem_mb=memory(30, least=1500),
        runtime=minutes(5),
    script:
        "../scripts/diagnose.py"
