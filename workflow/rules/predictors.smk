"""The predictors that a study hands over, and what `all` makes when labels are too few to hold people out."""

import json

from causalmeta.pipeline.config import DEFAULT_LEARNERS

FINAL = STUDIES["cohort"].final if "cohort" in STUDIES else None
FIRST_COHORT = COHORT.format(study="cohort", draw=0)
ASSESSMENT = RESULTS + "/private/cohort/assessment.parquet"
HOLD_OUT = RESULTS + "/private/cohort/enough_test_cases.json"


def final_model(wildcards):
    if not FINAL:
        raise WorkflowError("There are no final predictors with `predictors: false`, `folds`, `leave_one_out` or the paper's generator.")
    return MODELS.format(study="cohort", seed=0, fold="final", batch=FINAL.model)


def test_labels(wildcards):
    files = SEED + "/test_labels.parquet", SEED + "/test_groups.parquet"
    return [[file.format(study="cohort", seed=seed) for file in files] for seed in STUDIES["cohort"].seeds]


rule assess:
    input:
        unless_on_record("assess"),
        cohort=FIRST_COHORT + "/people",
        model=final_model,
        answers=PLAN.config.answers,
    output:
        predictors=directory(RESULTS + "/predictors"),
        private=directory(RESULTS + "/private/cohort/predictors"),
        table=ASSESSMENT,
    log:
        log_of(ASSESSMENT),
    params:
        code=lambda wildcards: code("assess", *(f"learners.{name}" for name in (FINAL.learner, *DEFAULT_LEARNERS))),
        model=final_model,
        like=PLAN.config.like,
        files=lambda wildcards: versions(PLAN.config.answers),
        settings=(PLAN.config.predictors, PLAN.config.subgroups),
        device=PLAN.config.device,
    resources:
        mem_mb=memory(40, least=TRAINING_MB),
        runtime=minutes(30, per_mb=5),
    script:
        "../scripts/assess.py"


rule predictors:
    input:
        rules.assess.output.predictors,


checkpoint count_test_cases:
    input:
        unless_on_record("count_test_cases"),
        lambda wildcards: [file for files in test_labels(wildcards) for file in files],
        about=FIRST_COHORT + "/about.parquet",
    output:
        HOLD_OUT,
    log:
        log_of(HOLD_OUT.removesuffix(".json")),
    localrule: True
    params:
        code=lambda wildcards: code("count_test_cases"),
        seeds=test_labels,
    script:
        "../scripts/count_test_cases.py"


def can_hold_out():
    """Until the cases are counted, a dry run shows the comparison too."""
    if not FINAL or PLAN.config.paper_experiments:
        return True
    if PLAN.config.predictors.prevalence:  # the test people would be no sample of the population either
        return False
    if not workflow.output_settings.dryrun:
        checkpoints.count_test_cases.get()
    return not Path(HOLD_OUT).exists() or json.loads(Path(HOLD_OUT).read_text())


def compared(wildcards):
    return drawn(*(name for name, output in OUTPUTS.items() if output.needs_test_people)) if can_hold_out() else []
