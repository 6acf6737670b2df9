"""The plan, the layout of the results, and what rules share."""

import re
from contextlib import contextmanager
from pathlib import Path

from causalmeta.core.errors import InputError
from causalmeta.pipeline.code_hash import code_hash
from causalmeta.pipeline.config_files import original_of, refuse_repeated_keys
from causalmeta.pipeline.plan import make_plan
from causalmeta.pipeline.provenance import NOW, is_on_record, read_makers
from causalmeta.pipeline.study import GIVEN, JOINED, NONE, REFERENCE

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
    MAKERS = read_makers(PLAN.results) if workflow.is_main_process else {}

STUDIES = PLAN.studies
RESULTS = str(PLAN.results)
COHORT = RESULTS + "/private/{study}/cohort{draw}"
SEED = RESULTS + "/private/{study}/seed{seed}"
FOLD = SEED + "/{fold}"
EMBEDDING = FOLD + "/embeddings/{embedding}.csv"
PLACEMENTS = FOLD + "/placements/{embedding}-{origin}.parquet"
MODELS = FOLD + "/models/{batch}"
PREDICTIONS = FOLD + "/predictions/{batch}.parquet"
SEED_SCORES = SEED + "/scores/{table}.parquet"


wildcard_constraints:
    study="|".join(STUDIES),
    draw=r"\d+",
    seed=r"\d+",
    fold=r"main|final|fold\d+",
    batch=r"[\w+-]+",
    embedding=r"[\w+]+",
    learner=r"\w+",
    origin=r"\w+",


def one_of(names):
    """A wildcard constraint."""
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


def at(pattern, wildcards, **changes):
    return pattern.format(**dict(wildcards.items()) | changes)


def study_of(wildcards):
    return STUDIES[wildcards["study"]]


def held_out(wildcards):
    """Figures of embeddings use the fold `main`, where the cohort's own roles hold, even if the study has others."""
    return study_of(wildcards).folds.get(wildcards.fold)


def embedding_of(wildcards):
    return study_of(wildcards).embeddings[wildcards.embedding]


def cohort_of(wildcards):
    """The folder of a seed's cohort. A real cohort is built once for all seeds."""
    return COHORT.format(study=wildcards.study, draw=wildcards.seed if study_of(wildcards).seeded else 0)


def train_of(wildcards):
    """The fold `final` holds nobody out."""
    return cohort_of(wildcards) + "/people" if wildcards.fold == "final" else at(SEED + "/train", wildcards)


def code(script, *modules):
    """The hash that makes a rule run again when its script, or the code and weights behind it, change."""
    return code_hash(ROOT / f"workflow/scripts/{script}.py", *modules)


def unless_on_record(name):
    """An input that is newer than the job's outputs, unless the job's own record vouches for them.

    Snakemake compares parameters with its notes in .snakemake. Those are absent or wrong if the results were copied
    without them, or if the configuration was edited while jobs were queued.
    """

    def moment(wildcards):
        own = getattr(rules, name)
        params = {key: value(wildcards) if callable(value) else value for key, value in own.params.items()}
        return ancient(NOW) if is_on_record(at(str(own.output[0]), wildcards), params, MAKERS) else NOW

    return moment


def log_of(pattern, step=""):
    """A rule's log lies under logs/ as its output lies under private/."""
    return pattern.replace("/private/", "/logs/").removesuffix(".parquet").removesuffix(".csv") + step + ".log"


def timing_of(pattern):
    return log_of(pattern).removesuffix(".log") + ".timing.tsv"


def versions(files):
    """Users' files by size and date, as a parameter: Snakemake misses one that is replaced by an older one."""
    return [(str(file), stat.st_size, stat.st_mtime_ns) for file in files if file and Path(file).exists() for stat in [Path(file).stat()]]
