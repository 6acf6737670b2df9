"""From the answers to NHANES' questions to onsets and covariates at the index date."""

from dataclasses import dataclass

import numpy as np
import polars as pl

HORIZON_YEARS = 10

# The survey's answer codes.
YES, NO, BORDERLINE = 1, 2, 3
UNDER_ONE_YEAR = 666
NO_LONGER_SMOKES = 3
IN_YEARS = 4
FIFTY_YEARS_OR_MORE = 66666
SEXES = {1: "male", 2: "female"}
ETHNICITIES = {1: "mexican american", 2: "other hispanic", 3: "white", 4: "black", 5: "other"}
BIRTHPLACES = {1: "united states", 2: "abroad", 4: "abroad", 5: "abroad"}


@dataclass(frozen=True)
class Disease:
    told: str
    """The variable that says whether a health professional ever told the person of it."""
    age: str
    description: str
    group: str
    icd10: str


DISEASES = {
    "diabetes": Disease("DIQ010", "DID040", "Diabetes of any type, outside pregnancy", "metabolic", "E10 E11 E14"),
    "hypertension": Disease("BPQ020", "BPD035", "High blood pressure", "cardiovascular", "I10"),
    "asthma": Disease("MCQ010", "MCQ025", "Asthma", "respiratory", "J45"),
    "arthritis": Disease("MCQ160A", "MCQ180A", "Arthritis of any type", "musculoskeletal", "M06 M13 M19"),
    "heart_failure": Disease("MCQ160B", "MCQ180B", "Congestive heart failure", "cardiovascular", "I50"),
    "coronary_disease": Disease("MCQ160C", "MCQ180C", "Coronary heart disease", "cardiovascular", "I25"),
    "angina": Disease("MCQ160D", "MCQ180D", "Angina pectoris", "cardiovascular", "I20"),
    "heart_attack": Disease("MCQ160E", "MCQ180E", "Heart attack", "cardiovascular", "I21"),
    "stroke": Disease("MCQ160F", "MCQ180F", "Stroke", "cardiovascular", "I63 I64"),
    "emphysema": Disease("MCQ160G", "MCQ180G", "Emphysema", "respiratory", "J43"),
    "chronic_bronchitis": Disease("MCQ160K", "MCQ180K", "Chronic bronchitis", "respiratory", "J42"),
    "liver_condition": Disease("MCQ160L", "MCQ180L", "Any liver condition", "digestive", "K76"),
    "thyroid_problem": Disease("MCQ160M", "MCQ180M", "Any thyroid problem", "metabolic", "E03 E05 E07"),
    "gout": Disease("MCQ160N", "MCQ180N", "Gout", "musculoskeletal", "M10"),
}
_DIAGNOSES = [variable for disease in DISEASES.values() for variable in (disease.told, disease.age)]
VARIABLES = {
    "DEMO": ["RIDAGEYR", "RIAGENDR", "RIDRETH1", "DMDBORN4"],
    "SMQ": ["SMQ020", "SMD030", "SMQ040", "SMQ050Q", "SMQ050U"],
    **{name: [variable for variable in _DIAGNOSES if variable[:2] == name[:2]] for name in ("BPQ", "DIQ", "MCQ")},
}
INDEX_AGE = pl.col("RIDAGEYR") - HORIZON_YEARS


def onset_of(disease: Disease) -> pl.Expr:
    """Years from the index date to diagnosis: infinite if there was none, null if that or its age is unknown."""
    told, age = pl.col(disease.told), pl.col(disease.age).replace(UNDER_ONE_YEAR, 0)
    # The codes for "refused" and "don't know" all exceed anyone's age.
    dated = (told == YES) & (age <= pl.col("RIDAGEYR"))
    return pl.when(told.is_in([NO, BORDERLINE])).then(np.inf).when(dated).then(age - INDEX_AGE)


def covariates() -> dict[str, pl.Expr]:
    def named(variable: str, names: dict[int, str]) -> pl.Expr:
        return pl.col(variable).replace_strict(names, default="")

    started, since = pl.col("SMD030"), pl.col("SMQ050Q")
    # A start at age 0 means "never smoked regularly".
    never = (pl.col("SMQ020") == NO) | (started == 0) | started.is_between(INDEX_AGE, pl.col("RIDAGEYR"), "right")
    smoked = started.is_between(1, INDEX_AGE)
    years_since = pl.when(since == FIFTY_YEARS_OR_MORE).then(50).when(pl.col("SMQ050U") == IN_YEARS).then(since)
    # Whoever cannot date their quitting stays a smoker: a blank would reveal that they quit, perhaps once ill.
    had_quit = (pl.col("SMQ040") == NO_LONGER_SMOKES) & years_since.is_between(HORIZON_YEARS, pl.col("RIDAGEYR"))
    until = pl.when(had_quit).then(pl.col("RIDAGEYR") - years_since).otherwise(INDEX_AGE)
    status = pl.when(had_quit).then(pl.lit("former")).otherwise(pl.lit("current"))
    return {
        "age": INDEX_AGE.cast(pl.Float64),
        "sex": named("RIAGENDR", SEXES),
        "ethnicity": named("RIDRETH1", ETHNICITIES),
        "birthplace": named("DMDBORN4", BIRTHPLACES),
        "smoking": pl.when(never).then(pl.lit("never")).when(smoked).then(status).otherwise(pl.lit("")),
        "years_smoked": pl.when(never).then(0.0).when(smoked).then((until - started).clip(0)),
    }
