"""`embed`, `fit`, `adapt`, `predict`, `explain` and `run`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from causalmeta.cli.options import Overrides, Seed, parse_overrides
from causalmeta.cli.outputs import Commands, ModelOutput, PredictorOutput, TableOutput
from causalmeta.data.device import Device

app = Commands()

EmbeddingsFile = Annotated[Path | None, typer.Option("--embeddings", help="A z.csv.")]
OnDevice = Annotated[Device, typer.Option(help="Where networks run. auto takes a GPU if one works.")]


@app.command()
def embed(
    cohort: Path,
    output: TableOutput,
    method: Annotated[
        str, typer.Option(help="names, correlation, chi2, icp, mr or graph; or several, as in names,icp.")
    ] = "names",
    overrides: Overrides = None,
    seed: Seed = 0,
) -> None:
    """Estimate every task's embedding."""
    from causalmeta.api import learning
    from causalmeta.data.tables import write_table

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
    task: Annotated[str, typer.Option(help="The target.")],
    output: PredictorOutput,
    embeddings: EmbeddingsFile = None,
    answers: Annotated[list[Path] | None, typer.Option(help="An expert's answers; may be repeated.")] = None,
    seed: Seed = 0,
    device: OnDevice = "auto",
) -> None:
    """Adapt a model to one target, on all its labels."""
    from causalmeta.api import learning
    from causalmeta.report.explanation import describe

    predictor = learning.adapt(
        model, cohort, task, embeddings=embeddings, answers=answers or None, seed=seed, device=device
    )
    predictor.save(output)
    print(f"{output}: {describe(predictor.explain())}")


@app.command()
def predict(predictor: Path, cohort: Path, output: TableOutput, device: OnDevice = "auto") -> None:
    """Give every person's risk, with its uncertainty."""
    from causalmeta.api import learning
    from causalmeta.data.tables import write_table

    risks = learning.predict(predictor, cohort, device=device)
    write_table(risks, output)
    print(f"{output}: risks of {len(risks):,} people")


@app.command()
def explain(
    predictor: Path, as_json: Annotated[bool, typer.Option("--json", help="Everything, as JSON.")] = False
) -> None:
    """Say what a predictor borrowed, and what drives its risks."""
    from causalmeta.api import learning
    from causalmeta.report.explanation import describe

    explanation = learning.load_predictor(predictor).explain()
    print(json.dumps(explanation, indent=1) if as_json else describe(explanation))
