"""The events table, and the coding system that it uses."""

import logging
import re
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import polars as pl

from causalmeta.cohorts.plain.layout import EventsLayout
from causalmeta.cohorts.plain.roster import Roster
from causalmeta.cohorts.study.records import DAYS_PER_YEAR, UNDATED, Events, People
from causalmeta.core.errors import InputError
from causalmeta.core.icd import LEAST_KNOWN_SHARE, SPELLINGS, SYSTEM_PREFIX, find_code, guess_vocabulary
from causalmeta.io.large_tables import table_blocks

log = logging.getLogger(__name__)

MIXED_CODES = 5
PERHAPS_CUT, SURELY_CUT = 30, 1_000
"""Events that are missing at the table's end, going by the days before. A small study's may all come from one visit."""


def read_events(path: Path, layout: EventsLayout, people: People, roster: Roster, expected: bool) -> list[Events]:
    """With the codes as they are typed. Unless events are `expected`, the table may be empty."""
    parts, known = [], 0
    for table in table_blocks(path, layout.expected):
        owner, when, what = (layout.column(table, role) for role in ("id", "date", "code"))
        person, cells = roster.persons(table, owner), table.keywords(what)
        table.refuse(cells.is_null(), what, "blank. Give the event a code, or remove the row.")
        day, codes, kept = roster.days(table, when, person), cells.unique().sort(), person >= 0
        known += kept.sum()
        roster.note(table, kept & (day == UNDATED), "undated, so the person does not count for that disease")
        for end, words in ((people.death, "death"), (people.lost, "the last contact")):
            roster.note(table, kept & (day > end[person]), f"after {words}, and left out")
            kept &= day <= end[person]
        code = cells.cast(pl.Enum(codes)).to_physical().cast(pl.Int32).to_numpy()
        parts.append(Events(person, day, code, tuple(codes)).take(kept))
    if not known and (parts[0].codes or expected):
        raise InputError(f"{path} has no event of any of the people. Check that both tables use the same identifiers.")
    return parts


def refuse_early_end(path: Path, parts: Collection[Events], people: People, roster: Roster, horizon: float) -> None:
    """People whose follow-up outlasts the events table would pass for controls."""
    new = [part.day[part.day >= roster.index[part.person]] for part in parts]
    if not (count := sum(map(len, new))):
        return
    days = np.unique(np.concatenate([np.unique(each) for each in new]))
    last = int(days[-1])
    until = np.minimum(np.minimum(people.death, people.lost), roster.index + horizon * DAYS_PER_YEAR)
    # A year's grace, since some tables date all of a year's events on one day.
    silent = np.maximum(until - np.maximum(last + DAYS_PER_YEAR, roster.index), 0).sum()
    covered = np.maximum(np.minimum(until, last + DAYS_PER_YEAR) - roster.index, 0).sum()
    if (missing := count * silent / max(covered, 1)) > PERHAPS_CUT:
        when = np.datetime64(last, "D") if roster.dated else f"day {last - roster.index[0]}"
        doubt = (
            f"{path} stops at {when}, though people are followed for over a year longer, and would all seem to stay "
            "well. Add the later events, end each person's follow-up by then, or shorten the horizon."
        )
        if missing > SURELY_CUT and len(days) > PERHAPS_CUT:
            raise InputError(doubt)
        log.warning("%s", doubt)


def vocabulary_of(codes: Collection[str], named: Collection[str], descriptions: Mapping[str, str], path: Path) -> str:
    """A local series such as D001 to D040 only looks like ICD, and must not be cut to three characters."""
    codes = {code.upper() for code in codes}
    marked = [find_code(code) for code in codes if re.search(r"\w{3}\.\d", code) or SYSTEM_PREFIX.match(code)]
    icd9 = sum(code is not None and code.vocabulary == "icd9" for code in marked)
    shaped = {code for code in codes if SPELLINGS["icd10"].fullmatch(SYSTEM_PREFIX.sub("", code))}
    listed = {code for code in shaped if find_code(code, "icd10")} - {
        code for code in shaped if find_code(code, "icd9")
    }
    if icd9 >= MIXED_CODES and len(listed) >= MIXED_CODES:
        raise InputError(
            f"{path} mixes ICD-9 and ICD-10, so a diagnosis in one would be missed in the other. Map the codes to one "
            "system, or set the vocabulary and list each disease's other codes in full."
        )
    if icd9 > len(listed):
        return "icd9"
    subdivided = any(code != name and code.startswith(name) for code in listed for name in named if len(name) >= 3)
    varied = len(marked) > icd9 or len({code[0] for code in listed}) > 1 or subdivided
    plausible = len(listed) > LEAST_KNOWN_SHARE * len([code for code in shaped if not find_code(code, "icd9")])
    return "icd10" if varied and plausible and guess_vocabulary(shaped, descriptions) != "none" else ""


def recorded_codes(parts: Collection[Events]) -> list[str]:
    return sorted({part.codes[place] for part in parts for place in np.unique(part.code)})
