"""The ICD codes that belong to one sex, and the restriction that follows for a task."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causalmeta.data.cohort import Cohort, Task
from causalmeta.data.eligibility import Restriction, levels_of
from causalmeta.data.errors import InputError, listing
from causalmeta.data.names import column_key

log = logging.getLogger(__name__)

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
COLUMNS = ("sex", "gender", "sex_at_birth", "genetic_sex")
CLEAR_MAJORITY = 0.9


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


def restricted(cohort: Cohort, exempt: Sequence[str] = ()) -> Cohort:
    """Tasks of one sex get their restriction, unless they have one or are `exempt`. Whoever is barred has no label."""
    sexes = {task: _sex_of_task(task, cohort) for task in cohort.tasks if not task.only and task.name not in exempt}
    defaults = {sex: _restriction_to(sex, cohort) for sex in set(sexes.values()) if sex}
    tasks = tuple(replace(task, only=task.only or defaults.get(sexes.get(task) or "")) for task in cohort.tasks)
    if not any(task.only for task in tasks):
        return cohort
    labels = cohort.labels.copy()
    admitted = {only: only.admits(cohort.predictors) for only in {task.only for task in tasks} if only}
    for column, task in zip(labels.T, tasks, strict=True):
        if task.only:
            if task.role == "target" and (column[~admitted[task.only]] == 1).any():
                log.warning("%s counts only people with %s; its other cases are left out.", task.name, task.only)
            column[~admitted[task.only]] = np.nan
    return replace(cohort, tasks=tasks, labels=labels)


def _sex_of_task(task: Task, cohort: Cohort) -> str | None:
    return sex_of(task.codes or [task.name], cohort.vocabulary)


def _restriction_to(sex: str, cohort: Cohort) -> Restriction | None:
    """None in a cohort that does not record sex."""
    for name, values in cohort.predictors.items():
        key = column_key(name).removeprefix("is_").removeprefix("sex_")
        if key in WORDS:
            return Restriction(name, ("1" if key == sex else "0",))
        if column_key(name) in COLUMNS:
            levels = levels_of(values)
            present = set(np.unique(levels)) - {"", "nan"}
            if not present or present & {*WORDS["female"], *WORDS["male"]}:
                return Restriction(name, tuple(word for word in WORDS[sex] if word in present) or (sex,))
            return Restriction(name, (_level_by_diagnoses(sex, name, levels, sorted(present), cohort),))
    return None


def _level_by_diagnoses(sex: str, name: str, levels: np.ndarray, present: list[str], cohort: Cohort) -> str:
    """Where sex is a number, the diagnoses that only one sex gets show which is which."""
    of_codes = np.array([sex_of([code], cohort.vocabulary) for code in cohort.history.codes], object)
    of_tasks = np.array([_sex_of_task(task, cohort) for task in cohort.tasks], object)
    votes = np.zeros(2)
    for each in WORDS if len(present) == 2 else ():
        diagnosed = (cohort.labels[:, of_tasks == each] == 1).any(axis=1)
        diagnosed[cohort.history.person[(of_codes == each)[cohort.history.code]]] = True
        counts = np.array([np.sum(diagnosed & (levels == level)) for level in present])
        votes += counts if each == sex else counts[::-1]
    if votes.max() <= CLEAR_MAJORITY * votes.sum():
        task = cohort.tasks[list(of_tasks).index(sex)].name
        raise InputError(
            f"Only one sex can get {task}, and nothing shows which value of '{name}' ({listing(present)}) is {sex}. "
            "Write female and male there, or say who counts for it with `only`."
        )
    return present[int(votes.argmax())]
