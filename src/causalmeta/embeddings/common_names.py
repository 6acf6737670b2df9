"""Abbreviations and everyday names of diseases, which the sentence encoder misreads: CKD lies nearest kwashiorkor."""

import re

from causalmeta.core import icd

CODES = {
    "adhd": ("F90", "314"),
    "af|afib|atrial fibrillation": ("I48", "427.3"),
    "aki|acute kidney injury": ("N17", "584"),
    "als|mnd": ("G12.2", "335.2"),
    "angina": ("I20", "413"),
    "bph": ("N40", "600"),
    "cad|chd|ihd|coronary( artery| heart)? disease": ("I25", "414"),
    "chf|hf": ("I50", "428"),
    "ckd": ("N18", "585"),
    "copd": ("J44", "496"),
    "cva|stroke": ("I63-I64", "434,436"),
    "diabetes|dm": ("E14", "250"),
    "dvt": ("I80.2", "453.4"),
    "dyslipida?emia": ("E78", "272"),
    "gerd|gord": ("K21", "530.8"),
    "htn|hypertension|high blood pressure": ("I10", "401"),
    "ibd": ("K50-K51", "555-556"),
    "ibs": ("K58", "564.1"),
    "mi|ami|heart attack": ("I21", "410"),
    "nafld|masld|fatty liver": ("K76.0", "571.8"),
    "osa": ("G47.3", "327.2"),
    "pad|pvd": ("I73.9", "443.9"),
    "pcos": ("E28.2", "256.4"),
    "ptsd": ("F43.1", "309.8"),
    "sle": ("M32", "710.0"),
    "t1dm?|type 1 diabetes": ("E10", "250"),
    "t2dm?|type 2 diabetes": ("E11", "250"),
    "tia": ("G45", "435"),
    "uti": ("N39.0", "599.0"),
    "vte": ("I26,I80", "415.1,453"),
}
"""In ICD-10 and in ICD-9."""


def common_codes(words: str, vocabulary: str) -> tuple[icd.Code, ...]:
    icd10, icd9 = next((codes for spelling, codes in CODES.items() if re.fullmatch(spelling, words)), ("", ""))
    return icd.find_codes(icd9, "icd9") if vocabulary == "icd9" else icd.find_codes(icd10, "icd10")
