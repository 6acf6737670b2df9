"""From records to a cohort, and its split of people."""

DESCRIPTION = COHORT + "/description/{table}.parquet"
MISSING = [file for study in STUDIES.values() if study.downloaded for file in study.cohort_files if not file.exists()]


def source_of(wildcards):
    return study_of(wildcards).kind, study_of(wildcards).cohort


rule download:
    """Only files that are absent, so that Snakemake never replaces a user's own copy."""
    output:
        str((MISSING[0].parent if MISSING else Path("resources")) / "{file}"),
    log:
        RESULTS + "/logs/download/{file}.log",
    wildcard_constraints:
        file=one_of(file.name for file in MISSING),
    localrule: True
    params:
        source=lambda wildcards: (STUDIES["cohort"].kind, STUDIES["cohort"].cohort.url),
    script:
        "../scripts/download.py"


rule cohort:
    input:
        lambda wildcards: study_of(wildcards).cohort_files,
        unless_on_record("cohort"),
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
        source=source_of,
        # A survey's files never change, and may be downloaded only after this is recorded.
        files=lambda wildcards: [] if study_of(wildcards).downloaded else versions(study_of(wildcards).cohort_files),
    group:
        "records"
    resources:
        mem_mb=memory(0.5, least=4000),
        runtime=minutes(10, per_mb=0.01),
    script:
        "../scripts/cohort.py"


rule describe_cohort:
    input:
        unless_on_record("describe_cohort"),
        cohort=COHORT + "/people",
        extras=COHORT + "/extras",
    output:
        characteristics=DESCRIPTION.replace("{table}", "characteristics"),
        counts=DESCRIPTION.replace("{table}", "counts"),
        reports=[DESCRIPTION.replace("{table}", name) for study in STUDIES.values() for name in study.reports],
    log:
        log_of(COHORT, "-description"),
    params:
        code=lambda wildcards: code("describe_cohort"),
    resources:
        mem_mb=memory(20),
        runtime=minutes(15),
    script:
        "../scripts/describe_cohort.py"


rule split:
    """Test labels part from everything else here, and only scoring reads them."""
    input:
        unless_on_record("split"),
        cohort=lambda wildcards: cohort_of(wildcards) + "/people",
        split=lambda wildcards: study_of(wildcards).split.file or [],
    output:
        train=directory(SEED + "/train"),
        test=directory(SEED + "/test"),
        outcomes=SEED + "/test_labels.parquet",
        people=SEED + "/test_groups.parquet",
    log:
        log_of(SEED, "/split"),
    params:
        code=lambda wildcards: code("split"),
        cohort=cohort_of,
        settings=lambda wildcards: (study_of(wildcards).split, PLAN.config.subgroups if wildcards.study == "cohort" else None),
        files=lambda wildcards: versions([study_of(wildcards).split.file]),
    group:
        "split"
    resources:
        mem_mb=memory(20),
        runtime=minutes(5, per_mb=0.1),
    script:
        "../scripts/split.py"
