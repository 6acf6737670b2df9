"""From a configuration to its studies and its results folder, refusing all that is wrong before anything runs."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causalmeta.cohorts.base import load_source
from causalmeta.data.errors import InputError, Problems
from causalmeta.data.files import write_text
from causalmeta.data.settings import BaseSettings, parse_settings
from causalmeta.embeddings.base import EndpointSettings, load_method
from causalmeta.embeddings.given import GivenSettings
from causalmeta.learners.model import load_learner
from causalmeta.pipeline.config import Config
from causalmeta.pipeline.paper_study import paper_study
from causalmeta.pipeline.study import GIVEN, NONE, REFERENCE, Embedding, Method, Study

DEFAULT_KIND = "biobank"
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
    problems, learners, studies = Problems(), {}, {}
    embeddings: dict[str, Embedding] = {}
    for name, settings in config.learners.items():
        with problems.gather():
            learners[name] = parse_settings(load_learner(name).Settings, settings, f"learners: {name}")
    for name, settings in config.embeddings.items():
        with problems.gather():
            embeddings |= _embeddings(name, settings, config)
    if ("answers" in config.target_embeddings) != bool(config.answers):
        problems.add("`answers` names the expert's files, and `target_embeddings` must then list answers. Give both.")
    if config.leave_one_out and config.split.file:
        problems.add("A split file keeps people from the cohort's own targets, so it cannot serve `leave_one_out`.")
    if config.headline_budget not in (None, *config.label_budgets):
        problems.add(f"headline_budget: {config.headline_budget} is not among the label_budgets. Add it there.")
    if config.cohort is None and config.paper_experiments is None:
        problems.add("There is nothing to run. Set `cohort` or `paper_experiments`.")
    if config.cohort is not None:
        with problems.gather():
            studies["cohort"] = _cohort_study(config, dict(config.cohort), learners, embeddings)
    if config.paper_experiments is not None:
        studies["synthetic"] = paper_study(config.paper_experiments, learners)
    problems.raise_any()
    if "cohort" in studies and not studies["cohort"].methods:
        raise InputError("No method is left to run. List `embeddings` that suit `learners` and `target_embeddings`.")
    owner = os.path.relpath(files[-1]) if files else ""
    return Plan(config, studies, _results_folder(config, owner), owner)


def _results_folder(config: Config, owner: str) -> Path:
    folder = Path("results", config.name or re.sub(r"[^\w.-]", "_", Path(owner).stem) or "default")
    other = (folder / OWNER).read_text("utf-8") if (folder / OWNER).exists() else owner
    if other != owner and Path(other).exists():
        raise InputError(f"{folder} holds the results of {other or 'the default configuration'}. Set another `name`.")
    return folder


def _embeddings(name: str, values: dict[str, Any], config: Config) -> dict[str, Embedding]:
    """The named embedding and, where it differs, its reference."""
    values, where = dict(values), f"embeddings: {name}"
    if name == NONE or name.endswith(REFERENCE):
        raise InputError(f"{where}: this name is reserved. Choose another.")
    method = str(values.pop("method", name)).lower()
    if method == "truth" or "file" in values:
        return {name: Embedding(GIVEN, parse_settings(GivenSettings, values, where), name)}
    settings = parse_settings(load_method(method).Settings, values, where)
    if not isinstance(settings, EndpointSettings):
        return {name: Embedding(method, settings, name)}
    wider = settings.model_copy(update={"endpoints": (*settings.endpoints, *config.reference_endpoints)})
    reference = name + REFERENCE
    return {name: Embedding(method, settings, reference), reference: Embedding(method, wider, reference, True)}


def _cohort_study(
    config: Config, values: dict[str, Any], learners: Mapping[str, BaseSettings], embeddings: Mapping[str, Embedding]
) -> Study:
    kind = str(values.pop("kind", DEFAULT_KIND)).strip().lower()
    source = load_source(kind)
    settings = parse_settings(source.Settings, values, f"cohort (kind: {kind})")
    held_out = source.task_names(settings) if config.leave_one_out else []
    folds: dict[str, str | None] = {f"fold{number}": task for number, task in enumerate(held_out)}
    return Study(
        name="cohort",
        kind=kind,
        cohort=settings,
        cohort_files=source.input_files(settings),
        seeded=source.SEEDED,
        seeds=range(config.seeds),
        test_fraction=config.split.test_fraction,
        split_file=config.split.file,
        folds=folds or {"main": None},
        embeddings=embeddings,
        learners=learners,
        experts={"simulated": config.expert},
        methods=list(dict.fromkeys(method for learner in learners for method in _methods(learner, config, embeddings))),
        budgets=list(dict.fromkeys(config.label_budgets)),
        repeats=config.repeats,
        traced=[0],
        resamples=config.resamples,
    )


def _methods(learner: str, config: Config, embeddings: Mapping[str, Embedding]) -> Iterator[Method]:
    if not load_learner(learner).USES_EMBEDDINGS:
        yield Method(learner)
        return
    for name, embedding in embeddings.items():
        for origin in config.target_embeddings if name in config.embeddings else ():
            if origin in ("oracle", "shuffled", "flipped"):
                yield Method(learner, embedding.reference, origin)
            elif origin != "labels" or embedding.method != GIVEN:
                yield Method(learner, name, origin)
