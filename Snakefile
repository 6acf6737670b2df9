from snakemake.utils import min_version

from causalmeta.core.process import tune_process

min_version("9.27")
tune_process()


report: "workflow/report/workflow.rst"


# Any study
include: "workflow/rules/common.smk"
include: "workflow/rules/hooks.smk"
include: "workflow/rules/resources.smk"
include: "workflow/rules/cohort.smk"
include: "workflow/rules/r_engine.smk"
include: "workflow/rules/embeddings.smk"
include: "workflow/rules/genetics.smk"
include: "workflow/rules/targets.smk"
include: "workflow/rules/learning.smk"
include: "workflow/rules/scoring.smk"
include: "workflow/rules/outputs.smk"
include: "workflow/rules/predictors.smk"
include: "workflow/rules/tuning.smk"
# The paper's experiments
include: "workflow/rules/paper.smk"
# What ships with the package, and its benchmarks
include: "workflow/rules/pair_benchmark.smk"
include: "workflow/rules/discovery_networks.smk"
include: "workflow/rules/name_vectors.smk"


rule all:
    input:
        drawn(*(name for name, output in OUTPUTS.items() if not output.needs_test_people)),
        compared,
        rules.predictors.input if FINAL else [],
    default_target: True
