"""`mr`, `evidence` and `simulate-gwas`."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from causalmeta.cli.options import Overrides, Seed, parse_overrides, split_names
from causalmeta.cli.outputs import REPLACED, Commands, EvidenceOutput, FolderOutput, table_of
from causalmeta.core.errors import InputError

if TYPE_CHECKING:
    from causalmeta.genetics.pairs import Result

app = Commands()


@app.command()
def mr(
    exposure: Annotated[Path, typer.Argument(help="Ready instruments; with --panel, a whole GWAS.")],
    outcome: Annotated[Path, typer.Argument(help="The same variants, or a whole GWAS.")],
    panel: Annotated[Path | None, typer.Option(help="Filter and clump the exposure against this PLINK panel.")] = None,
    action: Annotated[
        int, typer.Option(min=1, max=3, help="Strands: 1 trusts the letters, 2 infers, 3 drops A/T and C/G variants.")
    ] = 2,
    harmonised: Annotated[
        Path | None, table_of("variants", "Write each variant here, with why it was dropped."), REPLACED
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    overrides: Overrides = None,
    seed: Seed = 0,
) -> None:
    """Estimate one trait's effect on another by Mendelian randomisation."""
    from causalmeta.api.mr import mr
    from causalmeta.io.tables import write_table

    settings: dict[str, Any] = {"panel": panel, "action": action, "seed": seed} | parse_overrides(overrides)
    result = mr(exposure, outcome, **settings)
    dropped = "".join(f"\nDropped {count}: {reason}." for reason, count in result.dropped.items())
    if harmonised:
        write_table(result.harmonised.variants, harmonised)
    if not result.estimates:
        raise InputError(f"{exposure} and {outcome} give {result.why_none}.{dropped}")
    print(json.dumps(result.as_dict(), indent=2) if as_json else describe(result) + dropped)


@app.command()
def evidence(
    cohort: Path,
    method: Annotated[Literal["icp", "mr"], typer.Option()],
    output: EvidenceOutput,
    overrides: Overrides = None,
    seed: Seed = 0,
) -> None:
    """What causal embeddings rest on: ICP's accepted sets and intervals, or MR's instruments and checks."""
    from causalmeta.api.mr import evidence
    from causalmeta.io.tables import write_table

    write_table(evidence(cohort, method, seed=seed, **parse_overrides(overrides)), output)
    print(f"{output}: the evidence behind the {method} embeddings")


@app.command()
def simulate_gwas(
    output: FolderOutput,
    sources: Annotated[str | None, typer.Option(help="As for `cohort biobank`, as are --targets and --seed.")] = None,
    targets: str | None = None,
    people: Annotated[int, typer.Option(min=1_000, help="The size of the GWAS sample.")] = 100_000,
    seed: Seed = 0,
) -> None:
    """Write GWAS files and an LD panel for the simulated biobank."""
    from causalmeta.cohorts.biobank_gwas import mr_settings, write_genetics
    from causalmeta.cohorts.study.design import Design
    from causalmeta.core.settings import parse_settings

    diseases = {role: split_names(names) for role, names in (("sources", sources), ("targets", targets)) if names}
    write_genetics(parse_settings(Design, diseases, "simulate-gwas"), seed, output, people)
    options = (f"--set {shlex.quote(f'{key}={json.dumps(value)}')}" for key, value in mr_settings(output).items())
    print(f"{output}: GWAS of {people:,} simulated people. Use them with")
    print("causalmeta embed COHORT --method mr -o z.csv", *options)


def describe(result: Result) -> str:
    lines = [f"{'method':16} {'nsnp':>5} {'b':>10} {'se':>10} {'p':>10} {'Q':>9} {'p of Q':>10}"]
    for method, found in result.estimates.items():
        heterogeneity = f" {found.q:9.2f} {found.q_p:10.3g}" if found.q_df else ""
        lines.append(f"{method:16} {found.nsnp:5} {found.b:10.6f} {found.se:10.6f} {found.p:10.3g}{heterogeneity}")
    lines.append(f"\nMean F: {result.mean_f:.1f}. Sample overlap: {result.overlap}.")
    if steiger := result.steiger:
        lines.append(
            f"Steiger: the instruments explain {steiger.r2_exposure:.2%} of the exposure and "
            f"{steiger.r2_outcome:.2%} of the outcome (p = {steiger.p:.3g})."
        )
    for role, study in (("exposure", result.harmonised.exposure), ("outcome", result.harmonised.outcome)):
        if study.scale == "linear":
            lines.append(f"The {role}'s linear betas were converted to log odds ({study.cases:,} cases).")
    return "\n".join(lines)
