"""What rules need in order to run ICP or MR in R."""

from snakemake.settings.types import DeploymentMethod

from causalmeta.pipeline.conda import find_conda, provide_conda


def needs_r(embedding):
    return getattr(embedding.settings, "engine", None) == "r"


def estimated_in_r(wildcards):
    return needs_r(embedding_of(wildcards)) and not embedding_of(wildcards).shares_evidence


def placed_in_r(wildcards):
    return wildcards.origin == "labels" and estimated_in_r(wildcards)


def r_environment(in_r):
    return lambda wildcards: str(ROOT / "workflow/envs/r.yaml") if in_r(wildcards) else None


def by_engine(in_r, native, r):
    """A resource, of which R needs far more."""
    return lambda wildcards, input, attempt: (r if in_r(wildcards) else native)(wildcards, input, attempt)


def unless_r(in_r, group):
    """R's jobs are too long to share a submission."""
    return lambda wildcards: None if in_r(wildcards) else group


# Asking for conda makes Snakemake insist on it, so only a configuration that uses R asks. A dry run installs nothing.
if any(needs_r(embedding) for study in STUDIES.values() for embedding in study.embeddings.values()):
    if find_conda() or not workflow.output_settings.dryrun:
        with refusing():
            provide_conda()
        workflow.deployment_settings.imply_deployment_method(DeploymentMethod.CONDA)
