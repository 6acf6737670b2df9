"""Embeddings of every task, from training people alone."""


def embedding_of(wildcards):
    return study_of(wildcards).embeddings[wildcards.embedding]


def embeddings_where(wanted):
    """A wildcard constraint that matches the `wanted` embeddings' names."""
    names = {name for study in STUDIES.values() for name, embedding in study.embeddings.items() if wanted(embedding)}
    return "|".join(sorted(names)) or "(?!)"


def given_embedding(wildcards):
    return embedding_of(wildcards).settings.get("file") or cohort_of(wildcards) + "/extras"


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
        embedding=embeddings_where(lambda embedding: embedding.method != GIVEN),
    params:
        code=lambda wildcards: code("embed", f"embeddings.{embedding_of(wildcards).method}"),
        method=lambda wildcards: embedding_of(wildcards).method,
        settings=lambda wildcards: embedding_of(wildcards).settings,
        with_targets=lambda wildcards: embedding_of(wildcards).with_targets,
        held_out=held_out,
    resources:
        mem_mb=memory(20),
        runtime=30,
    script:
        "../scripts/embed.py"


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
    resources:
        mem_mb=500,
        runtime=5,
    script:
        "../scripts/embed_given.py"


rule place_by_labels:
    """Each target's embedding from no more than the labels that it then adapts on."""
    input:
        train=SEED + "/train",
    output:
        PLACEMENTS,
    log:
        log_of(PLACEMENTS),
    benchmark:
        timing_of(PLACEMENTS)
    wildcard_constraints:
        origin="labels",
    params:
        code=lambda wildcards: code("place_by_labels", f"embeddings.{embedding_of(wildcards).method}"),
        method=lambda wildcards: embedding_of(wildcards).method,
        settings=lambda wildcards: embedding_of(wildcards).settings,
        budgets=lambda wildcards: study_of(wildcards).budgets,
        repeats=lambda wildcards: study_of(wildcards).repeats,
        held_out=held_out,
    resources:
        mem_mb=memory(20),
        runtime=60,
    script:
        "../scripts/place_by_labels.py"
