from importlib import import_module
from pathlib import Path

from causalmeta.pipeline.job import job
from causalmeta.io.tables import read_table
from causalmeta.report.run import Run

with job(snakemake):
    params = snakemake.params
    module, _, function = params.function.rpartition(".")
    tables = {name: read_table(path).frame for name, path in params.tables.items()}
    run = Run.of(tables.pop("about"), params.seeds, params.overlapping)
    tables = {name: run.marked(table) for name, table in tables.items()}
    draw = getattr(import_module(f"causalmeta.{module}"), function)
    draw(run, **tables, **params.arguments).save(Path(snakemake.output[0]).with_suffix(""), run)
