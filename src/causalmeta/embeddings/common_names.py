"""Everyday names of diseases and predictors. The sentence encoder misreads some: CKD lies nearest kwashiorkor."""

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
SPELLINGS = {
    "old age": "age|age at (index|baseline|recruitment)|age years",
    "male": "male|is male|(sex|gender) (male|m|man)",
    "female": "female|is female|(sex|gender) (female|f|woman)",
    "obesity, high body mass index": "bmi|body mass index|weight|waist( circumference)?",
    "tobacco smoking": "smok(er|ing)|current smoker|smoking( status)? (current|yes)|years smoked|pack years",
    "former tobacco smoking": "smoking( status)? (former|previous|ex)",
    "alcohol drinking": "alcohol( intake| units)?",
    "high blood pressure": "[sd]bp|(sy|dia)stolic( bp| blood pressure)?|blood pressure",
    "high blood glucose": "hba1c|glycated ha?emoglobin|(fasting |blood )?glucose",
    "high blood cholesterol": "chol|(total |ldl )?cholesterol|ldl( direct)?",
    "high blood triglycerides": "triglycerides?",
    "inflammation, C-reactive protein": "crp|c reactive protein",
    "high creatinine, poor kidney function": "creatinine|cystatin c",
    "high uric acid": "urate|uric acid",
    "liver fibrosis": "fib ?4",
}
"""What a high value of a predictor means, and the names that stand for it. These phrases' vectors are shipped."""


def common_codes(words: str, vocabulary: str) -> tuple[icd.Code, ...]:
    icd10, icd9 = next((codes for spelling, codes in CODES.items() if re.fullmatch(spelling, words)), ("", ""))
    return icd.find_codes(icd9, "icd9") if vocabulary == "icd9" else icd.find_codes(icd10, "icd10")


def risk_factor(feature: str) -> str | None:
    words = " ".join(re.findall(r"[^\W_]+", feature.lower()))
    return next((phrase for phrase, spelling in SPELLINGS.items() if re.fullmatch(spelling, words)), None)
