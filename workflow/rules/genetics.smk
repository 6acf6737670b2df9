"""From GWAS files to the embedding `mr`."""

from causalmeta.cohorts.base import load_source
from causalmeta.embeddings import mr
from causalmeta.pipeline.study import REFERENCE

GENETICS = RESULTS + "/private/{study}/simulated_genetics"
MR_EVIDENCE = RESULTS + "/private/{study}/mr/{embedding}.parquet"


def has_simulated_gwas(study, embedding):
    return study.kind == "biobank" and "gwas" not in embedding.settings


def widest_settings(wildcards):
    """The reference's, whose endpoints include the embedding's own."""
    return study_of(wildcards).embeddings[embedding_of(wildcards).reference].settings


def task_names(study):
    source = load_source(study.kind)
    return source.task_names(source.Settings(**study.cohort))


def gwas_of(wildcards):
    study, settings = study_of(wildcards), mr.Settings(**widest_settings(wildcards))
    if has_simulated_gwas(study, embedding_of(wildcards)):
        return {"simulated": GENETICS.format(study=study.name)}
    with refusing():
        return {"files": mr.input_files(settings, [*task_names(study), *settings.endpoints])}


def mr_evidence_of(wildcards):
    return MR_EVIDENCE.format(study=wildcards.study, embedding=wildcards.embedding.removesuffix(REFERENCE))


use rule embed as embed_mr with:
    input:
        train=SEED + "/train",
        estimates=mr_evidence_of,
    wildcard_constraints:
        embedding=embeddings_where(lambda embedding: embedding.method == "mr"),


rule simulate_gwas:
    output:
        directory(GENETICS),
    log:
        log_of(GENETICS),
    params:
        code=lambda wildcards: code("simulate_gwas"),
        settings=lambda wildcards: {key: value for key, value in study_of(wildcards).cohort.items() if key in ("sources", "targets")},
    resources:
        mem_mb=memory(0, least=2000),
        runtime=minutes(15),
    script:
        "../scripts/simulate_gwas.py"


rule mr:
    """Every pair of diseases at once, for all seeds and folds, and for the embedding and its reference."""
    input:
        unpack(gwas_of),
    output:
        evidence=MR_EVIDENCE,
        variants=MR_EVIDENCE.replace(".parquet", ".variants.csv"),
    log:
        log_of(MR_EVIDENCE),
    benchmark:
        timing_of(MR_EVIDENCE)
    conda:
        r_environment
    params:
        code=lambda wildcards: code("mr"),
        settings=widest_settings,
        tasks=lambda wildcards: task_names(study_of(wildcards)),
        files=lambda wildcards: versions(gwas_of(wildcards).get("files", [])),
    resources:
        mem_mb=memory(0, least=2000),
        runtime=minutes(15, per_mb=0.002),
    script:
        "../scripts/mr.py"
