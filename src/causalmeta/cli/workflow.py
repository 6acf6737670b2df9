"""`run`, `init` and `trace`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="Where the study will live.")] = Path()) -> None:
    """Write a starter configuration and a cluster profile."""
    from causalmeta.api import workflow

    written = " and ".join(map(str, workflow.init(folder)))
    enter = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    print(f"Wrote {written}. Run the study with\n\n    {enter}causalmeta run all")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(context: typer.Context) -> None:
    """Run the workflow here, on config.yaml if there is one. Takes Snakemake's arguments; put targets first."""
    from causalmeta.api import workflow

    workflow.run(*context.args)


@app.command()
def trace(
    output: Annotated[Path, typer.Argument(help="A figure, a table or any other file that the workflow made.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print whole checksums, as JSON.")] = False,
) -> None:
    """Follow an output back to its inputs, and verify every checksum. Exits with 1 if one fails."""
    from causalmeta.api import workflow

    files = workflow.trace(output)
    faults = files.filter(files["status"] != "ok")
    if as_json:
        print(files.write_json())
    else:
        for status, file, rule, sha256, _ in files.iter_rows():
            print(f"{status:10} {sha256[:12]}  {rule or '(input)':22} {file}")
        print(f"\nMade by {'; '.join(files['code'].drop_nulls().unique(maintain_order=True))}.")
        for status, file in faults.select("status", "file").iter_rows():
            print(f"{status.upper()}: {file}")
        print(f"{len(files) - len(faults):,} of {len(files):,} files match their recorded checksums.")
    if len(faults):
        raise typer.Exit(1)
