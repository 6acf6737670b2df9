"""Gives a cohort's tasks their restrictions, and takes the labels from those who cannot get a disease."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from causalmeta.core.cohort import Cohort
from causalmeta.core.eligibility import Restriction, levels_of
from causalmeta.core.errors import InputError
from causalmeta.core.names import fold, position
from causalmeta.core.one_sex import WORDS, default_restrictions, restriction_to

log = logging.getLogger(__name__)

EVERYONE = "everyone"


def restricted(cohort: Cohort, rules: Mapping[str, str] | None = None, defaults: bool = True) -> Cohort:
    """`rules` are by task: `female`, `male`, `PREDICTOR=A|B` or `everyone`. The outcomes are changed in place."""
    chosen = {cohort.task(name).name: _parse(rule, name, cohort) for name, rule in (rules or {}).items()}
    if defaults:
        chosen |= default_restrictions(cohort, [t for t in cohort.tasks if t.name not in chosen and not t.only])
    barred = {only: ~only.admits(cohort.predictors) for only in set(chosen.values()) if only}
    for place, task in enumerate(cohort.tasks):
        if only := chosen.get(task.name):
            if task.role == "target" and (cohort.labels[barred[only], place] == 1).any():
                log.warning("%s counts only people with %s; its other cases are left out.", task.name, only)
            cohort.labels[barred[only], place] = np.nan
            if cohort.follow_up is not None:
                cohort.follow_up.years[barred[only], place], cohort.follow_up.died[barred[only], place] = np.nan, False
    return replace(cohort, tasks=tuple(replace(task, only=chosen.get(task.name, task.only)) for task in cohort.tasks))


def _parse(rule: str, task: str, cohort: Cohort) -> Restriction | None:
    name, equals, listed = rule.partition("=")
    if fold(rule) == EVERYONE:
        return None
    if sex := next((sex for sex, words in WORDS.items() if fold(rule) in words), None):
        if only := restriction_to(sex, cohort, task):
            return only
        raise InputError(f"{task} is only for '{rule}', and no predictor is named sex. Write PREDICTOR=VALUE.")
    if not equals:
        raise InputError(f"{task} is only for '{rule}'. Write female, male, {EVERYONE} or PREDICTOR=VALUE|VALUE.")
    names = list(cohort.predictors)
    name = names[position(name.strip(), names, "predictor")]
    only = Restriction(name, tuple(fold(value) for value in listed.split("|")))
    absent = sorted(set(only.values) - set(np.unique(levels_of(cohort.predictors[name]))))
    if absent and not np.isnan(cohort.labels_of(task)).all():
        raise InputError(f"{task} is only for {only}, but nobody's {name} is '{absent[0]}'. Check its spelling.")
    return only
