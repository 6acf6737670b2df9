"""Meta-training on the sources, and adaptation to the targets. Each job serves one of the study's batches of methods."""


def fitted_in(wildcards):
    study = study_of(wildcards)
    return [method for method in study.methods if study.fit_of(method) == wildcards.batch]


def adapted_in(wildcards):
    study = study_of(wildcards)
    return [method for method in study.methods if study.adaptation_of(method) == wildcards.batch]


def models_of(wildcards, methods):
    """The outputs that hold these methods' models."""
    return sorted({at(MODELS, wildcards, batch=study_of(wildcards).fit_of(method)) for method in methods})


def model_of(wildcards, method):
    (folder,) = models_of(wildcards, [method])
    return f"{folder}/{method.model}" if study_of(wildcards).together else folder


def file_of(pattern, wildcards, method):
    """A method's embeddings or placements; None if it takes none."""
    return None if method.embedding == NONE else at(pattern, wildcards, embedding=method.embedding, origin=method.origin)


def files_of(pattern, wildcards, methods):
    return sorted({file_of(pattern, wildcards, method) for method in methods} - {None})


def code_of_learners(script, methods):
    return code(script, *sorted({f"learners.{method.learner}" for method in methods}))


def fits_of(wildcards):
    learners = study_of(wildcards).learners
    return {
        model_of(wildcards, method): (method.learner, learners[method.learner], file_of(EMBEDDING, wildcards, method))
        for method in fitted_in(wildcards)
    }


def trials_of(wildcards, methods):
    return [(method, model_of(wildcards, method), file_of(PLACEMENTS, wildcards, method)) for method in methods]


def schedule_of(wildcards):
    study = study_of(wildcards)
    return {"budgets": study.budgets, "repeats": study.repeats, "traced": study.traced}


rule fit:
    input:
        unless_on_record("fit"),
        lambda wildcards: files_of(EMBEDDING, wildcards, fitted_in(wildcards)),
        train=train_of,
    output:
        directory(MODELS),
    log:
        log_of(MODELS),
    benchmark:
        timing_of(MODELS)
    params:
        code=lambda wildcards: code_of_learners("fit", fitted_in(wildcards)),
        fits=fits_of,
        held_out=held_out,
        device=PLAN.config.device,
    group:
        "fit"
    resources:
        mem_mb=memory(30, least=TRAINING_MB),
        runtime=minutes(10, per_mb=1),
    script:
        "../scripts/fit.py"


rule adapt:
    input:
        unless_on_record("adapt"),
        lambda wildcards: models_of(wildcards, adapted_in(wildcards)),
        lambda wildcards: files_of(PLACEMENTS, wildcards, adapted_in(wildcards)),
        train=SEED + "/train",
        test=SEED + "/test",
    output:
        PREDICTIONS,
    log:
        log_of(PREDICTIONS),
    benchmark:
        timing_of(PREDICTIONS)
    params:
        code=lambda wildcards: code_of_learners("adapt", adapted_in(wildcards)),
        trials=lambda wildcards: trials_of(wildcards, adapted_in(wildcards)),
        schedule=schedule_of,
        followed=lambda wildcards: study_of(wildcards).followed,
        held_out=held_out,
        device=PLAN.config.device,
    group:
        "adapt"
    resources:
        mem_mb=memory(30, least=TRAINING_MB),
        runtime=minutes(10, per_mb=1),
    script:
        "../scripts/adapt.py"
