"""The ICD titles and their vectors that the package ships. Not part of `all`."""


rule name_vectors:
    """To ship them, copy the titles to core/icd_titles and the vectors to embeddings/name_vectors."""
    output:
        titles=directory(RESULTS + "/name_vectors/icd_titles"),
        vectors=RESULTS + "/name_vectors/vectors.npz",
    log:
        RESULTS + "/logs/name_vectors.log",
    params:
        code=lambda wildcards: code("name_vectors"),
    resources:
        mem_mb=memory(0, least=2000),
        runtime=minutes(15),
    script:
        "../scripts/name_vectors.py"
