"""Embeddings of every task, from training people alone."""

ICP_EVIDENCE = FOLD + "/embeddings/{embedding}.parquet"


def embeddings_where(wanted):
    """A wildcard constraint that matches the `wanted` embeddings' names."""
    names = {name for study in STUDIES.values() for name, embedding in study.embeddings.items() if wanted(embedding)}
    return "|".join(sorted(names)) or "(?!)"


def given_embedding(wildcards):
    return embedding_of(wildcards).settings.get("file") or cohort_of(wildcards) + "/extras"


def held_out_if_any(wildcards):
    """Figures use the fold `main`, where the cohort's own roles hold, even if the study leaves one out."""
    return study_of(wildcards).folds.get(wildcards.fold)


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
        runtime=minutes(5, per_mb=0.3),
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
    group:
        unless_r("embed")
    resources:
        mem_mb=by_engine(memory(20), memory(100, least=4000)),
        runtime=by_engine(minutes(5, per_mb=0.3), minutes(30, per_mb=5)),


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
        code=lambda wildcards: code("embed_given"),
        settings=lambda wildcards: embedding_of(wildcards).settings,
        files=lambda wildcards: versions([embedding_of(wildcards).settings.get("file")]),
    script:
        "../scripts/embed_given.py"
