"""Diseases as users name them: an ICD-10 code, or a name with a list of codes."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from causalmeta.data.errors import InputError
from causalmeta.data.settings import BaseSettings
from causalmeta.data.tables import reading
from causalmeta.data.text_files import read_text
from causalmeta.data.workbooks import WORKBOOKS, read_sheet

ICD10 = r"[A-Z]\d[0-9A-Z][0-9A-Z]{0,4}"
CATEGORY = 3
"""The characters of an ICD-10 code that histories keep."""
CODE_FILES = (".txt", ".csv", ".tsv", *WORKBOOKS)
HEADING = r"(?i)code|icd"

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


def parse_code(text: object, place: str) -> str:
    """An ICD-10 code without its dot or filler."""
    typed = "" if text is None else str(text).strip()
    code = re.sub(r"^(...)(X$|\.(?=\w))", r"\1", typed.upper())
    if not re.fullmatch(ICD10, code) or code[CATEGORY:].startswith("XX"):
        found = f"'{typed[:40]}' is not" if typed else "a blank is not"
        raise InputError(
            f"{place}: {found} an ICD-10 code. List each code, such as E11 or E11.9; no ranges or patterns."
        )
    return code


def read_code_list(path: Path) -> list[str]:
    """One code a row: the first column, or the one headed as codes. Titles above a heading are ignored."""
    rows = _rows_of(path)
    places = [(line, column) for line, row in enumerate(rows) for column, cell in enumerate(row) if _is_code(cell)]
    first_line, column = places[0] if places else (len(rows), 0)
    headings = [n for n, row in enumerate(rows[:first_line]) if re.search(HEADING, "".join(row[column : column + 1]))]
    start, column = (headings[-1] + 1, column) if headings else (0, 0)
    codes = []
    for number, row in enumerate(rows[start:], start + 1):
        if len({cell.replace(".", "") for cell in row if _is_code(cell)}) > 1:
            raise InputError(f"{path}, line {number}: several codes. Give one code a line.")
        codes.append(parse_code("".join(row[column : column + 1]), f"{path}, line {number}"))
    if not codes:
        raise InputError(f"{path} lists no code. Give one code a line.")
    return codes


def _is_code(cell: str) -> bool:
    """Stricter than `ICD10`, so that a heading or a description does not pass for a code."""
    return bool(re.fullmatch(r"(?i)[A-Z]\d\d(X|\.?\d*)", cell))


def _rows_of(path: Path) -> list[list[str]]:
    """A list may have no header and rows of any length, so it is no table."""
    if path.suffix.lower() in WORKBOOKS:
        with reading(path):
            rows = read_sheet(path, ["code"], None)[0].fill_null("").rows()
    else:
        rows = [tuple(re.split(r"[,;\t]", line)) for line in read_text(path).splitlines()]
    cells = [[cell.strip().strip(' "\ufeff') for cell in row] for row in rows]
    while cells and not any(cells[-1]):
        cells.pop()
    return cells


class Disease(BaseSettings):
    name: str = Field(min_length=1)
    codes: tuple[str, ...] = Field(min_length=1)
    """A code also covers its subdivisions: E11 covers E11.9. Or a file with one code a line."""
    description: str = ""
    group: str = ""

    @field_validator("codes", mode="before")
    @classmethod
    def _parse(cls, codes: Any) -> list[str]:
        if isinstance(codes, str | Path) and Path(codes).suffix.lower() in CODE_FILES:
            return read_code_list(Path(codes))
        listed = codes if isinstance(codes, list | tuple) else re.split("[+,]", str(codes or ""))
        return list(dict.fromkeys(parse_code(code, f"entry {number}") for number, code in enumerate(listed, 1)))

    @property
    def categories(self) -> list[str]:
        return list(dict.fromkeys(code[:CATEGORY] for code in self.codes))

    def describe(self) -> str:
        known = (PAPER_SOURCES | PAPER_TARGETS).get("+".join(self.codes))
        return self.description or known or self.name

    def family(self) -> str:
        return self.group or GROUP_STARTS[max(start for start in GROUP_STARTS if start <= self.codes[0])]


def _spelt_out(given: Any) -> Any:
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
            if not equals:
                name, codes = name.upper(), parse_code(name, f"entry {len(diseases) + 1}")
            diseases.append({"name": name, "codes": codes})
    return diseases


Diseases = Annotated[tuple[Disease, ...] | None, BeforeValidator(_spelt_out)]
