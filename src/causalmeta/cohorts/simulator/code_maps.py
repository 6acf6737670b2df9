"""Invented Read codes, and a workbook that maps them as UK Biobank's does the real ones."""

import string
from collections.abc import Sequence
from pathlib import Path

import polars as pl
import xlsxwriter

from causalmeta.cohorts.ukb.folder import SHEETS

LICENCE = "These codes are invented. They are no part of any licensed terminology."


def read_codes(count: int, first: str) -> pl.Series:
    """Many differ only in letter case, as real ones do."""
    letters = string.ascii_letters
    return pl.Series([f"{first}{letters[n // 52 % 52]}{letters[n % 52]}{n // 52**2}." for n in range(count)])


def dotted_bnf(code: str) -> str:
    digits = code.removeprefix("BNF:")
    return f"{digits[:2]}.{digits[2:4]}.{digits[4:]}.00"


def write_workbook(codes: Sequence[str], path: Path) -> None:
    """Code N has `read_codes` N with "C" in version 2, "X" in CTV3 and "d" for a drug. Some maps must be ignored."""
    v2, ctv3, drugs = (read_codes(len(codes), first) for first in "CXd")
    diagnoses = [(n, code.ljust(4, "X")) for n, code in enumerate(codes) if ":" not in code]
    sheets: dict[str, list[tuple[str, ...]]] = {
        "read_v2_icd10": [(v2[n], code, "1") for n, code in diagnoses] + [("4aa0.", "E10-E14", "2")],
        "read_ctv3_icd10": [(ctv3[n], code, "E", "C", "0", "0") for n, code in diagnoses]
        + [(ctv3[n], "E119", "A", "M", "0", "0") for n, _ in diagnoses],
        "icd9_icd10": [("4019", "I10X")],
        "read_v2_drugs_bnf": [(f"{drugs[n]} ", dotted_bnf(code)) for n, code in enumerate(codes) if ":" in code],
    }
    with xlsxwriter.Workbook(path) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate([SHEETS[name], *rows, (LICENCE,)]):
                sheet.write_row(number, 0, row)
