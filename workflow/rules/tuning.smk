"""Optional: `snakemake tune` searches each learner's settings on the source tasks. Nothing else depends on it."""

TUNED_STUDY = STUDIES.get("cohort") or STUDIES["synthetic"]
# Each learner is tuned once, with the first embedding that it is run on.
TUNED_EMBEDDING = {method.learner: method.embedding for method in reversed(TUNED_STUDY.methods)}
TUNED_SEEDS = list(TUNED_STUDY.seeds)[: 2 if TUNED_STUDY.seeded else 1]
TRIALS = f"{RESULTS}/private/{TUNED_STUDY.name}/tuning/{{learner}}.parquet"


def stated(learner):
    """What the configuration sets is not searched."""
    return TUNED_STUDY.learners[learner].model_dump(mode="json", exclude_unset=True)


def tuning_files(pattern, **wildcards):
    fold = next(iter(TUNED_STUDY.folds))
    return [pattern.format(study=TUNED_STUDY.name, seed=seed, fold=fold, **wildcards) for seed in TUNED_SEEDS]


def tuning_embeddings(wildcards):
    embedding = TUNED_EMBEDDING[wildcards.learner]
    return [] if embedding == NONE else tuning_files(EMBEDDING, embedding=embedding)


rule tune_learner:
    """The journal is no declared output, so it outlives an interruption and the search resumes from it."""
    input:
        unless_on_record("tune_learner"),
        train=tuning_files(SEED + "/train"),
        embeddings=tuning_embeddings,
    output:
        TRIALS,
    log:
        log_of(TRIALS),
    benchmark:
        timing_of(TRIALS)
    params:
        code=lambda wildcards: code("tune_learner", f"learners.{wildcards.learner}"),
        settings=lambda wildcards: stated(wildcards.learner),
        embeddings=tuning_embeddings,
        held_out=next(iter(TUNED_STUDY.folds.values())),
        seeds=TUNED_SEEDS,
        device=PLAN.config.device,
        trials=PLAN.config.tuning.trials,
    resources:
        mem_mb=memory(40, least=TRAINING_MB),
        runtime=minutes(10 * PLAN.config.tuning.trials),
    script:
        "../scripts/tune_learner.py"


rule tune:
    input:
        unless_on_record("tune"),
        trials=[TRIALS.format(learner=learner) for learner in sorted(TUNED_EMBEDDING)],
    output:
        trials=RESULTS + "/tables/tuning.csv",
        best=RESULTS + "/tables/tuned.yaml",
    log:
        RESULTS + "/logs/report/tune.log",
    localrule: True
    params:
        code=lambda wildcards: code("tune"),
        fixed=lambda wildcards: {learner: stated(learner) for learner in TUNED_STUDY.learners},
    script:
        "../scripts/tune.py"
