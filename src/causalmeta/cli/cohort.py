"""`cohort` and `check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from causalmeta.cli.options import Overrides, Seed, parse_overrides, split_names
from causalmeta.cli.outputs import ADDED_TO, COHORT, REPLACED, CohortOutput, Commands, checked, table_of
from causalmeta.core.errors import InputError
from causalmeta.io.files import check_folder
from causalmeta.io.outputs import check_replaceable

if TYPE_CHECKING:
    import polars as pl

PRINTED_ROWS = 40

app = Commands()
kinds = Commands(help="Build a cohort.", no_args_is_help=True)
app.add_typer(kinds, name="cohort")

Diseases = Annotated[str | None, typer.Option(help="Diseases, separated by commas.")]
CodedDiseases = Annotated[
    str | None,
    typer.Option(help="Such as E11,ihd=I20+I25,copd=codes.txt. Sources default to auto."),
]
IndexDate = Annotated[str | None, typer.Option(help="Follow-up starts on this day.  [default: 2011-01-01]")]
Horizon = Annotated[float | None, typer.Option(help="How long follow-up lasts.  [default: 6]")]
Covariates = Annotated[str | None, typer.Option(help="Names from Table 3 or field numbers, such as age,sex,30750.")]
Reports = Annotated[Path | None, checked(check_folder, "Also write reports, such as the flow, here."), ADDED_TO]
Truth = Annotated[Path | None, table_of("embeddings", "Also write the true embeddings to this z.csv."), REPLACED]


def settings_of(overrides: list[str] | None, **options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, [])} | parse_overrides(overrides)


def build(
    kind: str,
    output: Path,
    settings: dict[str, Any],
    seed: int = 0,
    reports: Path | None = None,
    truth: Path | None = None,
) -> None:
    from causalmeta.api import cohorts
    from causalmeta.io.cohort_files import write_cohort
    from causalmeta.io.embedding_files import write_embeddings
    from causalmeta.io.tables import write_table

    built = cohorts.build(kind, **{"seed": seed} | settings)
    write_cohort(built.cohort, output)
    if truth and built.truth:
        write_embeddings(built.truth, truth)
    for name, report in built.reports.items():
        if len(report):
            print_table(report.tail(PRINTED_ROWS))
        if len(report) > PRINTED_ROWS:
            print(f"These are the last {PRINTED_ROWS} of {len(report)} rows. --reports FOLDER writes them all.\n")
        if reports:
            check_replaceable(reports / f"{name}.csv", report.columns[:2], "such report")
            write_table(report, reports / f"{name}.csv")
    print(f"{output}: {built.cohort}")


def print_table(table: pl.DataFrame) -> None:
    from tabulate import tabulate

    print(tabulate(table.rows(), table.columns, "plain", disable_numparse=True), end="\n\n")


@kinds.command()
def records(
    folder: Annotated[Path, typer.Argument(help="Holds people and events; maybe measurements, assessed and codes.")],
    output: CohortOutput,
    horizon_years: Annotated[float | None, typer.Option(help="Risks are for this many years.")] = None,
    index_date: Annotated[str | None, typer.Option(help="Follow-up starts on this day, unless people say.")] = None,
    sources: Annotated[str | None, typer.Option(help="Codes, or lists such as ihd=I20+I25.  [default: auto]")] = None,
    targets: Annotated[str | None, typer.Option(help="Codes, or lists such as ihd=I20+I25.")] = None,
    reports: Reports = None,
    overrides: Overrides = None,
) -> None:
    """From your own dated tables of people, events and measurements."""
    design = {"index_date": index_date, "horizon_years": horizon_years, "sources": sources, "targets": targets}
    build("records", output, settings_of(overrides, folder=folder, **design), 0, reports)


@kinds.command()
def ukbb(
    folder: Annotated[Path, typer.Argument(help="The exported files, under any names.")],
    output: CohortOutput,
    index_date: IndexDate = None,
    horizon_years: Horizon = None,
    sources: CodedDiseases = None,
    targets: CodedDiseases = None,
    covariates: Covariates = None,
    reports: Reports = None,
    overrides: Overrides = None,
) -> None:
    """From your UK Biobank export."""
    design = {"index_date": index_date, "horizon_years": horizon_years, "sources": sources, "targets": targets}
    build(
        "ukbb", output, settings_of(overrides, folder=folder, covariates=split_names(covariates), **design), 0, reports
    )


@kinds.command()
def fields(
    table: Annotated[str | None, typer.Option(help="Print this table's fields alone, one a line.")] = None,
    covariates: Covariates = None,
    dictionary: Annotated[Path | None, typer.Option(help="dx's data dictionary, to name uncommon fields.")] = None,
) -> None:
    """Print what to export from UK Biobank."""
    from causalmeta.cohorts.ukb.design import BiobankDesign
    from causalmeta.cohorts.ukb.preflight import WORKBOOK
    from causalmeta.cohorts.ukb.to_export import fields_to_export
    from causalmeta.core.names import position
    from causalmeta.core.settings import parse_settings

    design = parse_settings(BiobankDesign, settings_of(None, covariates=split_names(covariates)), "Options")
    tables = fields_to_export(design, dictionary)
    if table:
        print(*list(tables.values())[position(table, list(tables), "table")], sep="\n")
        return
    print(*(f"{name}: {','.join(columns)}" for name, columns in tables.items()), sep="\n")
    print(
        "\nparticipant_diagnoses is a second file from the participant table: cancers and self-reported illness."
        f"\nWithout hesin and hesin_diag, export fields 41270 and 41280. GP tables are optional, and need\n{WORKBOOK}."
    )


@kinds.command()
def meds(
    folder: Annotated[Path, typer.Argument(help="The root of a MEDS dataset.")],
    output: CohortOutput,
    index_date: IndexDate = None,
    horizon_years: Horizon = None,
    sources: CodedDiseases = None,
    targets: CodedDiseases = None,
    reports: Reports = None,
    overrides: Overrides = None,
) -> None:
    """From any biobank or hospital in the Medical Event Data Standard."""
    design = {"index_date": index_date, "horizon_years": horizon_years, "sources": sources, "targets": targets}
    build("meds", output, settings_of(overrides, folder=folder, **design), 0, reports)


@kinds.command()
def biobank(
    output: Annotated[Path | None, COHORT, REPLACED] = None,
    people: Annotated[int | None, typer.Option(help="The size of the cohort.  [default: 20000]")] = None,
    export: Annotated[Path | None, checked(check_folder, "Write the raw files to this folder."), REPLACED] = None,
    style: Annotated[
        str, typer.Option(help="ukbconv-csv, ukbconv-txt, ukbconv-r, rap, rap-ukb-format, rap-titles, dx or meds.")
    ] = "rap",
    index_date: IndexDate = None,
    horizon_years: Horizon = None,
    sources: CodedDiseases = None,
    targets: CodedDiseases = None,
    truth: Truth = None,
    reports: Reports = None,
    overrides: Overrides = None,
    seed: Seed = 0,
) -> None:
    """A simulated biobank with a known causal graph."""
    from causalmeta.cohorts import biobank as simulator
    from causalmeta.core.settings import parse_settings

    if output is None and (export is None or truth or reports):
        raise InputError("Give -o COHORT for the cohort, its truth and its reports, or --export FOLDER for raw files.")
    design = {"index_date": index_date, "horizon_years": horizon_years, "sources": sources, "targets": targets}
    settings = settings_of(overrides, people=people, **design)
    if export:
        simulator.export(parse_settings(simulator.Settings, settings, "Options"), seed, export, style)
        print(f"{export}: a simulated export in the style {style}")
    if output:
        build("biobank", output, settings, seed, reports, truth)


@kinds.command()
def synthetic(output: CohortOutput, truth: Truth = None, overrides: Overrides = None, seed: Seed = 0) -> None:
    """A simulated world from the paper's generator."""
    build("synthetic", output, settings_of(overrides), seed, truth=truth)


@kinds.command()
def nhanes(
    folder: Annotated[Path, typer.Argument(help="CDC's XPT files, plain or gzipped.")],
    output: CohortOutput,
    sources: Diseases = None,
    targets: Diseases = None,
    reports: Reports = None,
    overrides: Overrides = None,
) -> None:
    """Onset of 14 diseases over ten years, from the US survey."""
    settings = settings_of(overrides, folder=folder, sources=split_names(sources), targets=split_names(targets))
    build("nhanes", output, settings, reports=reports)


@kinds.command()
def meps(
    folder: Annotated[Path, typer.Argument(help="AHRQ's medical conditions files.")],
    output: CohortOutput,
    sources: Annotated[str | None, typer.Option(help="ICD-9 codes, such as 250,401.  [default: auto]")] = None,
    targets: Annotated[str | None, typer.Option(help="By default, every fourth disease.")] = None,
    reports: Reports = None,
    overrides: Overrides = None,
) -> None:
    """Next year's new diagnoses of 130 diseases, from the US panel survey."""
    build("meps", output, settings_of(overrides, folder=folder, sources=sources, targets=targets), reports=reports)


@app.command()
def check(
    folder: Annotated[Path, typer.Argument(help="A cohort, or a UK Biobank export.")],
    sources: CodedDiseases = None,
    targets: CodedDiseases = None,
    covariates: Covariates = None,
    overrides: Overrides = None,
) -> None:
    """List every problem of a cohort or a UK Biobank export, or summarise it."""
    from causalmeta.api import cohorts
    from causalmeta.core.checks import wild_value_notes
    from causalmeta.io.audit import checked_cohort

    settings = settings_of(overrides, sources=sources, targets=targets, covariates=split_names(covariates))
    if settings or cohorts.is_export(folder):
        print_table(cohorts.check(folder, **settings))
        print(f"The headers and first rows of {folder} show nothing that would stop an extraction.")
        return
    cohort = checked_cohort(folder)
    print(*wild_value_notes(cohort) or [f"No problems found in {cohort}."], sep="\n", end="\n\n")
    print_table(cohorts.task_counts(cohort))
