"""`embed`, `fit`, `adapt`, `predict` and `explain`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from causalmeta.cli.options import (
    AnswerFiles,
    AsJson,
    EmbeddingsFile,
    Horizon,
    Like,
    OnDevice,
    Overrides,
    Prevalence,
    Representative,
    Seed,
    parse_overrides,
    split_names,
)
from causalmeta.cli.outputs import (
    FLAGS,
    REPLACED,
    Commands,
    EmbeddingsOutput,
    ModelOutput,
    RisksOutput,
    check_store_of,
    checked,
)

app = Commands()


def _check_predictors(folder: Path) -> None:
    from causalmeta.io.store import stores_in

    for place in stores_in(folder) or [folder]:
        check_store_of("predictor", place)


PredictorsOutput = Annotated[Path, checked(_check_predictors, "The predictor's folder.", *FLAGS), REPLACED]


@app.command()
def embed(
    cohort: Path,
    output: EmbeddingsOutput,
    method: Annotated[
        str, typer.Option(help="names, correlation, chi2, icp, mr or graph; or several, as in names,icp.")
    ] = "names",
    overrides: Overrides = None,
    seed: Seed = 0,
) -> None:
    """Estimate every task's embedding."""
    from causalmeta.api import learning
    from causalmeta.io.tables import write_table

    embeddings = learning.embed(cohort, method, seed=seed, **parse_overrides(overrides))
    write_table(embeddings, output)
    print(f"{output}: {method} embeddings of {len(embeddings)} tasks")


@app.command()
def fit(
    cohort: Path,
    output: ModelOutput,
    embeddings: EmbeddingsFile = None,
    learner: Annotated[
        str | None, typer.Option(help="By default causal_laplace, or without names or embeddings hierarchical.")
    ] = None,
    overrides: Overrides = None,
    seed: Seed = 0,
    device: OnDevice = "auto",
) -> None:
    """Meta-train on the source tasks."""
    from causalmeta.api import learning

    model = learning.fit(cohort, embeddings, learner=learner, seed=seed, device=device, **parse_overrides(overrides))
    model.save(output)
    print(f"{output}: {model}")


@app.command()
def adapt(
    model: Path,
    cohort: Path,
    output: PredictorsOutput,
    task: Annotated[
        list[str] | None,
        typer.Option(help="The target. Repeat it, or leave it out for all, to get a folder of predictors."),
    ] = None,
    embeddings: EmbeddingsFile = None,
    answers: AnswerFiles = None,
    like: Like = None,
    prevalence: Prevalence = None,
    representative: Representative = False,
    seed: Seed = 0,
    device: OnDevice = "auto",
) -> None:
    """Adapt a model to a target, on all its labels. The predictor comes with its card and equation."""
    from causalmeta.api import learning
    from causalmeta.report.explanation import describe

    predictors = learning.load_model(model).adapt_many(
        cohort,
        task or None,
        embeddings=embeddings,
        answers=answers or None,
        like=split_names(like) or None,
        prevalence=prevalence,
        representative=representative,
        seed=seed,
        device=device,
    )
    if len(predictors) == 1:
        (predictor,) = predictors.values()
        predictor.save(output)
        print(f"{output}: {describe(predictor.explain())}")
        return
    from causalmeta.report.study_files import save_predictors

    save_predictors([predictor.fitted for predictor in predictors.values()], output)
    print(f"{output}: a predictor for each of {len(predictors)} targets")


@app.command()
def predict(
    predictor: Path,
    people: Annotated[Path, typer.Argument(help="A cohort, or a table with a row of predictors for each person.")],
    output: RisksOutput,
    history: Annotated[
        Path | None, typer.Option(help="A table's earlier events, laid out as longitudinal_data.")
    ] = None,
    horizon_years: Horizon = None,
    device: OnDevice = "auto",
) -> None:
    """Give every person's risk, with its uncertainty."""
    from causalmeta.api import learning
    from causalmeta.io.tables import write_table

    risks = learning.predict(predictor, people, history, horizon_years=horizon_years, device=device)
    write_table(risks, output)
    print(f"{output}: risks of {risks.to_series().n_unique():,} people")


@app.command()
def explain(predictor: Path, as_json: AsJson = False) -> None:
    """Say what a predictor borrowed, and what drives its risks."""
    from causalmeta.api import learning
    from causalmeta.report.explanation import describe

    explanation = learning.load_predictor(predictor).explain()
    print(json.dumps(explanation, indent=1) if as_json else describe(explanation))
