"""Which field a column holds, in each of UK Biobank's header styles."""

import re
from typing import NamedTuple

from causalmeta.cohorts.ukb.fields import TITLES
from causalmeta.core.names import fold

IDENTIFIERS = ("eid", "f.eid", "participant.eid", "participant id")
NUMBERED = (
    re.compile(r"(\d+)-(\d+)\.(\d+)"),  # ukbconv, and the Table Exporter's UKB-FORMAT
    re.compile(r"(\d+)-(\d+)()"),
    re.compile(r"(?:f\.|x)(\d+)\.(\d+)\.(\d+)"),  # ukbconv's R format, and what R makes of the first
    re.compile(r"(?:participant\.)?p(\d+)(?:_i(\d+))?(?:_a(\d+))?"),  # the Table Exporter, and dx
)
TITLED = re.compile(r"(.+?)(?: \| instance (\d+))?(?: \| array (\d+))?")
FIRST_REPORTED = re.compile(r"date ([a-z]\d\d) first reported.*")
BY_TITLE = {fold(title): number for number, title in TITLES.items()}


class Place(NamedTuple):
    field: int
    instance: int
    array: int


def place_of(header: str) -> Place | None:
    text = fold(header)
    if match := next(filter(None, (style.fullmatch(text) for style in NUMBERED)), None):
        field = int(match[1])
    elif (match := TITLED.fullmatch(text)) and match[1].rstrip(".") in BY_TITLE:
        field = BY_TITLE[match[1].rstrip(".")]
    else:
        return None
    return Place(field, int(match[2] or 0), int(match[3] or 0))


def first_reported(header: str) -> str | None:
    """The ICD-10 code in the title of a first-occurrence field."""
    match = FIRST_REPORTED.fullmatch(fold(header))
    return match[1].upper() if match else None


def table_column(header: str) -> str:
    """A record table's column without the table's name, which dx puts in front."""
    text = fold(header)
    return "eid" if text in IDENTIFIERS else text.rpartition(".")[2]
