"""Diseases as users name them: an ICD-10 code, or a name with a list of codes."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from causalmeta.cohorts.study.code_lists import CATEGORY, RANGE, codes_in_range, parse_code, read_code_list
from causalmeta.core.errors import InputError
from causalmeta.core.icd import title_of
from causalmeta.core.paths import as_path
from causalmeta.core.settings import BaseSettings
from causalmeta.io.workbooks import WORKBOOKS

CODE_FILES = (".txt", ".csv", ".tsv", *WORKBOOKS)
AUTO = "auto"
"""Among the sources, stands for every code with enough new cases."""

PAPER_SOURCES = {
    "E11": "Type 2 diabetes mellitus",
    "I10": "Essential hypertension",
    "I20": "Angina pectoris",
    "I25": "Chronic ischaemic heart disease",
    "I48": "Atrial fibrillation and flutter",
    "I63": "Cerebral infarction",
    "J18": "Pneumonia, organism unspecified",
    "J40": "Bronchitis, not specified as acute or chronic",
    "J43": "Emphysema",
}
PAPER_TARGETS = {
    "I21": "Acute myocardial infarction",
    "G45": "Transient ischaemic attack",
    "J44": "Chronic obstructive pulmonary disease",
    "J45": "Asthma",
}
GROUP_STARTS = {
    "A00": "infectious",
    "C00": "neoplastic",
    "D50": "blood and immune",
    "E00": "cardiovascular-metabolic",
    "F00": "mental",
    "G00": "neurological",
    "G45": "cardiovascular-metabolic",
    "G47": "neurological",
    "H00": "eye and ear",
    "I00": "cardiovascular-metabolic",
    "J00": "respiratory",
    "K00": "digestive",
    "L00": "skin",
    "M00": "musculoskeletal",
    "N00": "genitourinary",
    "O00": "other",
}
"""ICD-10's chapters by their first code, with the paper's merger of cardiovascular and metabolic disease."""
ICD9_GROUP_STARTS = {
    "001": "infectious",
    "140": "neoplastic",
    "240": "metabolic",
    "280": "blood and immune",
    "290": "mental",
    "320": "neurological",
    "360": "eye and ear",
    "390": "cardiovascular",
    "460": "respiratory",
    "520": "digestive",
    "580": "genitourinary",
    "630": "other",
    "680": "skin",
    "710": "musculoskeletal",
    "740": "other",
}


class Disease(BaseSettings):
    name: str = Field(min_length=1)
    codes: tuple[str, ...] = Field(min_length=1)
    """A code also covers its subdivisions: E11 covers E11.9. Or a file with one code a line."""
    description: str = ""
    group: str = ""

    @field_validator("codes", mode="before")
    @classmethod
    def _parse(cls, codes: Any) -> list[str]:
        if codes in ([AUTO], (AUTO,)):
            return [AUTO]
        if isinstance(codes, str | Path) and Path(codes).suffix.lower() in CODE_FILES:
            return read_code_list(as_path(codes))
        listed = codes if isinstance(codes, list | tuple) else re.split("[+,]", str(codes or ""))
        return list(dict.fromkeys(cls.parse(code, f"entry {number}") for number, code in enumerate(listed, 1)))

    @staticmethod
    def parse(text: object, place: str) -> str:
        return parse_code(text, place)

    @property
    def categories(self) -> list[str]:
        return list(dict.fromkeys(code[:CATEGORY] for code in self.codes))

    def covers(self, code: str) -> bool:
        """Whether a record with this code is a diagnosis of the disease. A range is, if all of it is."""
        if code.startswith(RANGE):
            spanned = codes_in_range(code.removeprefix(RANGE))
            # ICD-10 leaves some numbers out, such as I14 in I10-I15.
            needed = [spanned[0], *(each for each in spanned if title_of(each, "icd10")), spanned[-1]]
            return all(each.startswith(self.codes) for each in needed)
        return ":" not in code and code.startswith(self.codes)

    def describe(self) -> str:
        known = (PAPER_SOURCES | PAPER_TARGETS).get("+".join(self.codes))
        return self.description or known or self.name


class LocalDisease(Disease):
    """In whatever codes the records use."""

    @staticmethod
    def parse(text: object, place: str) -> str:
        if text is None or not str(text).strip():
            raise InputError(f"{place}: a blank is no code.")
        return str(text).strip()


def family_of(code: str, vocabulary: str) -> str:
    """A clinical family, for a code of either ICD."""
    starts = {"icd10": GROUP_STARTS, "icd9": ICD9_GROUP_STARTS}.get(vocabulary, {})
    return starts.get(max((start for start in starts if start <= code), default=""), "") if code[1:2].isdigit() else ""


def _spelt_out(given: Any, kind: type[Disease] = Disease) -> Any:
    """Accepts `[E11, ihd=I20+I25, {ihd: [I20, I25]}]` and `{ihd: [I20, I25], copd: {codes: [J44], group: lung}}`."""
    if given is None:
        return None
    if isinstance(given, Mapping):
        given = [{name: codes} for name, codes in given.items()]
    elif not isinstance(given, list | tuple):
        given = str(given).split(",")
    diseases: list[Any] = []
    for entry in given:
        if isinstance(entry, Disease) or (isinstance(entry, Mapping) and "codes" in entry):
            diseases.append(entry)
        elif isinstance(entry, Mapping):
            for name, codes in entry.items():
                details = codes if isinstance(codes, Mapping) else {"codes": name if codes is None else codes}
                diseases.append({"name": str(name), **details})
        else:
            name, equals, codes = (part.strip() for part in str(entry or "").partition("="))
            if name.lower() == AUTO:
                diseases.append({"name": AUTO, "codes": [AUTO]})
                continue
            if not equals:
                codes = kind.parse(name, f"entry {len(diseases) + 1}")
                name = name.upper() if kind is Disease else name
            diseases.append({"name": name, "codes": codes if equals else [codes]})
    return diseases


Diseases = Annotated[tuple[Disease, ...] | None, BeforeValidator(lambda given: _spelt_out(given))]
LocalDiseases = Annotated[
    tuple[LocalDisease, ...] | None, BeforeValidator(lambda given: _spelt_out(given, LocalDisease))
]
