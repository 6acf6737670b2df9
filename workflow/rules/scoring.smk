"""From predictions to result tables that hold nothing about individuals."""

from itertools import product

from causalmeta.evaluation.scoring import TABLES

SCORES = RESULTS + "/private/{study}/scores/{table}.parquet"
TIMINGS = RESULTS + "/private/{study}/timings.parquet"


def predictions_of(wildcards):
    """Each method with its files, fold by fold."""
    study = study_of(wildcards)
    return [
        (method, [at(PREDICTIONS, wildcards, fold=fold, batch=study.adaptation_of(method)) for fold in study.folds])
        for method in study.methods
    ]


def seed_scores(wildcards):
    return [at(SEED_SCORES, wildcards, seed=seed) for seed in study_of(wildcards).seeds]


def timed_jobs(wildcards):
    """Every job behind each method, with its benchmark file."""
    study, jobs = study_of(wildcards), []
    for method, seed, fold in product(study.methods, study.seeds, study.folds):
        job = {"study": study.name, "seed": seed, "fold": fold}
        steps = {
            "embed": file_of(EMBEDDING, job, method),
            "place": file_of(PLACEMENTS, job, method),
            "fit": at(MODELS, job, batch=study.fit_of(method)),
            "adapt": at(PREDICTIONS, job, batch=study.adaptation_of(method)),
        }
        jobs += [method.columns | {"seed": seed, "step": step, "file": timing_of(file)} for step, file in steps.items() if file]
    return jobs


rule score:
    input:
        unless_on_record("score"),
        lambda wildcards: sorted({file for _, files in predictions_of(wildcards) for file in files}),
        outcomes=SEED + "/test_labels.parquet",
        people=SEED + "/test_groups.parquet",
    output:
        **{name: SEED_SCORES.replace("{table}", name) for name in TABLES},
    log:
        log_of(SEED, "/score"),
    params:
        code=lambda wildcards: code("score"),
        predictions=predictions_of,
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
        unless_on_record("gather"),
        seed_scores,
    output:
        SCORES,
    log:
        log_of(SCORES),
    localrule: True
    params:
        code=lambda wildcards: code("gather"),
        files=seed_scores,
    script:
        "../scripts/gather.py"


rule gather_timings:
    input:
        unless_on_record("gather_timings"),
        lambda wildcards: sorted({job["file"] for job in timed_jobs(wildcards)}),
    output:
        TIMINGS,
    log:
        log_of(TIMINGS),
    localrule: True
    params:
        code=lambda wildcards: code("gather_timings"),
        jobs=timed_jobs,
    script:
        "../scripts/gather_timings.py"
