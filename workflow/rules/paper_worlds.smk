"""The work on each world of the paper's generator.

Its models take about as long to fit as torch takes to import, so a world's fits share a job, as do its adaptations.
"""

from dataclasses import asdict

from causalmeta.evaluation import paper_design

WORLDS = STUDIES["synthetic"]
WORLD_MODELS = list(dict.fromkeys((method.learner, method.embedding) for method in WORLDS.methods))
DIAGNOSED = [
    method
    for method in WORLDS.methods
    if method.learner == paper_design.PAPER.learner and WORLDS.embeddings[method.embedding].method == GIVEN
]


def in_world(pattern, **names):
    return pattern.format(study=WORLDS.name, seed="{seed}", fold="main", **names)


def of_each(pattern, methods):
    return [in_world(pattern, **asdict(method)) for method in methods]


def code_of_learners(script, methods):
    return code(script, *sorted({f"learners.{method.learner}" for method in methods}))


rule fit_together:
    input:
        train=in_world(SEED + "/train"),
        **{name: in_world(EMBEDDING, embedding=name) for name in WORLDS.embeddings},
    output:
        [directory(in_world(MODEL, learner=learner, embedding=embedding)) for learner, embedding in WORLD_MODELS],
    log:
        in_world(log_of(SEED, "/fit")),
    benchmark:
        in_world(timing_of(SEED + "/fit"))
    params:
        code=lambda wildcards: code_of_learners("fit_together", WORLDS.methods),
        models=WORLD_MODELS,
        settings=WORLDS.learners,
        device=PLAN.config.device,
    group:
        "fit"
    resources:
        mem_mb=memory(30, least=TRAINING_MB),
        runtime=minutes(10, per_mb=2),
    script:
        "../scripts/fit_together.py"


ruleorder: fit_together > fit


def adapt_together(name, methods, questions=None):
    placed = {f"{method.embedding}_{method.origin}": method for method in methods if method.embedding != NONE}

    rule:
        name:
            name
        input:
            train=in_world(SEED + "/train"),
            test=in_world(SEED + "/test"),
            models=of_each(MODEL, methods),
            **dict(zip(placed, of_each(PLACEMENTS, placed.values()))),
        output:
            of_each(PREDICTIONS, methods),
        log:
            in_world(log_of(SEED, f"/{name}")),
        benchmark:
            in_world(timing_of(f"{SEED}/{name}"))
        params:
            code=lambda wildcards: code_of_learners("adapt_together", methods),
            placements=[method.embedding != NONE and f"{method.embedding}_{method.origin}" for method in methods],
            schedule={"budgets": WORLDS.budgets, "repeats": WORLDS.repeats, "traced": WORLDS.traced},
            followed=list(EXPERIMENTS.shifts)[-1],
            last=questions,
            device=PLAN.config.device,
        group:
            "adapt"
        resources:
            mem_mb=memory(30, least=TRAINING_MB),
            runtime=minutes(10, per_mb=2),
        script:
            "../scripts/adapt_together.py"

    workflow.ruleorder(name, "adapt")


# Apart, so that a new query budget leaves the other methods alone.
adapt_together("adapt_with_experts", [m for m in WORLDS.methods if m.origin in WORLDS.experts], EXPERIMENTS.questions)
adapt_together("adapt_without_experts", [m for m in WORLDS.methods if m.origin not in WORLDS.experts])


rule placement_errors:
    """C.2 and C.3: how far simulated interviews leave each target from its true embedding."""
    input:
        in_world(EMBEDDING, embedding="truth"),
    output:
        in_world(SEED_SCORES, table="placement_errors"),
    log:
        in_world(log_of(SEED, "/placement_errors")),
    benchmark:
        in_world(timing_of(SEED + "/placement_errors"))
    params:
        code=lambda wildcards: code("placement_errors"),
        interviews=EXPERIMENTS.interviews,
        targets=list(EXPERIMENTS.shifts),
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
        truth=in_world(EMBEDDING, embedding="truth"),
        test=in_world(SEED + "/test"),
        outcomes=in_world(SEED + "/test_labels.parquet"),
        models=of_each(MODEL, DIAGNOSED),
        placements=of_each(PLACEMENTS, DIAGNOSED),
    output:
        theory=in_world(SEED_SCORES, table="theory"),
        geometry=in_world(SEED_SCORES, table="geometry"),
    log:
        in_world(log_of(SEED, "/diagnose")),
    params:
        code=lambda wildcards: code_of_learners("diagnose", DIAGNOSED),
        methods=[method.columns for method in DIAGNOSED],
    group:
        "score"
    resources:
        mem_mb=memory(30, least=1500),
        runtime=minutes(5),
    script:
        "../scripts/diagnose.py"
