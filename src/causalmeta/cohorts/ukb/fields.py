"""UK Biobank's fields and codings, as its Showcase lists them."""

import calendar
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

SEX, BIRTH_YEAR, BIRTH_MONTH, ASSESSED, CENTRE, LOST = 31, 34, 52, 53, 54, 191
AGE_AT_RECRUITMENT, AGE_AT_VISIT = 21022, 21003
BMI, SMOKING, ALCOHOL = 21001, 20116, 1558
DEATH, UNDERLYING_CAUSE, OTHER_CAUSES = 40000, 40001, 40002
ICD10, ICD10_DATES, ICD9, ICD9_DATES, MAIN_ICD10, MAIN_ICD10_DATES = 41270, 41280, 41271, 41281, 41202, 41262
MAIN_ICD9, MAIN_ICD9_DATES = 41203, 41263
SUMMARIES = {ICD10: ICD10_DATES, ICD9: ICD9_DATES, MAIN_ICD10: MAIN_ICD10_DATES, MAIN_ICD9: MAIN_ICD9_DATES}
"""Fields of hospital codes, with the fields of their first dates."""
IN_ICD9 = (ICD9, MAIN_ICD9)
UNDATED_SUMMARIES = {41201: ICD10, 41204: ICD10, 41205: ICD9}
"""Hospital codes that have no dates, and the field that holds them too."""
CANCER_DATE, CANCER_ICD10, CANCER_ICD9 = 40005, 40006, 40013
SELF_REPORTS = {20002: 20008, 20001: 20006, 6150: None, 6152: None, 6148: None, 2443: None}
"""Fields of reported illnesses, with any field of the years in which they began."""
LATER_QUESTIONNAIRES = (20544, 29000, *range(22126, 22142))
"""Diagnoses reported online from 2015, which are not read."""
RECRUITMENT_ENDS = 2010
FIRST_OCCURRENCE_FIELDS = range(130000, 132606, 2)
FOLLOW_UP_FIELDS = (range(190, 192), range(40000, 43000), range(130000, 132606))
"""Losses, deaths, cancers, hospital and GP summaries and first occurrences, which cover the years after baseline."""
FIRST_OCCURRENCES = {
    "E11": 130708, "G45": 131056, "I10": 131286, "I20": 131296, "I21": 131298, "I25": 131306, "I48": 131350,
    "I63": 131366, "J18": 131456, "J40": 131484, "J43": 131490, "J44": 131492, "J45": 131494,
}  # fmt: skip

CENTRES = {
    10003: "Stockport (pilot)", 11001: "Manchester", 11002: "Oxford", 11003: "Cardiff", 11004: "Glasgow",
    11005: "Edinburgh", 11006: "Stoke", 11007: "Reading", 11008: "Bury", 11009: "Newcastle", 11010: "Leeds",
    11011: "Bristol", 11012: "Barts", 11013: "Nottingham", 11014: "Sheffield", 11016: "Liverpool",
    11017: "Middlesborough", 11018: "Hounslow", 11020: "Croydon", 11021: "Birmingham", 11022: "Swansea",
    11023: "Wrexham",
}  # fmt: skip
SCOTTISH_CENTRES, WELSH_CENTRES = (11004, 11005), (11003, 11022, 11023)
PROVIDERS = {1: "England (Vision)", 2: "Scotland", 3: "England (TPP)", 4: "Wales"}
DECLINED = {-3: "Prefer not to answer"}
DRINKING = (
    "Daily or almost daily",
    "Three or four times a week",
    "Once or twice a week",
    "One to three times a month",
    "Special occasions only",
    "Never",
)


@dataclass(frozen=True)
class Field:
    title: str
    kind: Literal["number", "date", "choice", "codes"] = "number"
    coding: Mapping[int, str] = field(default_factory=dict)
    instanced: bool = True


@dataclass(frozen=True)
class Analyte:
    field: int
    title: str
    unit: str


class Outcome(NamedTuple):
    title: str
    code: str | None
    """The nearest in ICD-10."""
    possibly: str = ""


OUTCOMES = {
    42000: Outcome("Date of myocardial infarction", "I21"),
    42002: Outcome("Date of STEMI", "I21"),
    42004: Outcome("Date of NSTEMI", "I21"),
    42006: Outcome("Date of stroke", None, "I60 I61 I63 I64"),
    42008: Outcome("Date of ischaemic stroke", "I63"),
    42010: Outcome("Date of intracerebral haemorrhage", "I61"),
    42012: Outcome("Date of subarachnoid haemorrhage", "I60"),
    42014: Outcome("Date of asthma report", "J45"),
    42016: Outcome("Date of chronic obstructive pulmonary disease report", "J44"),
    42018: Outcome("Date of all cause dementia report", None, "F00 F01 F02 F03 G30"),
    42020: Outcome("Date of alzheimer's disease report", "G30"),
    42022: Outcome("Date of vascular dementia report", "F01"),
    42024: Outcome("Date of frontotemporal dementia report", "G310"),
    42026: Outcome("Date of end stage renal disease report", "N185"),
    42028: Outcome("Date of motor neurone disease report", "G122"),
    42030: Outcome("Date of all cause parkinsonism report", None, "G20 G21 G22"),
    42032: Outcome("Date of parkinson's disease report", "G20"),
    42034: Outcome("Date of progressive supranuclear palsy report", "G231"),
    42036: Outcome("Date of multiple system atrophy report", None, "G232 G233 G903"),
}

ANALYTES = {
    "alanine_aminotransferase": Analyte(30620, "Alanine aminotransferase", "U/L"),
    "alkaline_phosphatase": Analyte(30610, "Alkaline phosphatase", "U/L"),
    "apolipoprotein_a": Analyte(30630, "Apolipoprotein A", "g/L"),
    "apolipoprotein_b": Analyte(30640, "Apolipoprotein B", "g/L"),
    "aspartate_aminotransferase": Analyte(30650, "Aspartate aminotransferase", "U/L"),
    "c_reactive_protein": Analyte(30710, "C-reactive protein", "mg/L"),
    "calcium": Analyte(30680, "Calcium", "mmol/L"),
    "cholesterol": Analyte(30690, "Cholesterol", "mmol/L"),
    "creatinine": Analyte(30700, "Creatinine", "µmol/L"),
    "cystatin_c": Analyte(30720, "Cystatin C", "mg/L"),
    "gamma_glutamyltransferase": Analyte(30730, "Gamma glutamyltransferase", "U/L"),
    "glucose": Analyte(30740, "Glucose", "mmol/L"),
    "hba1c": Analyte(30750, "Glycated haemoglobin (HbA1c)", "mmol/mol"),
    "hdl_cholesterol": Analyte(30760, "HDL cholesterol", "mmol/L"),
    "igf_1": Analyte(30770, "IGF-1", "nmol/L"),
    "ldl_cholesterol": Analyte(30780, "LDL direct", "mmol/L"),
    "phosphate": Analyte(30810, "Phosphate", "mmol/L"),
    "shbg": Analyte(30830, "SHBG", "nmol/L"),
    "total_protein": Analyte(30860, "Total protein", "g/L"),
    "triglycerides": Analyte(30870, "Triglycerides", "mmol/L"),
    "urate": Analyte(30880, "Urate", "µmol/L"),
    "urea": Analyte(30670, "Urea", "mmol/L"),
    "vitamin_d": Analyte(30890, "Vitamin D", "nmol/L"),
}

FIELDS = {
    SEX: Field("Sex", "choice", {0: "Female", 1: "Male"}, instanced=False),
    BIRTH_YEAR: Field("Year of birth", instanced=False),
    BIRTH_MONTH: Field("Month of birth", "choice", dict(enumerate(calendar.month_name[1:], 1)), instanced=False),
    AGE_AT_RECRUITMENT: Field("Age at recruitment", instanced=False),
    AGE_AT_VISIT: Field("Age when attended assessment centre"),
    ASSESSED: Field("Date of attending assessment centre", "date"),
    CENTRE: Field("UK Biobank assessment centre", "choice", CENTRES),
    LOST: Field("Date lost to follow-up", "date", instanced=False),
    BMI: Field("Body mass index (BMI)"),
    SMOKING: Field("Smoking status", "choice", {0: "Never", 1: "Previous", 2: "Current"} | DECLINED),
    ALCOHOL: Field("Alcohol intake frequency.", "choice", dict(enumerate(DRINKING, 1)) | DECLINED),
    DEATH: Field("Date of death", "date"),
    UNDERLYING_CAUSE: Field("Underlying (primary) cause of death: ICD10", "codes"),
    OTHER_CAUSES: Field("Contributory (secondary) causes of death: ICD10", "codes"),
    ICD10: Field("Diagnoses - ICD10", "codes", instanced=False),
    ICD10_DATES: Field("Date of first in-patient diagnosis - ICD10", "date", instanced=False),
    ICD9: Field("Diagnoses - ICD9", "codes", instanced=False),
    ICD9_DATES: Field("Date of first in-patient diagnosis - ICD9", "date", instanced=False),
    MAIN_ICD10: Field("Diagnoses - main ICD10", "codes", instanced=False),
    MAIN_ICD10_DATES: Field("Date of first in-patient diagnosis - main ICD10", "date", instanced=False),
    MAIN_ICD9: Field("Diagnoses - main ICD9", "codes", instanced=False),
    MAIN_ICD9_DATES: Field("Date of first in-patient diagnosis - main ICD9", "date", instanced=False),
    **{analyte.field: Field(analyte.title) for analyte in ANALYTES.values()},
    **{n: Field(f"Date {code} first reported", "date", instanced=False) for code, n in FIRST_OCCURRENCES.items()},
}

TITLES = {
    **{number: each.title.rstrip(".") for number, each in FIELDS.items()},
    **{number: each.title for number, each in OUTCOMES.items()},
    CANCER_DATE: "Date of cancer diagnosis",
    CANCER_ICD10: "Type of cancer: ICD10",
    CANCER_ICD9: "Type of cancer: ICD9",
    20001: "Cancer code, self-reported",
    20002: "Non-cancer illness code, self-reported",
    20006: "Interpolated Year when cancer first diagnosed",
    20008: "Interpolated Year when non-cancer illness first diagnosed",
    2443: "Diabetes diagnosed by doctor",
    6148: "Eye problems/disorders",
    6150: "Vascular/heart problems diagnosed by doctor",
    6152: "Blood clot, DVT, bronchitis, emphysema, asthma, rhinitis, eczema, allergy diagnosed by doctor",
    41201: "External causes - ICD10",
    41204: "Diagnoses - secondary ICD10",
    41205: "Diagnoses - secondary ICD9",
}

COVARIATE_FIELDS = {"age": BIRTH_YEAR, "sex": SEX, "bmi_category": BMI, "smoking": SMOKING, "alcohol": ALCOHOL} | {
    name: analyte.field for name, analyte in ANALYTES.items()
}
"""The covariates of the paper's Table 3."""
PREDICTOR_TITLES = {
    "age": "Age (years)",
    "sex": "Sex",
    "bmi": "BMI (kg/m²)",
    "bmi_category": "BMI category",
    "smoking": "Smoking status",
    "alcohol": "Alcohol consumption",
} | {name: f"{analyte.title} ({analyte.unit})" for name, analyte in ANALYTES.items()}
LIFESTYLE = ("bmi_category", "smoking", "alcohol")


def named(number: int) -> str:
    return f"field {number} ({TITLES[number]})" if number in TITLES else f"field {number}"
