"""The files of a MEDS dataset, in this version of the standard or an older one."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import meds
import polars as pl
from flexible_schema import SchemaValidationError, TableValidationError

from causalmeta.core.errors import InputError
from causalmeta.io.tables import reading

OLD_NAMES = {"patient_id": "subject_id", "timestamp": "time", "numerical_value": "numeric_value"}
OLD_METADATA = "metadata.json"
OPTIONAL = {"numeric_value": pl.Float64, "text_value": pl.String, "unit": pl.String}


def scan_shard(path: Path) -> pl.LazyFrame:
    """`subject_id`, `time`, `day`, `code` and the `OPTIONAL` columns. Collect it inside `reading`."""
    with reading(path):
        scan = _flat(pl.scan_parquet(path, glob=False))
        present = scan.collect_schema()
        scan = scan.rename({old: new for old, new in OLD_NAMES.items() if old in present and new not in present})
        present = scan.collect_schema()
        try:
            meds.DataSchema.align(scan.head(0).collect().to_arrow())
        except (SchemaValidationError, TableValidationError) as error:
            cause = " ".join(str(error.__cause__ or error).split())
            raise InputError(f"{path} does not follow MEDS {meds.__version__}: {cause}. Convert it again.") from None
    if not (present["time"].is_temporal() and present["subject_id"].is_integer()):
        raise InputError(
            f"{path} does not follow MEDS: time must be a timestamp and subject_id an integer. Convert it again."
        )
    time = pl.col("time").cast(pl.Datetime("us"))
    return scan.select(
        pl.col("subject_id").cast(pl.Int64),
        time,
        pl.col("code").cast(pl.String),
        day=time.dt.date().cast(pl.Int32),
        **{name: (pl.col(name) if name in present else pl.lit(None)).cast(kind) for name, kind in OPTIONAL.items()},
    )


def _flat(scan: pl.LazyFrame) -> pl.LazyFrame:
    """Before version 0.3, a row held all of a person's events, and at first each of those held measurements."""
    columns = scan.collect_schema()
    if "events" not in columns or "patient_id" not in columns:
        return scan

    def opened(rows: pl.LazyFrame, column: str) -> pl.LazyFrame:
        return rows.filter(pl.col(column).list.len() > 0).explode(column).unnest(column)

    parts = [opened(scan.select("patient_id", "events"), "events")]
    if "measurements" in parts[0].collect_schema():
        parts = [opened(parts[0], "measurements")]
    static = columns.get("static_measurements")
    if isinstance(static, pl.List) and isinstance(static.inner, pl.Struct):
        parts.append(opened(scan.select("patient_id", "static_measurements"), "static_measurements"))
    rows = pl.concat(parts, how="diagonal_relaxed")
    details = rows.collect_schema().get("metadata")
    if isinstance(details, pl.Struct) and "unit" in details.to_schema():
        rows = rows.with_columns(pl.col("metadata").struct.field("unit"))
    return rows


def collect(scan: pl.LazyFrame, path: Path) -> pl.DataFrame:
    with reading(path):
        rows = scan.collect()
    for column in {"subject_id", "code"} & set(rows.columns):
        if rows[column].has_nulls():
            row = rows[column].is_null().arg_max()
            raise InputError(f"{path}, column '{column}', row {row}: blank, which MEDS forbids.")
    return rows


def read_parents(folder: Path) -> dict[str, list[str]]:
    """Each code's `parent_codes`. A code may have several rows, and converters write [null] for none."""
    listed = [
        (code, (about or {}).get("parent_codes")) for code, about in _about(folder).get("code_metadata", {}).items()
    ]
    if (path := folder / meds.code_metadata_filepath).exists():
        with reading(path):
            codes = pl.read_parquet(path, glob=False)
            listed += codes.select("code", "parent_codes").rows() if "parent_codes" in codes else []
    parents: dict[str, list[str]] = defaultdict(list)
    for code, given in listed:
        parents[code] += filter(None, [given] if isinstance(given, str) else given or ())
    return dict(parents)


def read_title(folder: Path) -> str:
    return str(_about(folder).get("dataset_name") or "a MEDS dataset")


def _about(folder: Path) -> dict[str, Any]:
    path = next(filter(Path.exists, (folder / meds.dataset_metadata_filepath, folder / OLD_METADATA)), None)
    try:
        about = json.loads(path.read_bytes()) if path else {}
        return about | {"code_metadata": dict(about.get("code_metadata") or {})}
    except ValueError, TypeError, AttributeError:
        raise InputError(f"{path} is not MEDS dataset metadata. Write it again, or remove it.") from None
