"""`discover pair`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from causalmeta.cli.options import Seed, split_names
from causalmeta.cli.outputs import Commands, DirectionsOutput

if TYPE_CHECKING:
    import polars as pl

app = Commands()


@app.command()
def pair(
    table: Annotated[Path, typer.Argument(help="Two columns of numbers, and the --by column if there is one.")],
    output: DirectionsOutput,
    by: Annotated[str | None, typer.Option(help="The column that tells several pairs apart.")] = None,
    columns: Annotated[str | None, typer.Option(metavar="FIRST,SECOND", help="The two, in a wider table.")] = None,
    method: Annotated[str, typer.Option(help="combined; or gplvm, inducing or spline alone.")] = "combined",
    confidence: Annotated[float, typer.Option(help="The probability that a verdict needs.")] = 0.9,
    calibration: Annotated[Path | None, typer.Option(help="A refitted calibration, for the shipped one.")] = None,
    seed: Seed = 0,
) -> None:
    """Give the probability that the first variable causes the second, rather than the reverse."""
    from causalmeta.api.discover_pair import discover_pair
    from causalmeta.api.variables import ASSUMPTION
    from causalmeta.io.tables import write_table

    result = discover_pair(
        table,
        by,
        columns=split_names(columns),
        seed=seed,
        method=method,
        confidence=confidence,
        calibration=calibration,
    )
    write_table(result, output)
    print(describe(result), ASSUMPTION, sep="\n")


def describe(result: "pl.DataFrame") -> str:
    first, second, p_forward, verdict = result.select("first", "second", "p_forward", "verdict").row(0)
    meanings = {"forward": f"{first} causes {second}", "backward": f"{second} causes {first}", "undecided": "undecided"}
    if len(result) == 1:
        return f"Verdict: {meanings[verdict]}. P({meanings['forward']}, rather than the reverse) = {p_forward:.2f}."
    counts = [f"{meaning} in {(result['verdict'] == name).sum():,}" for name, meaning in meanings.items()]
    return f"Of {len(result):,} pairs: {', '.join(counts)}."
