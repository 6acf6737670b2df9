"""From predictions to result tables that hold nothing about individuals."""

from dataclasses import asdict

from causalmeta.evaluation.scoring import TABLES

SEED_SCORES = SEED + "/scores/{table}.parquet"


def predictions_of(wildcards):
    """Every method's files, fold by fold."""
    study = study_of(wildcards)
    return [
        PREDICTIONS.format(**dict(wildcards.items()), fold=fold, **asdict(method))
        for method in study.methods
        for fold in study.folds
    ]


rule score:
    input:
        outcomes=SEED + "/test_labels.parquet",
        people=SEED + "/test_groups.parquet",
        predictions=predictions_of,
    output:
        **{name: SEED_SCORES.replace("{table}", name) for name in TABLES},
    log:
        log_of(SEED, "/score"),
    params:
        code=lambda wildcards: code("score"),
        methods=lambda wildcards: [method.columns for method in study_of(wildcards).methods],
        resamples=lambda wildcards: study_of(wildcards).resamples,
    group:
        "score"
    resources:
        mem_mb=memory(5),
        runtime=minutes(10, per_mb=0.2),
    script:
        "../scripts/score.py"


rule gather:
    input:
        lambda wildcards: expand(SEED_SCORES, **dict(wildcards.items()), seed=study_of(wildcards).seeds),
    output:
        SCORES,
    log:
        log_of(SCORES),
    localrule: True
    params:
        code=lambda wildcards: code("gather"),
    script:
        "../scripts/gather.py"
