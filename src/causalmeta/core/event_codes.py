"""What the spelling of an event code says about it."""

import re

from causalmeta.core.icd import SPELLINGS, SYSTEM_PREFIX

ICD10, ICD9 = SPELLINGS["icd10"], SPELLINGS["icd9"]


def bare_code(code: str) -> str:
    """An ICD code without its system's name, its dot, or the leading zeros that a spreadsheet drops."""
    plain = SYSTEM_PREFIX.sub("", code.upper())
    if short := re.fullmatch(r"(\d{1,2})(\.\d{1,2})?", plain):
        plain = short[1].zfill(3) + (short[2] or "")
    return plain.replace(".", "") if ICD10.fullmatch(plain) or ICD9.fullmatch(plain) else code


def coding_system(code: str) -> str:
    """One of icd10, icd9, "either" for some codes that start with E or V, or "" for anything else."""
    plain = bare_code(code)
    tenth, ninth = ICD10.fullmatch(plain), ICD9.fullmatch(plain)
    if tenth and ninth:
        return "icd10" if re.match(r"E[0-7]", plain) else "either"
    return "icd10" if tenth else "icd9" if ninth else ""


def enclosing_codes(code: str, vocabulary: str = "") -> list[str]:
    """The bare code, then each wider one up to its category. A plain 4019 is divided only in known ICD-9."""
    plain, system = bare_code(code), coding_system(code)
    if not system or (system == "icd9" and code.isdigit() and vocabulary != "icd9"):
        return [plain]
    return [plain[:length] for length in range(len(plain), 2, -1)]
