"""Embeddings of every task, from training people alone."""

from snakemake.settings.types import DeploymentMethod

from causalmeta.cohorts.base import load_source
from causalmeta.embeddings import mr
from causalmeta.pipeline.conda import find_conda, provide_conda
from causalmeta.pipeline.study import REFERENCE

ICP_EVIDENCE = FOLD + "/embeddings/{embedding}.parquet"
GENETICS = RESULTS + "/private/{study}/simulated_genetics"
MR_EVIDENCE = RESULTS + "/private/{study}/mr/{embedding}.parquet"


def embedding_of(wildcards):
    return study_of(wildcards).embeddings[wildcards.embedding]


def embeddings_where(wanted):
    """A wildcard constraint that matches the `wanted` embeddings' names."""
    names = {name for study in STUDIES.values() for name, embedding in study.embeddings.items() if wanted(embedding)}
    return "|".join(sorted(names)) or "(?!)"


def given_embedding(wildcards):
    return embedding_of(wildcards).settings.get("file") or cohort_of(wildcards) + "/extras"


def needs_r(embedding):
    return embedding.settings.get("engine") == "r"


def r_environment(wildcards):
    return str(ROOT / "workflow/envs/r.yaml") if needs_r(embedding_of(wildcards)) else None


def by_engine(native, r):
    """A resource, of which R needs far more."""
    return lambda wildcards, input, attempt: (r if needs_r(embedding_of(wildcards)) else native)(wildcards, input, attempt)


def held_out_if_any(wildcards):
    """Figures use the fold `main`, where the cohort's own roles hold, even if the study leaves one out."""
    return study_of(wildcards).folds.get(wildcards.fold)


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


# Asking for conda makes Snakemake insist on it, so only a configuration that uses R asks. A dry run installs nothing.
if any(needs_r(embedding) for study in STUDIES.values() for embedding in study.embeddings.values()):
    if find_conda() or not workflow.output_settings.dryrun:
        with refusing():
            provide_conda()
        workflow.deployment_settings.imply_deployment_method(DeploymentMethod.CONDA)


rule embed:
    input:
        train=SEED + "/train",
    output:
        EMBEDDING,
    log:
        log_of(EMBEDDING),
    benchmark:
        timing_of(EMBEDDING)
    wildcard_constraints:
        embedding=embeddings_where(lambda embedding: embedding.method not in (GIVEN, "icp", "mr")),
    params:
        code=lambda wildcards: code("embed", f"embeddings.{embedding_of(wildcards).method}"),
        method=lambda wildcards: embedding_of(wildcards).method,
        settings=lambda wildcards: embedding_of(wildcards).settings,
        with_targets=lambda wildcards: embedding_of(wildcards).with_targets,
        held_out=held_out_if_any,
    group:
        "embed"
    resources:
        mem_mb=memory(20),
        runtime=minutes(30),
    script:
        "../scripts/embed.py"


use rule embed as embed_icp with:
    output:
        EMBEDDING,
        evidence=ICP_EVIDENCE,
    wildcard_constraints:
        embedding=embeddings_where(lambda embedding: embedding.method == "icp"),
    conda:
        r_environment
    resources:
        mem_mb=by_engine(memory(20), memory(100, least=4000)),
        runtime=by_engine(minutes(30), minutes(720)),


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
        code=code("simulate_gwas"),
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
        code=code("mr"),
        settings=widest_settings,
        tasks=lambda wildcards: task_names(study_of(wildcards)),
        files=lambda wildcards: versions(gwas_of(wildcards).get("files", [])),
    resources:
        mem_mb=memory(0, least=2000),
        runtime=minutes(15, per_mb=0.002),
    script:
        "../scripts/mr.py"


rule embed_given:
    input:
        given_embedding,
    output:
        EMBEDDING,
    log:
        log_of(EMBEDDING),
    benchmark:
        timing_of(EMBEDDING)
    wildcard_constraints:
        embedding=embeddings_where(lambda embedding: embedding.method == GIVEN),
    localrule: True
    params:
        code=code("embed_given"),
        settings=lambda wildcards: embedding_of(wildcards).settings,
        files=lambda wildcards: versions([embedding_of(wildcards).settings.get("file")]),
    script:
        "../scripts/embed_given.py"


rule place_by_labels:
    """Each target's embedding from no more than the labels that it then adapts on."""
    input:
        train=SEED + "/train",
        label_free=lambda wildcards: EMBEDDING.format(**dict(wildcards.items())) if embedding_of(wildcards).method == "mr" else [],
    output:
        PLACEMENTS,
    log:
        log_of(PLACEMENTS),
    benchmark:
        timing_of(PLACEMENTS)
    wildcard_constraints:
        origin="labels",
    conda:
        r_environment
    params:
        code=lambda wildcards: code("place_by_labels", f"embeddings.{embedding_of(wildcards).method}"),
        method=lambda wildcards: embedding_of(wildcards).method,
        settings=lambda wildcards: embedding_of(wildcards).settings,
        budgets=lambda wildcards: study_of(wildcards).budgets,
        repeats=lambda wildcards: study_of(wildcards).repeats,
        held_out=held_out,
    group:
        "place"
    resources:
        mem_mb=by_engine(memory(20), memory(100, least=4000)),
        runtime=by_engine(minutes(60), minutes(720)),
    script:
        "../scripts/place_by_labels.py"
