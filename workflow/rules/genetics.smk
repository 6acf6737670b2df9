"""From GWAS files to the evidence of the embedding `mr`."""

from causalmeta.cohorts.base import load_source
from causalmeta.embeddings import mr

GENETICS = RESULTS + "/private/{study}/simulated_genetics"
MR_EVIDENCE = SHARED_EVIDENCE.replace("{method}", "mr")


def widest_settings(wildcards):
    """The reference's, whose endpoints include the embedding's own."""
    return study_of(wildcards).embeddings[embedding_of(wildcards).reference].settings


def task_names(wildcards):
    return load_source(study_of(wildcards).kind).task_names(study_of(wildcards).cohort)


def gwas_of(wildcards):
    settings = widest_settings(wildcards)
    if study_of(wildcards).kind == "biobank" and not settings.gwas:
        return {"simulated": at(GENETICS, wildcards)}
    with refusing():
        return {"files": mr.input_files(settings, [*task_names(wildcards), *settings.endpoints])}


rule simulate_gwas:
    input:
        unless_on_record("simulate_gwas"),
    output:
        directory(GENETICS),
    log:
        log_of(GENETICS),
    params:
        code=lambda wildcards: code("simulate_gwas"),
        design=lambda wildcards: study_of(wildcards).cohort.model_dump(include={"sources", "targets"}, exclude_unset=True),
    resources:
        mem_mb=memory(0, least=2000),
        runtime=minutes(15),
    script:
        "../scripts/simulate_gwas.py"


rule mr:
    """Every pair of diseases at once, for all seeds and folds, and for the embedding and its reference."""
    input:
        unless_on_record("mr"),
        unpack(gwas_of),
    output:
        evidence=MR_EVIDENCE,
        variants=MR_EVIDENCE.replace(".parquet", ".variants.csv"),
    log:
        log_of(MR_EVIDENCE),
    benchmark:
        timing_of(MR_EVIDENCE)
    conda:
        r_environment(lambda wildcards: needs_r(embedding_of(wildcards)))
    params:
        code=lambda wildcards: code("mr"),
        analysis=lambda wildcards: (task_names(wildcards), widest_settings(wildcards)),
        files=lambda wildcards: versions(gwas_of(wildcards).get("files", [])),
    resources:
        mem_mb=memory(0, least=2000),
        runtime=minutes(15, per_mb=0.002),
    script:
        "../scripts/mr.py"
