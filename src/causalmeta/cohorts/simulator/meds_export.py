"""A simulated biobank as a MEDS dataset."""

import json
from pathlib import Path

import meds
import polars as pl

from causalmeta.cohorts.simulator.care import Care
from causalmeta.cohorts.simulator.export import event_frames
from causalmeta.cohorts.simulator.world import Lives
from causalmeta.cohorts.study.records import SIMULATED_TITLE, as_dates
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.people import birth_days

SUBJECTS_PER_SHARD = 50_000


def write_meds(lives: Lives, care: Care, folder: Path) -> None:
    """People who withdrew are left out, as MEDS has no withdrawal list."""
    baseline = lives.population.baseline
    assessed = baseline[str(fields.ASSESSED)]

    def facts(code: str | pl.Series, when: pl.Series | None, value: pl.Series | None = None) -> pl.DataFrame:
        frame = baseline.select("eid", date=pl.lit(when, pl.Date), code=pl.lit(code), value=pl.lit(value, pl.Float32))
        return frame.drop_nulls(["date"] * (when is not None) + ["value"] * (value is not None))

    def label(prefix: str, number: int) -> pl.Series:
        return f"{prefix}//" + baseline[str(number)].replace_strict(fields.FIELDS[number].coding)

    measured = {"bmi": fields.BMI} | {name: analyte.field for name, analyte in fields.ANALYTES.items()}
    parts = [
        facts(label("SEX", fields.SEX), None),
        facts(label("CENTRE", fields.CENTRE), None),
        facts(meds.birth_code, as_dates(birth_days(baseline))),
        facts(meds.death_code, as_dates(lives.death)),
        facts("LOST", baseline[str(fields.LOST)]),
        facts(label("SMOKING", fields.SMOKING), assessed),
        *(facts(f"LAB//{name}", assessed, baseline[str(number)]) for name, number in measured.items()),
    ]
    names = pl.Series([c.replace(":", "//") if ":" in c else f"ICD10//{c}" for c in care.events[0][1].codes])
    for events in event_frames(care, "hospital", "gp", "prescriptions", "deaths"):
        parts.append(events.select("eid", "date", code=pl.lit(names).gather("code")))
    rows = pl.concat(parts, how="diagonal_relaxed").filter(
        ~pl.col("eid").is_in(baseline["eid"].filter(lives.population.withdrawn).implode())
    )
    rows = rows.select(
        subject_id="eid", time=pl.col("date").cast(pl.Datetime("us")), code="code", numeric_value="value"
    )
    (folder / meds.data_subdirectory).mkdir()
    shards = rows.with_columns(shard=pl.col("subject_id").rank("dense") // SUBJECTS_PER_SHARD)
    for (number,), shard in shards.partition_by("shard", as_dict=True, include_key=False).items():
        shard.sort("subject_id", "time", "code").write_parquet(folder / meds.data_subdirectory / f"{number}.parquet")
    about = folder / meds.dataset_metadata_filepath
    about.parent.mkdir()
    about.write_text(json.dumps({"dataset_name": SIMULATED_TITLE, "meds_version": meds.__version__}))
