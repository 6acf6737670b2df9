"""Common predictors, whose vectors are shipped so that they need no encoder."""

import re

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
"""What a high value means, and the features' names that stand for it."""


def risk_factor(feature: str) -> str | None:
    words = " ".join(re.findall(r"[^\W_]+", feature.lower()))
    return next((phrase for phrase, spelling in SPELLINGS.items() if re.fullmatch(spelling, words)), None)
