"""`elicit`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from causalmeta.cli.options import Like, Seed, split_names

app = typer.Typer()


@app.command()
def elicit(
    embeddings: Annotated[Path, typer.Argument(help="A z.csv or a MODEL, with the source diseases.")],
    target: Annotated[str, Option(help="The disease to place.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The answers file. An interview carries on from it.")
    ] = None,
    like: Like = None,
    budget: Annotated[int | None, Option(help="How many questions.  [default: 20]")] = None,
    expert: Annotated[str, Option(help="Who answers; needed when several experts share a file.")] = "",
    description: Annotated[str, Option(help="Shown beside the target's name.")] = "",
    web: Annotated[bool, Option("--web", help="Ask on a web page, not in the terminal.")] = False,
    port: Annotated[int, Option(min=0, max=65535, help="For --web; 0 takes any free port.")] = 0,
    browser: Annotated[bool, Option("--open", help="Also open the page in the default browser.")] = False,
    questionnaire: Annotated[Path | None, Option(help="Write the questions to this .xlsx or .csv file.")] = None,
    answers: Annotated[
        list[Path] | None, Option(help="Ask nothing, and read these answers or filled questionnaires; may be repeated.")
    ] = None,
    simulate: Annotated[Path | None, Option(help="Simulate an expert who judges in these embeddings.")] = None,
    tau: Annotated[float | None, Option(help="The simulated expert's reliability.  [default: 2]")] = None,
    posterior: Annotated[str | None, Option(help="particles (default) or paper.")] = None,
    choice: Annotated[str | None, Option(help="variance (default), bald, random or predictions.")] = None,
    model: Annotated[Path | None, Option(help="Aim the questions at what changes this model's predictions.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    seed: Seed = 0,
) -> None:
    """Place a target disease by asking an expert which sources are closest to it."""
    from causalmeta.api.elicit import elicit as hold
    from causalmeta.expert.terminal import printable

    settings = {"budget": budget, "tau": tau, "posterior": posterior, "choice": choice}
    outcome = hold(
        embeddings,
        target,
        output,
        like=split_names(like) or None,
        simulate=simulate,
        answers=answers or None,
        questionnaire=questionnaire,
        web=web or browser,
        port=port,
        browser=browser,
        expert=expert,
        description=description,
        model=model,
        seed=seed,
        **{name: value for name, value in settings.items() if value is not None},
    )
    if questionnaire:
        print(f"{questionnaire}: have it filled in, then read it with --answers.", file=sys.stderr)
    if as_json:
        print(json.dumps(outcome.to_dict()))
    elif outcome.answers or not questionnaire:
        print(*map(printable, outcome.report()), sep="\n")
