"""The embeddings' geometry (E.2), their distance from a simulator's truth, and what ICP's and MR's rest on."""

EMBEDDING_TABLE = RESULTS + "/private/{study}/embedding_tables/{table}.parquet"
WITH_TRUTH = ("biobank", "synthetic")


def configured(method=None):
    """The names of the configuration's embeddings, or of those that use `method`."""
    embeddings = STUDIES["cohort"].embeddings
    return [name for name in PLAN.config.embeddings if method in (None, embeddings[name].method)]


def embedding_tables(*tables):
    return {table: EMBEDDING_TABLE.format(study="cohort", table=table) for table in tables}


def embeddings_for(wildcards):
    """The (embedding, seed) of each file that a table is made from. MR's estimates are the same for all seeds."""
    seeds = [0] if wildcards.table == "mr" else study_of(wildcards).seeds
    return [(name, seed) for name in configured({"icp": "icp", "mr": "mr"}.get(wildcards.table)) for seed in seeds]


def embedding_files(wildcards):
    pattern = {"icp": ICP_EVIDENCE, "mr": MR_EVIDENCE}.get(wildcards.table, EMBEDDING)
    study = wildcards.study
    return [pattern.format(study=study, fold="main", embedding=name, seed=seed) for name, seed in embeddings_for(wildcards)]


def extras_for(wildcards):
    study = study_of(wildcards)
    draws = [seed if study.seeded else 0 for _, seed in embeddings_for(wildcards)]
    return [COHORT.format(study=study.name, draw=draw) + "/extras" for draw in draws]


rule embedding_table:
    input:
        files=embedding_files,
        extras=extras_for,
        about=COHORT.replace("{draw}", "0") + "/about.parquet",
    output:
        EMBEDDING_TABLE,
    log:
        log_of(EMBEDDING_TABLE),
    wildcard_constraints:
        table="geometry|recovery|icp|mr",
    localrule: True
    params:
        code=lambda wildcards: code("embedding_table"),
        origins=embeddings_for,
    script:
        "../scripts/embedding_table.py"


if "cohort" in STUDIES and configured():
    figure, table = topic("Embeddings")
    figure("figure7", "embedding_figures.components", "cohort", embedding_tables("geometry"))
    figure("figure8", "embedding_figures.neighbour_graphs", "cohort", embedding_tables("geometry"))
    table("table8", "embedding_tables.target_distances", "cohort", embedding_tables("geometry"))
    if STUDIES["cohort"].kind in WITH_TRUTH:
        table("embedding_recovery", "embedding_tables.against_truth", "cohort", embedding_tables("recovery"))
    if configured("icp"):
        table("icp_quality", "embedding_tables.icp_quality", "cohort", embedding_tables("icp"))
        table("icp_intervals", "embedding_tables.icp_intervals", "cohort", embedding_tables("icp"))
    if configured("mr"):
        table("mr_quality", "embedding_tables.mr_quality", "cohort", embedding_tables("mr"))
