"""`cohort` and `check`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from causalmeta.cli.options import Output, Overrides, Seed, parse_overrides, split_names

app = typer.Typer()
kinds = typer.Typer(help="Build a cohort.", no_args_is_help=True)
app.add_typer(kinds, name="cohort")

Diseases = Annotated[str | None, typer.Option(help="Diseases, separated by commas.")]


def build(kind: str, output: Path, overrides: list[str] | None, seed: int = 0, **options: Any) -> None:
    from causalmeta.api.cohorts import cohort
    from causalmeta.data.cohort_files import write_cohort

    given = {name: value for name, value in options.items() if value not in (None, [])}
    built = cohort(kind, seed=seed, **given | parse_overrides(overrides))
    write_cohort(built, output)
    print(f"{output}: {built}")


@kinds.command()
def synthetic(
    output: Output,
    truth: Annotated[Path | None, typer.Option(help="Also write the true embeddings to this z.csv.")] = None,
    overrides: Overrides = None,
    seed: Seed = 0,
) -> None:
    """A simulated world from the paper's generator."""
    from causalmeta.cohorts.synthetic import Settings, draw_world
    from causalmeta.data.cohort_files import write_cohort
    from causalmeta.data.embedding_files import write_embeddings
    from causalmeta.data.settings import parse_settings

    world = draw_world(parse_settings(Settings, parse_overrides(overrides), "--set"), seed)
    write_cohort(world.cohort, output)
    if truth:
        write_embeddings(world.embeddings, truth)
    print(f"{output}: {world.cohort}")


@kinds.command()
def nhanes(
    folder: Annotated[Path, typer.Argument(help="CDC's XPT files, plain or gzipped.")],
    output: Output,
    sources: Diseases = None,
    targets: Diseases = None,
    overrides: Overrides = None,
) -> None:
    """Onset of 14 diseases over ten years, from the US survey."""
    build("nhanes", output, overrides, folder=folder, sources=split_names(sources), targets=split_names(targets))


@app.command()
def check(cohort: Path) -> None:
    """List every problem of a cohort, or summarise it."""
    from causalmeta.api import cohorts

    loaded = cohorts.as_cohort(cohort)
    tasks = cohorts.check(loaded)
    width = max(map(len, ["task", *tasks["task"]]))
    print(f"No problems found in {loaded}.\n")
    for task, role, labelled, cases in [tasks.columns, *tasks.rows()]:
        print(f"{task:{width}}  {role:6}  {labelled:>9}  {cases:>7}")
