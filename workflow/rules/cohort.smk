"""From records to a cohort, and its split of people."""

import re

from causalmeta.cohorts import nhanes


rule cohort:
    input:
        lambda wildcards: study_of(wildcards).cohort_files,
    output:
        cohort=directory(COHORT + "/people"),
        extras=directory(COHORT + "/extras"),  # the source's reports, and a simulator's truth.csv
        about=COHORT + "/about.parquet",
    log:
        log_of(COHORT),
    benchmark:
        timing_of(COHORT)
    params:
        code=lambda wildcards: code("cohort", f"cohorts.{study_of(wildcards).kind}"),
        kind=lambda wildcards: study_of(wildcards).kind,
        settings=lambda wildcards: study_of(wildcards).cohort,
        # NHANES's files never change, and may be downloaded only after this is recorded.
        files=lambda wildcards: [] if study_of(wildcards).kind == "nhanes" else versions(study_of(wildcards).cohort_files),
    group:
        "records"
    resources:
        mem_mb=memory(0.5, least=4000),
        runtime=minutes(10, per_mb=0.01),
    script:
        "../scripts/cohort.py"


rule split:
    """Test labels part from everything else here, and only scoring reads them."""
    input:
        cohort=lambda wildcards: cohort_of(wildcards) + "/people",
        split=lambda wildcards: study_of(wildcards).split_file or [],
    output:
        train=directory(SEED + "/train"),
        test=directory(SEED + "/test"),
        outcomes=SEED + "/test_labels.parquet",
        people=SEED + "/test_groups.parquet",
    log:
        log_of(SEED, "/split"),
    params:
        code=lambda wildcards: code("split"),
        test_fraction=lambda wildcards: study_of(wildcards).test_fraction,
        files=lambda wildcards: versions([study_of(wildcards).split_file]),
    group:
        "split"
    resources:
        mem_mb=memory(20),
        runtime=minutes(5, per_mb=0.1),
    script:
        "../scripts/split.py"


if "cohort" in STUDIES and STUDIES["cohort"].kind == "nhanes":
    SURVEY = nhanes.Settings(**STUDIES["cohort"].cohort)
    MISSING = [path.name for path in STUDIES["cohort"].cohort_files if not path.exists()]

    # Only for files that are absent, so that Snakemake never replaces a user's own copy.
    if MISSING:

        rule download_nhanes:
            output:
                str(SURVEY.folder / "{file}"),
            log:
                RESULTS + "/logs/download/{file}.log",
            wildcard_constraints:
                file="|".join(map(re.escape, MISSING)),
            localrule: True
            params:
                url=lambda wildcards: SURVEY.url,
            script:
                "../scripts/download_nhanes.py"
