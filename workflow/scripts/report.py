from importlib import import_module
from pathlib import Path

from causalmeta.data.tables import read_table
from causalmeta.pipeline.job import job
from causalmeta.report.run import Run

with job(snakemake):
    what = snakemake.params.what
    module, _, function = what["function"].rpartition(".")
    tables = {name: read_table(path).frame for name, path in snakemake.input.items()}
    run = Run.of(tables.pop("about"), what["seeds"])
    draw = getattr(import_module(f"causalmeta.report.{module}"), function)
    draw(run, **tables, **what["arguments"]).save(Path(snakemake.output[0]).with_suffix(""), run)
