"""The diseases that the settings name, held against the codes of the events and the table of who was assessed."""

import logging
import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from causalmeta.cohorts.plain.layout import RecordsDesign
from causalmeta.cohorts.plain.roster import Roster
from causalmeta.cohorts.study.coding import Coding
from causalmeta.cohorts.study.diseases import Disease
from causalmeta.core.errors import InputError, listing, unknown
from causalmeta.core.icd import find_code, find_codes
from causalmeta.core.names import fold
from causalmeta.io.tables import read_table

log = logging.getLogger(__name__)

MISSPELT = 0.8


def with_ranges_listed(design: RecordsDesign, coding: Coding, known: Collection[str]) -> RecordsDesign:
    """A range such as I20-I25 stands for its codes, unless the events use it as a code."""

    def listed(code: str) -> list[str]:
        is_range = coding.vocabulary and re.search(r"\d\s*[-–]\s*\w", code) and coding.spell(code) not in known
        return (is_range and [each.code for each in find_codes(code, coding.vocabulary)]) or [code]

    def spelt_out(disease: Disease) -> Disease:
        return disease.model_copy(update={"codes": tuple(each for code in disease.codes for each in listed(code))})

    roles = {"sources": design.sources, "targets": design.targets}
    return design.model_copy(update={role: given and tuple(map(spelt_out, given)) for role, given in roles.items()})


def refuse_buried_codes(design: RecordsDesign, coding: Coding, recorded: Collection[str]) -> None:
    """A diagnosis in a cell such as 'E11; I25' or 'I25.9 Ischaemic heart disease' would be missed."""
    named = {coding.spell(code) for disease, _ in design.diseases for code in disease.codes}
    icd = Coding(coding.vocabulary or "icd10", plain=True)
    for cell in sorted(set(recorded) - named):
        words = re.split(r"[\s,;:|/+]+", cell)
        if len(words) > 1 and design.vocabulary != "none" and find_code(words[0], icd.vocabulary):
            for word in words:
                if find_code(word, icd.vocabulary) and not named.isdisjoint(icd.above(icd.spell(word))):
                    raise InputError(
                        f"The event code '{cell}' holds more than {word}, so that diagnosis would be missed. "
                        "Give each event one code and nothing else."
                    )


def read_assessed(
    path: Path | None, design: RecordsDesign, roster: Roster, coding: Coding, known: Collection[str]
) -> dict[str, np.ndarray]:
    """Who was examined for what routine records miss: by task, or by code where that is no task."""
    tasks = {coding.spell(name): name for name in design.task_names}
    examined: dict[str, np.ndarray] = {}
    if path:
        table = read_table(path, design.assessed.expected)
        owner, what = (design.assessed.column(table, role) for role in ("id", "task"))
        person, cells = roster.persons(table, owner), table.keywords(what)
        table.refuse(cells.is_null(), what, "blank. Name the task, or remove the row.")
        for typed in cells.unique().sort():
            rows, key = (cells == typed).to_numpy(), coding.spell(typed)
            if key not in tasks and (
                key not in known or any(key in map(coding.spell, d.codes) for d, _ in design.diseases)
            ):
                table.refuse(rows, what, f"not the name of a task. They are {listing(design.task_names, 20)}.", cells)
            people = examined.setdefault(tasks.get(key, key), np.zeros(len(roster.ids), bool))
            people[person[rows & (person >= 0)]] = True
    return examined


def unrecorded_targets(
    design: RecordsDesign, coding: Coding, known: Collection[str], described: dict[str, str], assessed: Collection[str]
) -> list[str]:
    """The targets that neither table mentions. A code that seems to be a slip is refused."""
    unrecorded, by_description = [], {fold(words): code for code, words in described.items()}
    for disease, role in design.diseases:
        codes = [coding.spell(code) for code in disease.codes]
        absent = [code for code in codes if code not in known]
        for code in absent:
            if (meant := by_description.get(fold(code))) and coding.spell(meant) != code:
                raise InputError(f"'{disease.name}' is a description, not a code. Write {disease.name}={meant}.")
        strange = [code for code in absent if not find_code(code, coding.vocabulary)]
        among_icd = bool(coding.vocabulary) and any(find_code(code, coding.vocabulary) for code in codes)
        is_seen = len(absent) < len(codes)
        if is_seen or disease.name not in assessed:
            slips = [code for code in strange if among_icd or _is_misspelt(code, known)]
            if slips or (role == "source" and not is_seen):
                raise unknown("event code", (slips or codes)[0], sorted(known))
        if is_seen and absent:
            log.warning("No event has the code %s of %s.", listing(absent), disease.name)
        elif not is_seen and disease.name not in assessed:
            log.warning("No event has a code of %s, so nobody is labelled for it.", disease.name)
            unrecorded.append(disease.name)
    return unrecorded


def _is_misspelt(code: str, known: Collection[str]) -> bool:
    """Another number of a series, as DISEASE_7 beside DISEASE_1, is no slip."""
    series = {re.sub(r"\d+", "0", each) for each in known}
    return re.sub(r"\d+", "0", code) not in series and bool(get_close_matches(code, known, cutoff=MISSPELT))
