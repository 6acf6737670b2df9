"""From a configuration to its studies and its results folder, refusing all that is wrong before anything runs."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causalmeta.cohorts.base import load_source
from causalmeta.core.errors import InputError, Problems
from causalmeta.core.settings import BaseSettings, parse_settings
from causalmeta.evaluation.holdout import Fold
from causalmeta.expert.answers import read_answers
from causalmeta.io.files import write_text
from causalmeta.learners.base import load_learner
from causalmeta.pipeline.config import DEFAULT_LEARNERS, Config
from causalmeta.pipeline.methods import embeddings_of, methods_of
from causalmeta.pipeline.paper_study import paper_study
from causalmeta.pipeline.study import Embedding, Study

DEFAULT_KIND = "biobank"
GENERATORS = ("synthetic", "nonlinear")
"""Their tasks have no names, and their people no age or sex."""
OWNER = ".configuration"


@dataclass(frozen=True)
class Plan:
    config: Config
    studies: Mapping[str, Study]
    results: Path
    owner: str
    """The configuration file that the results belong to; empty for the default one."""

    def claim_results(self) -> None:
        write_text(self.results / OWNER, self.owner)


def make_plan(values: Mapping[str, Any], files: Sequence[Path]) -> Plan:
    """`files` are the user's configuration files; none stands for the default."""
    config = parse_settings(Config, values, f"Configuration {files[-1].name}" if files else "Configuration")
    config = _with_defaults(config)
    problems, learners, studies = Problems(), {}, {}
    embeddings: dict[str, Embedding] = {}
    for name, settings in config.learners.items():
        with problems.gather():
            learners[name] = parse_settings(load_learner(name).Settings, settings, f"learners: {name}")
    for name, settings in config.embeddings.items():
        with problems.gather():
            embeddings |= embeddings_of(name, settings, config)
    problems.add(*_contradictions(config))
    if config.cohort is not None:
        with problems.gather():
            studies["cohort"] = _cohort_study(config, learners, embeddings)
    if config.paper_experiments is not None:
        studies["synthetic"] = paper_study(config.paper_experiments, learners)
    problems.raise_any()
    if "cohort" in studies and not studies["cohort"].methods:
        raise InputError("No method is left to run. List `embeddings`, or a learner that needs none.")
    owner = os.path.relpath(files[-1]) if files else ""
    return Plan(config, studies, _results_folder(config, owner), owner)


def _results_folder(config: Config, owner: str) -> Path:
    folder = Path("results", config.name or re.sub(r"[^\w.-]", "_", Path(owner).stem) or "default")
    other = (folder / OWNER).read_text("utf-8") if (folder / OWNER).exists() else owner
    if other != owner and Path(other).exists():
        raise InputError(f"{folder} holds the results of {other or 'the default configuration'}. Set another `name`.")
    return folder


def _kind(config: Config) -> str:
    return str((config.cohort or {}).get("kind", DEFAULT_KIND)).strip().lower()


def _with_defaults(config: Config) -> Config:
    """Those that depend on other keys."""
    stated, defaults = config.model_fields_set, dict[str, Any]()
    if _kind(config) in GENERATORS:
        learners = {name: dict[str, Any]() for name in DEFAULT_LEARNERS if name != "age_sex"}
        defaults |= {"learners": learners, "target_embeddings": ["oracle", "simulated"]}
    if _kind(config) in GENERATORS or {"oracle", "simulated", "labels"} & set(config.target_embeddings):
        defaults["embeddings"] = {"correlation": {}}
    values = dict(config) | {key: value for key, value in defaults.items() if key not in stated}
    advised = [origin for origin in ("like", "answers") if values[origin]]
    values["target_embeddings"] = list(dict.fromkeys([*values["target_embeddings"], *advised]))
    return Config.model_construct(stated, **values)


def _contradictions(config: Config) -> Iterator[str]:
    for origin in ("like", "answers"):
        if origin in config.target_embeddings and not getattr(config, origin):
            yield f"`target_embeddings` lists {origin}, which needs the key `{origin}`. Give both."
    if config.leave_one_out and config.folds:
        yield "Set either `leave_one_out` or `folds`, not both."
    if (config.leave_one_out or config.folds) and config.split.file:
        yield "A split file keeps people from the cohort's own targets, so it cannot serve `leave_one_out` or `folds`."
    if config.split.file and config.split.site:
        yield "split: set either `file` or `site`, not both."
    if config.headline_budget not in (None, *config.label_budgets):
        yield f"headline_budget: {config.headline_budget} is not among the label_budgets. Add it there."
    if config.cohort is None and config.paper_experiments is None:
        yield "There is nothing to run. Set `cohort` or `paper_experiments`."


def _cohort_study(config: Config, learners: Mapping[str, BaseSettings], embeddings: Mapping[str, Embedding]) -> Study:
    kind, values = _kind(config), {key: value for key, value in (config.cohort or {}).items() if key != "kind"}
    source = load_source(kind)
    settings = parse_settings(source.Settings, values, f"cohort (kind: {kind})")
    if config.leave_one_out and not source.task_names(settings):
        raise InputError("`leave_one_out` needs the diseases to be named. Name them, or set `folds`.")
    if getattr(settings, "automatic", False) and (
        shared := [e.method for e in embeddings.values() if e.shares_evidence]
    ):
        raise InputError(f"{shared[0]} needs files for each disease, so `sources` cannot be auto. Name them.")
    held_out: Sequence[str | Fold] = [Fold(n, config.folds) for n in range(config.folds)] if config.folds else []
    held_out = source.task_names(settings) if config.leave_one_out else held_out
    compared = [name for name in config.embeddings if name in embeddings]
    origins = [_origin_of(config) if origin == "answers" else origin for origin in config.target_embeddings]
    methods = list(dict.fromkeys(methods_of(list(learners), compared, embeddings, origins)))
    return Study(
        name="cohort",
        kind=kind,
        cohort=settings,
        cohort_files=source.input_files(settings),
        seeded=source.SEEDED,
        seeds=range(config.seeds),
        split=config.split,
        folds={f"fold{number}": fold for number, fold in enumerate(held_out)} or {"main": None},
        embeddings=embeddings,
        learners=learners,
        experts={"simulated": config.expert},
        methods=methods,
        budgets=list(dict.fromkeys(config.label_budgets)),
        repeats=config.repeats,
        traced=[0],
        resamples=config.resamples,
        final=methods[0] if methods and config.predictors and not held_out and kind not in GENERATORS else None,
    )


def _origin_of(config: Config) -> str:
    """Answers that a language model gave are called so in every output."""
    answers = read_answers([file for file in config.answers if file.exists()])
    return "model_labelled" if answers.model_labelled else "answers"
