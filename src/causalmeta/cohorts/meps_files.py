"""AHRQ's medical conditions files: their names, and the conditions in them."""

import io
import re
import zipfile
import zlib
from pathlib import Path

import numpy as np
import polars as pl

from causalmeta.cohorts.survey_files import fetch, parse_transport
from causalmeta.core.errors import InputError, listing
from causalmeta.core.paths import PathLike
from causalmeta.io.cells import identifiers_of
from causalmeta.io.columns import Table
from causalmeta.io.tables import read_table, reading

FILES = dict(enumerate(("h69", "h78", "h87", "h96", "h104", "h112", "h120", "h128", "h137", "h146"), start=2002))
PANEL_ZERO = 1995
"""A panel's two years start this much after its number."""
TRANSPORT = ("ssp.zip", ".ssp", ".xpt")
TABLES = (".parquet", ".csv", ".tsv", ".csv.gz")
MAX_UNZIPPED_BYTES = 500 * 2**20


def download(path: PathLike, url_pattern: str, timeout: float = 60) -> None:
    """Save the file that `path` names, such as h128ssp.zip."""
    name = Path(path).name.lower().removesuffix(TRANSPORT[0])
    if name not in FILES.values():
        raise InputError(f"{path} is not named after a conditions file of 2002 to 2011, such as h128ssp.zip.")
    fetch(url_pattern.replace("{name}", name), path, _transport_table, timeout)


def read_conditions(path: Path, year: int) -> pl.DataFrame:
    """`panel`, `id`, `code` (null where AHRQ has none), and whether `year` is the panel's `second`."""
    if path.name.lower().endswith(TRANSPORT):
        with reading(path):
            table = _transport_table(path.read_bytes(), str(path))
    else:
        table = read_table(path, ["DUPERSID", "ICD9CODX"])
    people = people_of(table)
    place = year - PANEL_ZERO - people["panel"]
    table.refuse(~place.is_in([0, 1]), "PANEL", f"no panel of {year}. Do not rename other years' files.")
    codes = table.text("ICD9CODX").str.to_uppercase()
    codes = codes.set(codes.str.starts_with("-").fill_null(False), None).str.zfill(3)
    table.refuse(~codes.str.contains(r"^[\dVE]\d\d$"), "ICD9CODX", "not a three-character ICD-9 code.", codes)
    return people.with_columns(code=codes, second=place == 1)


def people_of(table: Table) -> pl.DataFrame:
    """Identifiers recur between panels, so a person is both."""
    column = next((name for name in table.columns if re.fullmatch(r"(?i)panel\d*", name)), "PANEL")
    panel, ids = table.numbers(column), identifiers_of(table.column("DUPERSID"))
    table.refuse(np.isnan(panel) | ids.is_null().to_numpy(), "DUPERSID", "the person or the panel is blank.")
    return pl.DataFrame({"panel": panel.round().astype(np.int64), "id": ids})


def _transport_table(raw: bytes, name: str) -> Table:
    frame = parse_transport(_unzipped(raw, name) if raw.startswith(b"PK") else raw, name)
    wanted = frame.filter(regex=r"(?i)^(DUPERSID|PANEL\d*|ICD9CODX)$")
    if wanted.shape[1] < 3:
        raise InputError(f"{name} is no conditions file: it has {listing(frame.columns)}. Download it again.")
    return Table(read_table(wanted).frame, name, np.arange(len(wanted)) + 1)


def _unzipped(raw: bytes, name: str) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            members = [each for each in archive.infolist() if each.filename.lower().endswith(TRANSPORT[1:])]
            if len(members) != 1 or members[0].file_size > MAX_UNZIPPED_BYTES:
                raise InputError(f"{name} should hold one .ssp file of at most 500 MB. Download it again.")
            return archive.read(members[0])
    except zipfile.BadZipFile, zlib.error, NotImplementedError:
        raise InputError(f"{name} is damaged or cut short. Download it again.") from None
