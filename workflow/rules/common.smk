"""The plan, the layout of the results, and what rules share."""

from contextlib import contextmanager
from pathlib import Path

from causalmeta.data.errors import InputError
from causalmeta.pipeline.code_hash import code_hash
from causalmeta.pipeline.config_files import original_of, refuse_repeated_keys
from causalmeta.pipeline.plan import make_plan
from causalmeta.pipeline.study import GIVEN, NONE

ROOT = Path(workflow.snakefile).parents[2]
DEFAULT_CONFIG = ROOT / "config/config.yaml"
OWN_CONFIGS = [Path(file) for file in workflow.overwrite_configfiles or []]

# Snakemake would merge a swapped configuration into the default one, diseases and all.
OWN_COHORT = isinstance(config.get("cohort"), dict) and {"kind", "sources", "targets"} & set(config["cohort"])
if OWN_COHORT and not OWN_CONFIGS and "name" not in config:
    raise WorkflowError("Another cohort needs a results folder of its own. Add name=NAME to --config.")
if not OWN_CONFIGS and not OWN_COHORT:

    configfile: DEFAULT_CONFIG


@contextmanager
def refusing():
    """Snakemake puts the message of its own kind of error first, and leaves out Python's traceback."""
    try:
        yield
    except InputError as error:
        raise WorkflowError(str(error)) from None


with refusing():
    for file in OWN_CONFIGS:
        refuse_repeated_keys(file)
    PLAN = make_plan(config, [original_of(file) for file in OWN_CONFIGS if file.resolve() != DEFAULT_CONFIG.resolve()])

STUDIES = PLAN.studies
RESULTS = str(PLAN.results)
COHORT = RESULTS + "/private/{study}/cohort{draw}"
SEED = RESULTS + "/private/{study}/seed{seed}"
FOLD = SEED + "/{fold}"
EMBEDDING = FOLD + "/embeddings/{embedding}.csv"
PLACEMENTS = FOLD + "/placements/{embedding}-{origin}.parquet"
MODEL = FOLD + "/models/{learner}-{embedding}"
PREDICTIONS = FOLD + "/predictions/{learner}-{embedding}-{origin}.parquet"
SCORES = RESULTS + "/private/{study}/scores/{table}.parquet"

SHARED = []
"""The figures and tables that `all` makes. Each topic adds its own."""


wildcard_constraints:
    study="|".join(STUDIES),
    draw=r"\d+",
    seed=r"\d+",
    fold=r"main|fold\d+",
    embedding=r"\w+",
    learner=r"\w+",
    origin=r"\w+",


def study_of(wildcards):
    return STUDIES[wildcards.study]


def held_out(wildcards):
    return study_of(wildcards).folds[wildcards.fold]


def embedding_of(wildcards):
    return study_of(wildcards).embeddings[wildcards.embedding]


def cohort_of(wildcards):
    """The folder of a seed's cohort. A real cohort is built once for all seeds."""
    return COHORT.format(study=wildcards.study, draw=wildcards.seed if study_of(wildcards).seeded else 0)


def code(script, *modules):
    """The hash that makes a rule run again when its script, or the package code behind it, changes."""
    return code_hash(ROOT / f"workflow/scripts/{script}.py", *modules)


def log_of(pattern, step=""):
    """A rule's log lies under logs/ as its output lies under private/."""
    return pattern.replace("/private/", "/logs/").removesuffix(".parquet").removesuffix(".csv") + step + ".log"


def timing_of(pattern):
    return log_of(pattern).removesuffix(".log") + ".timing.tsv"


def versions(files):
    """Users' files by size and date, as a parameter: Snakemake misses one that is replaced by an older one."""
    return [(stat.st_size, stat.st_mtime_ns) for file in files if file and Path(file).exists() for stat in [Path(file).stat()]]


def scores(study, *tables):
    """A study's result tables by name. They hold nothing about individuals."""
    return {table: SCORES.format(study=study, table=table) for table in tables}
