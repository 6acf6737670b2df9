"""Embeddings of every task, from training people alone, and the tables that describe them."""

import os

from causalmeta.embeddings.base import input_files, load_method
from causalmeta.embeddings.encoder import FOLDER_VARIABLE

EVIDENCE = FOLD + "/embeddings/{embedding}.parquet"
SHARED_EVIDENCE = RESULTS + "/private/{study}/{method}/{embedding}.parquet"
EMBEDDING_TABLE = RESULTS + "/private/{study}/embedding_tables/{table}.parquet"
EMBEDDINGS = [pair for study in STUDIES.values() for pair in study.embeddings.items()]


def method_of(wildcards):
    return embedding_of(wildcards).method, embedding_of(wildcards).settings


def shared_evidence(study, name):
    """Evidence that rests on no labels serves every seed and fold, and the embedding's reference too."""
    embedding = study.embeddings[name]
    names = {"study": study.name, "method": embedding.method, "embedding": name.removesuffix(REFERENCE)}
    return SHARED_EVIDENCE.format(**names) if embedding.shares_evidence else []


def own_files(wildcards):
    embedding = embedding_of(wildcards)
    return [] if embedding.shares_evidence else input_files(load_method(embedding.method), embedding.settings, [])


def parts_of(wildcards):
    return {part.removesuffix(REFERENCE): at(EMBEDDING, wildcards, embedding=part) for part in embedding_of(wildcards).parts}


rule embed:
    input:
        unless_on_record("embed"),
        own_files,
        train=train_of,
        evidence=lambda wildcards: shared_evidence(study_of(wildcards), wildcards.embedding),
    output:
        embeddings=EMBEDDING,
        evidence=EVIDENCE,
    log:
        log_of(EMBEDDING),
    benchmark:
        timing_of(EMBEDDING)
    wildcard_constraints:
        embedding=one_of(name for name, embedding in EMBEDDINGS if embedding.estimated),
    conda:
        r_environment(estimated_in_r)
    params:
        code=lambda wildcards: code("embed", f"embeddings.{embedding_of(wildcards).method}"),
        method=method_of,
        with_targets=lambda wildcards: embedding_of(wildcards).with_targets,
        held_out=held_out,
        files=lambda wildcards: versions([*own_files(wildcards), os.environ.get(FOLDER_VARIABLE)]),
        asked_for="embeddings" in PLAN.config.model_fields_set,
    group:
        unless_r(estimated_in_r, "embed")
    resources:
        mem_mb=by_engine(estimated_in_r, memory(20), memory(100, least=4000)),
        runtime=by_engine(estimated_in_r, minutes(5, per_mb=0.3), minutes(30, per_mb=5)),
    script:
        "../scripts/embed.py"


rule embed_given:
    input:
        unless_on_record("embed_given"),
        given=lambda wildcards: embedding_of(wildcards).settings.file or cohort_of(wildcards) + "/extras",
    output:
        EMBEDDING,
    log:
        log_of(EMBEDDING),
    benchmark:
        timing_of(EMBEDDING)
    wildcard_constraints:
        embedding=one_of(name for name, embedding in EMBEDDINGS if embedding.method == GIVEN),
    localrule: True
    params:
        code=lambda wildcards: code("embed_given"),
        method=method_of,
        files=lambda wildcards: versions([embedding_of(wildcards).settings.file]),
    script:
        "../scripts/embed_given.py"


rule join_embeddings:
    input:
        unless_on_record("join_embeddings"),
        lambda wildcards: list(parts_of(wildcards).values()),
    output:
        EMBEDDING,
    log:
        log_of(EMBEDDING),
    benchmark:
        timing_of(EMBEDDING)
    wildcard_constraints:
        embedding=one_of(name for name, embedding in EMBEDDINGS if embedding.method == JOINED),
    localrule: True
    params:
        code=lambda wildcards: code("join_embeddings"),
        parts=parts_of,
    script:
        "../scripts/join_embeddings.py"


def described(wildcards):
    """What a table is made from: `geometry` and `recovery` from every embedding, a method's from its evidence."""
    study, of_all = study_of(wildcards), wildcards.table in ("geometry", "recovery")
    parts = []
    for name, embedding in study.embeddings.items():
        if name in PLAN.config.embeddings if of_all else embedding.method == wildcards.table and not embedding.with_targets:
            shared = not of_all and shared_evidence(study, name)
            for seed in [0] if shared else study.seeds:
                file = shared or at(EMBEDDING if of_all else EVIDENCE, wildcards, fold="main", embedding=name, seed=seed)
                parts.append((name, seed, file, at(COHORT + "/extras", wildcards, draw=seed if study.seeded else 0)))
    return parts


rule embedding_table:
    input:
        unless_on_record("embedding_table"),
        lambda wildcards: [path for _, _, *paths in described(wildcards) for path in paths],
        about=COHORT.replace("{draw}", "0") + "/about.parquet",
    output:
        EMBEDDING_TABLE,
    log:
        log_of(EMBEDDING_TABLE),
    localrule: True
    params:
        code=lambda wildcards: code("embedding_table"),
        parts=described,
    script:
        "../scripts/embedding_table.py"
