"""Tables about the cohort itself, and about what each method cost."""

from dataclasses import asdict
from itertools import product

from causalmeta.cohorts.base import load_source


def timed_jobs(study):
    """Every job behind each method, with its benchmark file."""
    steps = {"embed": EMBEDDING, "place": PLACEMENTS, "fit": MODEL, "adapt": PREDICTIONS}
    return [
        method.columns
        | {"seed": seed, "step": step}
        | {"file": timing_of(output).format(study=study.name, seed=seed, fold=fold, **asdict(method))}
        for method, seed, fold, (step, output) in product(study.methods, study.seeds, study.folds, steps.items())
        if method.embedding != NONE or step in ("fit", "adapt")
    ]


if "cohort" in STUDIES:
    FIRST_COHORT = COHORT.format(study="cohort", draw=0)
    DESCRIPTION = FIRST_COHORT + "/description/{table}.parquet"
    TIMINGS = RESULTS + "/private/cohort/timings.parquet"
    SOURCE = load_source(STUDIES["cohort"].kind)
    REPORTS = {name: DESCRIPTION.format(table=name) for name in getattr(SOURCE, "REPORTS", ())}

    rule describe_cohort:
        input:
            cohort=FIRST_COHORT + "/people",
            extras=FIRST_COHORT + "/extras",
        output:
            characteristics=DESCRIPTION.format(table="characteristics"),
            counts=DESCRIPTION.format(table="counts"),
            reports=list(REPORTS.values()),
        log:
            log_of(FIRST_COHORT, "-description"),
        params:
            code=lambda wildcards: code("describe_cohort"),
        resources:
            mem_mb=memory(20),
            runtime=minutes(15),
        script:
            "../scripts/describe_cohort.py"

    rule gather_timings:
        input:
            sorted({timed["file"] for timed in timed_jobs(STUDIES["cohort"])}),
        output:
            TIMINGS,
        log:
            log_of(TIMINGS),
        localrule: True
        params:
            code=lambda wildcards: code("gather_timings"),
            jobs=lambda wildcards: timed_jobs(STUDIES["cohort"]),
        script:
            "../scripts/gather_timings.py"

    _, table = topic("The cohort, and costs")
    described = rules.describe_cohort.output
    titles = getattr(SOURCE, "PREDICTOR_TITLES", {})
    table("table3", "cohort_tables.baseline", "cohort", {"characteristics": described.characteristics}, titles=titles)
    table("table4", "cohort_tables.diseases", "cohort", {"counts": described.counts})
    table("table7", "cost_table.costs", "cohort", {"timings": TIMINGS})
    for report_name, report_file in REPORTS.items():
        table(report_name, "cohort_tables.extraction_report", "cohort", {"report": report_file}, kind=report_name)
