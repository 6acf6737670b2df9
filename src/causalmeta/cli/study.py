"""`assess` and `validate`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from causalmeta.cli.options import (
    AnswerFiles,
    AsJson,
    EmbeddingsFile,
    Horizon,
    Like,
    OnDevice,
    Prevalence,
    Representative,
    Seed,
    split_names,
)
from causalmeta.cli.outputs import FLAGS, REPLACED, Commands, check_store_of, checked
from causalmeta.io.files import check_folder

app = Commands()

AssessmentOutput = Annotated[
    Path, checked(partial(check_folder, marker="assessment.json"), "The folder to write.", *FLAGS), REPLACED
]
ValidationOutput = Annotated[
    Path, checked(partial(check_folder, marker="validation.json"), "The folder to write.", *FLAGS), REPLACED
]
Recalibrated = Annotated[
    Path | None,
    checked(partial(check_store_of, "predictor"), "Write a predictor recalibrated to these people here."),
    REPLACED,
]
Threshold = Annotated[
    float | None, typer.Option(help="The risk at which to give sensitivity and PPV; by default the top tenth.")
]
SubgroupNames = Annotated[
    str | None, typer.Option(metavar="A,B", help="Predictors to score within; by default sex and age.")
]


@app.command()
def assess(
    model: Path,
    cohort: Path,
    task: Annotated[str, typer.Option(help="The target.")],
    output: AssessmentOutput,
    embeddings: EmbeddingsFile = None,
    answers: AnswerFiles = None,
    like: Like = None,
    prevalence: Prevalence = None,
    representative: Representative = False,
    by_site: Annotated[bool, typer.Option("--by-site", help="Leave out one environment at a time.")] = False,
    repeats: Annotated[int | None, typer.Option(help="Of the cross-validation; by default up to 4.")] = None,
    refit: Annotated[bool, typer.Option(help="Fit the sources again without the held-out people.")] = True,
    threshold: Threshold = None,
    subgroups: SubgroupNames = None,
    as_json: AsJson = False,
    seed: Seed = 0,
    device: OnDevice = "auto",
) -> None:
    """Cross-validate on a target's few labels, say whether borrowing helped, and save the predictor."""
    from causalmeta.api import study

    found = study.assess(
        model,
        cohort,
        task,
        embeddings=embeddings,
        answers=answers or None,
        like=split_names(like) or None,
        prevalence=prevalence,
        representative=representative,
        by_site=by_site,
        repeats=repeats,
        refit=refit,
        threshold=threshold,
        subgroups=split_names(subgroups) or None,
        seed=seed,
        device=device,
    )
    found.save(output)
    _show(found, as_json, f"{output}: open card.html. The predictor is {output / 'predictor'}")


@app.command()
def validate(
    predictor: Path,
    cohort: Path,
    output: ValidationOutput,
    task: Annotated[str | None, typer.Option(help="The label's name in this cohort, if it differs.")] = None,
    against: Annotated[str | None, typer.Option(metavar="COLUMN", help="An existing score to compare with.")] = None,
    scores: Annotated[Path | None, typer.Option(help="A table that holds that score, if the cohort does not.")] = None,
    recalibrate: Recalibrated = None,
    prevalence: Prevalence = None,
    representative: Representative = False,
    horizon_years: Horizon = None,
    threshold: Threshold = None,
    subgroups: SubgroupNames = None,
    as_json: AsJson = False,
    device: OnDevice = "auto",
) -> None:
    """Score a predictor on another cohort or period."""
    from causalmeta.api import study

    found = study.validate(
        predictor,
        cohort,
        task=task,
        against=against,
        scores=scores,
        prevalence=prevalence,
        representative=representative,
        horizon_years=horizon_years,
        threshold=threshold,
        subgroups=split_names(subgroups) or None,
        device=device,
    )
    found.save(output)
    written = f"{output}: open card.html"
    if recalibrate is not None:
        found.recalibrated().save(recalibrate)
        written += f"\n{recalibrate}: the predictor, recalibrated to these people"
    _show(found, as_json, written)


def _show(found: Any, as_json: bool, written: str) -> None:
    print(json.dumps(found.summary(), indent=1) if as_json else f"{found}\n\n{written}")
