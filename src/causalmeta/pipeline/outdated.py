"""Whether a job's outputs are out of date, by the record that the job itself left.

Snakemake goes by its own notes, which its main process writes. Those are absent or wrong if that process was killed
while a job ran on, if the disk filled, if the configuration was edited while jobs were queued, or if the results were
copied without `.snakemake`. Results made with other settings would then pass as up to date.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from snakemake.persistence import ParamsChange, PersistenceBase

from causalmeta.pipeline.provenance import Record, as_recorded


def changes(job: Any, makers: Mapping[str, Record]) -> ParamsChange:
    """The settings and inputs that differ between the job on record and the job as it would run now."""
    if not (job.output and (record := makers.get(job.output[0]))):
        unrecorded = {output for output in job.output if Path(output).exists()}
        return ParamsChange(only_old={"no record"} if unrecorded else set(), files=unrecorded)
    # An input that was made again has another checksum on record. Those of the user's own files go by their dates.
    now = {path: makers[path].outputs[path] if path in makers else record.inputs.get(path) for path in job.input}
    old, new = _described(record.settings | record.inputs), _described(as_recorded(job.params) | now)
    return ParamsChange(old - new, new - old, set(job.output) if old != new else set())


def _described(values: Mapping[str, Any]) -> set[str]:
    return {f"{name}={value!r}" for name, value in values.items()}


def consult_records(makers: Mapping[str, Record]) -> None:
    """Snakemake has no hook for a further reason to run a job, so this takes the place of its check of parameters."""
    PersistenceBase.has_metadata = lambda self, job: True  # or it would skip that check
    PersistenceBase.params_changed = lambda self, job, file=None: changes(job, makers)
