"""`discover pair`, `discover graph` and `discover effect`."""

from collections.abc import Callable
from contextlib import ExitStack
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from causalmeta.cli.options import Seed, split_names
from causalmeta.cli.outputs import FLAGS, REPLACED, TABLE, Commands, checked, table_of
from causalmeta.core.device import Device
from causalmeta.core.errors import InputError
from causalmeta.io.files import atomic_file
from causalmeta.io.outputs import check_plot

if TYPE_CHECKING:
    import polars as pl

    from causalmeta.api.discover_effect import EffectResult
    from causalmeta.api.discover_graph import GraphResult

app = Commands(name="discover", help="Find causal structure in a table.", no_args_is_help=True)

Table = Annotated[Path, typer.Argument(help="A row for each individual; 2 to 20 continuous or binary columns.")]
Directions = Annotated[Path, table_of("directions", TABLE, *FLAGS), REPLACED]
Edges = Annotated[Path | None, table_of("edges", "Where to write the full table.", *FLAGS), REPLACED]
Effects = Annotated[Path | None, table_of("effects", "Where to write the full table.", *FLAGS), REPLACED]
Plot = Annotated[Path | None, checked(check_plot, "A .png, .pdf or .svg file to draw."), REPLACED]
Samples = Annotated[Path | None, table_of("sampled graphs", "Where to write the edges of sampled graphs."), REPLACED]
Columns = Annotated[str | None, typer.Option(metavar="A,B,...", help="The variables, in a wider table.")]
Require = Annotated[list[str] | None, typer.Option(metavar="CAUSE,EFFECT", help="A known edge; may be repeated.")]
Forbid = Annotated[list[str] | None, typer.Option(metavar="CAUSE,EFFECT", help="A known non-edge; may be repeated.")]
Order = Annotated[str | None, typer.Option(metavar="A,B=C,D", help="Time order, earliest first; = joins one time.")]
Networks = Annotated[Path | None, typer.Option(help="A folder of retrained networks, for the shipped ones.")]


@app.command()
def pair(
    table: Annotated[Path, typer.Argument(help="Two columns of numbers, and the --by column if there is one.")],
    output: Directions,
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
    print(_describe_pairs(result), ASSUMPTION, sep="\n")


def _shared(
    columns: Columns = None,
    require: Require = None,
    forbid: Forbid = None,
    order: Order = None,
    networks: Networks = None,
    device: Annotated[Device, typer.Option(help="Where the networks run; auto takes a GPU if there is one.")] = "auto",
    seed: Seed = 0,
) -> dict[str, Any]:
    """The options of `graph` and `effect`, as arguments of their functions."""
    return {
        "columns": split_names(columns),
        "require": _edges("--require", require or []),
        "forbid": _edges("--forbid", forbid or []),
        "order": [time.split("=") for time in split_names(order)],
        "networks": networks,
        "device": device,
        "seed": seed,
    }


def _command(function: Any) -> None:
    """Register it, with the options of `_shared` in place of its last parameter."""
    *own, _ = signature(function).parameters.values()
    function.__signature__ = Signature([*own, *signature(_shared).parameters.values()])
    function.__annotations__ = _shared.__annotations__ | function.__annotations__
    app.command()(function)


@_command
def graph(
    table: Table,
    output: Edges = None,
    samples: Samples = None,
    draws: Annotated[int, typer.Option(help="How many graphs to sample.")] = 1000,
    plot: Plot = None,
    **options: Any,
) -> None:
    """Give the probability of every edge of the causal graph."""
    arguments = _shared(**options)
    from causalmeta.api.discover_graph import discover_graph
    from causalmeta.io.tables import write_table

    found = discover_graph(table, samples=draws, **arguments)
    _write_all(
        (output, lambda path: write_table(found.edges, path)),
        (samples, lambda path: write_table(found.sampled_edges, path)),
        (plot, found.plot),
    )
    print(*_describe_graph(found), found.assumption, sep="\n")


@_command
def effect(
    table: Table,
    treatment: Annotated[str, typer.Option(help="The column to set from outside.")],
    outcome: Annotated[str, typer.Option(help="The column to predict.")],
    output: Effects = None,
    at: Annotated[str | None, typer.Option(metavar="X1,X2,...", help="Values to set; by default, a grid.")] = None,
    level: Annotated[float, typer.Option(help="The probability within each interval.")] = 0.9,
    plot: Plot = None,
    **options: Any,
) -> None:
    """Predict an outcome under an intervention, averaging over causal graphs."""
    arguments = _shared(**options)
    try:
        doses = None if at is None else [float(value) for value in split_names(at)]
    except ValueError:
        raise InputError(f"--at {at}: give numbers with commas between them, as in 0,1.5.") from None
    from causalmeta.api.discover_effect import discover_effect
    from causalmeta.io.tables import write_table

    found = discover_effect(table, treatment, outcome, at=doses, level=level, **arguments)
    _write_all((output, lambda path: write_table(found.table, path)), (plot, found.plot))
    print(*_describe_effect(found), found.assumption, sep="\n")


def _edges(option: str, edges: list[str]) -> list[list[str]]:
    if wrong := [edge for edge in edges if len(split_names(edge)) != 2]:
        raise InputError(f"{option} {wrong[0]}: write one edge as CAUSE,EFFECT, and repeat the option for more.")
    return [split_names(edge) for edge in edges]


def _write_all(*outputs: tuple[Path | None, Callable[[Path], None]]) -> None:
    """All of them or none."""
    with ExitStack() as stack:
        for path, write in outputs:
            if path:
                write(stack.enter_context(atomic_file(path)))


def _describe_pairs(result: pl.DataFrame) -> str:
    first, second, p_forward, verdict = result.select("first", "second", "p_forward", "verdict").row(0)
    meanings = {"forward": f"{first} causes {second}", "backward": f"{second} causes {first}", "undecided": "undecided"}
    if len(result) == 1:
        return f"Verdict: {meanings[verdict]}. P({meanings['forward']}, rather than the reverse) = {p_forward:.2f}."
    counts = [f"{meaning} in {(result['verdict'] == name).sum():,}" for name, meaning in meanings.items()]
    return f"Of {len(result):,} pairs: {', '.join(counts)}."


def _describe_graph(found: GraphResult) -> list[str]:
    likely = [row for row in found.edges.iter_rows(named=True) if row["p_adjacent"] >= 0.5]
    lines, seen = [], set()
    for row in sorted(likely, key=lambda row: -row["probability"]):
        if (ends := frozenset((row["cause"], row["effect"]))) not in seen:
            seen.add(ends)
            reverse = max(row["p_adjacent"] - row["probability"], 0)
            lines.append(f"{row['probability']:7.2f} {reverse:8.2f}  {row['cause']} -> {row['effect']}")
    return ["P(edge) reversed  Pairs more likely joined than not", *lines] if lines else ["No edge is likely."]


def _describe_effect(found: EffectResult) -> list[str]:
    adjusted = [f"{name} ({chance:.0%})" for name, chance in found.adjusted_for.items() if chance >= 0.1]
    lines = [f"{found.outcome} if {found.treatment} is set to each value, with {100 * found.level:g}% intervals:"]
    for row in found.table.iter_rows(named=True):
        line = "{value:>10.5g}  mean {mean:.4g} ({mean_low:.4g} to {mean_high:.4g})"
        lines.append((line + "; individuals {low:.4g} to {high:.4g}" * (row["low"] is not None)).format(**row))
    lines.append(f"Probability of any effect: {found.p_effect:.2f}.")
    if found.p_reverse >= 0.1:
        lines.append(
            f"The direction is in doubt: with probability {found.p_reverse:.2f} the outcome moves {found.treatment} "
            "instead, which pulls the means towards no effect. If you know which came first, give --order."
        )
    return [*lines, f"Adjusted for, in graphs with an effect: {', '.join(adjusted) or 'nothing'}."]
