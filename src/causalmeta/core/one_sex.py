"""The ICD codes that belong to one sex, and the restriction that follows for a task."""

import re
from collections.abc import Sequence

import numpy as np

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.eligibility import Restriction, levels_of
from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import column_key

CODES = {
    "icd10": {
        "female": "A34 B373 C51-C58 C796 D06 D070-D073 D25-D28 D39 E28 E894 F525 F53 I863 L292 M830 N70-N98 N992-N993 "
        "O00-O9A Q50-Q52 R87 S314 S374-S376 T192-T193 Z32-Z37 Z39",
        "male": "B260 C60-C63 D074-D076 D176 D29 D40 E29 E895 F524 I861 L291 N40-N53 Q53-Q55 R86 S312-S313 Z125",
    },
    "icd9": {
        "female": "174 179-184 218-221 2331-2333 2360-2363 256 614-679 7520-7524 V22-V24 V27-V28",
        "male": "175 185-187 222 2334-2336 2364-2366 257 600-608 7525-7526",
    },
}
"""Breast cancer is absent from ICD-10's list, because men get C50 too."""
SHAPES = {"icd10": r"[A-Z]\d[\dA-Z]\w{0,4}", "icd9": r"[\dV]\d{2,4}"}
WORDS = {"female": ("female", "f", "woman", "women", "w"), "male": ("male", "m", "man", "men")}
COLUMNS = {"sex", "gender"}
QUALIFIERS = {
    *("patient", "participant", "person", "subject", "pt", "pat", "self", "reported", "recorded", "assigned", "at"),
    *("birth", "biological", "genetic", "legal", "administrative", "code", "cd", "concept", "id", "source", "value"),
    *(word for words in WORDS.values() for word in words),
}
"""The words that may stand beside those in the name of a person's own sex, as in `Patient sex (M/F)`."""
CLEAR_MAJORITY = 0.9
STRAY_CASES = 5


def sex_of(codes: Sequence[str], vocabulary: str = "") -> str | None:
    """The sex to which all of the codes belong, if there is one."""
    system = vocabulary or "icd10"
    plain = [code.upper().replace(".", "") for code in codes]
    if system not in CODES or not plain or not all(re.fullmatch(SHAPES[system], code) for code in plain):
        return None
    for sex, ranges in CODES[system].items():
        bounds = [(span.split("-")[0], span.split("-")[-1]) for span in ranges.split()]
        if all(any(first <= code[: len(first)] <= last for first, last in bounds) for code in plain):
            return sex
    return None


def default_restrictions(cohort: Cohort, tasks: Sequence[Task]) -> dict[str, Restriction]:
    """For those of `tasks` that belong to one sex, if the cohort records sex."""
    sexes = {task.name: sex for task in tasks if (sex := _sex_of_task(task, cohort))}
    examples = {sex: name for name, sex in sexes.items()}
    to_sex = {sex: restriction_to(sex, cohort, name) for sex, name in examples.items()}
    found = {name: only for name, sex in sexes.items() if (only := to_sex[sex])}
    return {name: only for name, only in found.items() if cohort.vocabulary or _agrees(cohort, name, only)}


def _agrees(cohort: Cohort, task: str, only: Restriction) -> bool:
    """A name that only looks like an ICD code gives itself away by its cases of the other sex."""
    cases = cohort.labels_of(task) == 1
    others = np.count_nonzero(cases & ~only.admits(cohort.predictors))
    return bool(others < max(STRAY_CASES, cases.sum() / 4))


def _sex_of_task(task: Task, cohort: Cohort) -> str | None:
    return sex_of(task.codes or [task.name], cohort.vocabulary)


def restriction_to(sex: str, cohort: Cohort, task: str) -> Restriction | None:
    """None in a cohort that does not record sex."""
    for name, values in cohort.predictors.items():
        key = column_key(name).removeprefix("is_").removeprefix("sex_")
        words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
        if key in WORDS:
            return Restriction(name, ("1" if key == sex else "0",))
        if words & COLUMNS and words <= COLUMNS | QUALIFIERS:
            levels = levels_of(values)
            present = set(np.unique(levels)) - {"", "nan"}
            if not present or present & {*WORDS["female"], *WORDS["male"]}:
                return Restriction(name, tuple(word for word in WORDS[sex] if word in present) or (sex,))
            return Restriction(name, (_level_by_diagnoses(sex, name, sorted(present), cohort, task),))
    return None


def _level_by_diagnoses(sex: str, name: str, present: list[str], cohort: Cohort, task: str) -> str:
    """Where sex is a number, the diagnoses that only one sex gets show which is which."""
    of_codes = np.array([sex_of([code], cohort.vocabulary) for code in cohort.history.codes], object)
    of_tasks = np.array([_sex_of_task(each, cohort) for each in cohort.tasks], object)
    levels, votes = levels_of(cohort.predictors[name]), np.zeros(2)
    # Rarer values stand for unknown or other.
    both = sorted(present, key=lambda level: -np.count_nonzero(levels == level))[:2]
    two_sexes = len(both) == 2 and np.isin(levels, both).sum() > CLEAR_MAJORITY * np.isin(levels, present).sum()
    for each in WORDS if two_sexes else ():
        diagnosed = (cohort.labels[:, of_tasks == each] == 1).any(axis=1)
        diagnosed[cohort.history.person[(of_codes == each)[cohort.history.code]]] = True
        counts = np.array([np.sum(diagnosed & (levels == level)) for level in both])
        votes += counts if each == sex else counts[::-1]
    if votes.max() <= CLEAR_MAJORITY * votes.sum():
        raise InputError(
            f"Only one sex can get {task}, and nothing shows which value of '{name}' ({listing(present)}) is {sex}. "
            "Write female and male there, or say who counts with `only`, as in " + f"{name}=1."
        )
    return both[int(votes.argmax())]
