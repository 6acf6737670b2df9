"""What causes each disease of the simulated biobank.

Effects are log hazard ratios. Those of Table 4's diseases are invented to be clinically plausible; any other
disease draws its own from its code and the seed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from causalmeta.cohorts.study.diseases import CATEGORY, Disease
from causalmeta.core.errors import InputError
from causalmeta.core.randomness import stream

PAPER_PEOPLE = 220_571
MAX_DISEASES = 200
FACTORS = ("male", "bmi", "smoking", "alcohol", "hba1c", "ldl_cholesterol", "c_reactive_protein", "frailty")
"""Each is standardised. Nobody measures frailty, which confounds all diseases."""


@dataclass(frozen=True)
class Mechanism:
    share: float
    """The share of all people first diagnosed in 2011-2016."""
    age: float
    """Per ten years."""
    factors: tuple[float, ...]
    """Per standard deviation of each of `FACTORS`."""
    causes: Mapping[str, float]
    """Earlier diseases, which act from the year after their diagnosis."""
    symptom: str
    """A code that can precede the diagnosis without causing it."""
    treatment: str
    """The BNF paragraph prescribed afterwards."""
    centres: float = 0
    """How far the rate differs between centres, beyond what their people explain."""
    fatal: float = 0
    """The chance of dying at onset, so that only the death register records it."""


def _paper(cases: int, age: float, factors: str, symptom: str, treatment: str, **others: float) -> Mechanism:
    centres, fatal = others.pop("centres", 0), others.pop("fatal", 0)
    effects = tuple(map(float, factors.split()))
    return Mechanism(cases / PAPER_PEOPLE, age, effects, others, symptom, f"BNF:{treatment}", centres, fatal)


# Causes come before their effects. The factors: male, BMI, smoking, alcohol, HbA1c, LDL, CRP, frailty.
PAPER = {
    "E11": _paper(9_571, 0.40, ".15 .50 .10 -.05 .70 0 .10 .25", "R73", "060102", centres=0.25),
    "I10": _paper(32_153, 0.55, ".12 .35 .03 .10 .05 0 .05 .25", "R03", "020505", centres=0.25, E11=0.5),
    "I25": _paper(11_175, 0.55, ".35 .12 .22 -.05 .05 .30 .08 .30", "R07", "021200", E11=0.6, I10=0.7),
    "I20": _paper(5_325, 0.35, ".15 .12 .12 -.05 0 .15 .05 .30", "R07", "020601", E11=0.3, I10=0.4, I25=1.5),
    "I21": _paper(
        3_941, 0.35, ".35 .08 .30 -.08 .05 .25 .12 .30", "R07", "020900", fatal=0.1, E11=0.4, I10=0.4, I25=1.1, I20=0.7
    ),
    "I48": _paper(9_704, 0.85, ".25 .25 .05 .12 0 0 .05 .30", "R00", "020802", I10=0.5, I25=0.5, I21=0.4),
    "G45": _paper(2_399, 0.60, ".08 .03 .15 .03 .03 .10 .05 .30", "R42", "020900", E11=0.3, I10=0.6, I25=0.3, I48=0.9),
    "I63": _paper(
        2_898, 0.65, ".15 .05 .25 .08 .08 .10 .10 .30", "R42", "020900", fatal=0.08, E11=0.5, I10=0.6, I48=1.1, G45=1.1
    ),
    "J40": _paper(1_023, 0.15, "-.08 .10 .40 0 0 0 .15 .35", "R05", "030901", centres=0.4),
    "J18": _paper(
        8_385,
        0.55,
        ".10 .03 .30 .03 .05 0 .20 .45",
        "R05",
        "050101",
        centres=0.2,
        fatal=0.03,
        E11=0.4,
        I63=0.5,
        J40=0.7,
    ),
    "J45": _paper(4_318, 0.00, "-.15 .22 .05 0 0 0 .12 .25", "R06", "030200", J40=1.0, J18=0.5),
    "J43": _paper(1_474, 0.60, ".12 -.30 .85 .03 0 0 .15 .35", "R06", "030102", J40=0.8, J18=0.7),
    "J44": _paper(5_850, 0.60, ".05 0 .75 .03 0 0 .20 .35", "R06", "030101", J40=1.0, J18=0.6, J45=1.0, J43=1.7),
}


def mechanisms(diseases: Sequence[Disease], seed: int) -> dict[str, Mechanism]:
    """By three-character code, causes first: Table 4's diseases, and then the others that `diseases` name."""
    list_length = {code: len(disease.categories) for disease in diseases for code in disease.categories}
    others = sorted(set(list_length) - set(PAPER), key=lambda code: stream(seed, "order", code).random())
    if len(others) > MAX_DISEASES:
        raise InputError(
            f"The diseases span {len(others)} {CATEGORY}-character codes; at most {MAX_DISEASES} are simulated."
        )
    found = dict(PAPER)
    for code in others:
        causes = {}
        for cause in found:
            link = stream(seed, "link", cause, code)
            chance = 0.1 if cause in PAPER else min(0.35, 3 / len(others))
            if link.random() < chance + 0.3 * (cause[0] == code[0]) / list_length[code]:
                causes[cause] = round(link.uniform(0.4, 1.2), 2)
        rng = stream(seed, "mechanism", code)
        factors = (*rng.normal(0.05, 0.2, len(FACTORS) - 1).round(2).tolist(), 0.3)
        share = float(np.exp(rng.uniform(np.log(0.015), np.log(0.06)))) / list_length[code]
        symptom, treatment = f"R{rng.integers(50, 57)}", f"BNF:{rng.integers(7, 14):02}0{rng.integers(1, 5)}02"
        found[code] = Mechanism(
            share, rng.uniform(0.1, 0.7), factors, causes, symptom, treatment, rng.choice([0, 0.25])
        )
    return found
