"""`elicit`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from causalmeta.cli.options import Seed

if TYPE_CHECKING:
    from causalmeta.expert.outcome import Elicitation

app = typer.Typer()

NEAREST_SHOWN = 5


@app.command()
def elicit(
    embeddings: Annotated[Path, typer.Argument(help="z.csv, with the source diseases.")],
    target: Annotated[str, Option(help="The disease to place.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The answers file. An interview carries on from it.")
    ] = None,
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
    """Place a target disease by asking an expert which of two sources is closer to it."""
    from causalmeta.api.elicit import elicit as place_target

    settings = {"budget": budget, "tau": tau, "posterior": posterior, "choice": choice}
    outcome = place_target(
        embeddings,
        target,
        output,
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
        print(f"{questionnaire}: have the column 'closer' filled in, then read it with --answers.", file=sys.stderr)
    if as_json:
        print(json.dumps(outcome.to_dict()))
    elif outcome.answers or not questionnaire:
        _describe(outcome)


def _describe(outcome: "Elicitation") -> None:
    from causalmeta.expert.terminal import printable

    if not outcome.answers:
        print(printable(f"There are no answers about {outcome.target} yet."))
        return
    kind = "simulated answer" if outcome.answers.simulated else "answer"
    lines = [f"{outcome.target}, from {len(outcome.answers)} {kind}{'s' * (len(outcome.answers) > 1)}"]
    if outcome.answers.decided:
        lines.append(f"Nearest sources: {', '.join(outcome.nearest[:NEAREST_SHOWN])}")
    lines += [
        f"{expert.expert or 'The expert'}: reliability τ about {expert.tau:.1f}; "
        f"probability of answering at random {expert.p_guessing:.0%}"
        for expert in outcome.experts
        if outcome.answers.by(expert.expert).decided
    ]
    lines.append("More questions are unlikely to help." if outcome.settled else "More questions would still help.")
    print(*map(printable, lines), sep="\n")
