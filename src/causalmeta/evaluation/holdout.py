"""Who an experiment trains on, whose labels it may spend, and who it is scored on."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl

from causalmeta.data.cohort import Cohort, is_categorical
from causalmeta.data.embeddings import Embeddings
from causalmeta.data.errors import InputError
from causalmeta.data.names import fold
from causalmeta.data.randomness import lottery
from causalmeta.data.split import Split

ALL = "all"
Budget = int | str
"""A number of labelled people, or "all"."""


@dataclass(frozen=True)
class Holdout:
    train: Cohort
    test: Cohort
    """Every label is replaced by 0, which shows who counts for a task and nothing else."""
    outcomes: pl.DataFrame
    """The test people's real labels, under their tasks' names; for scoring alone."""
    people: pl.DataFrame
    """The test people's `row` in the whole cohort, and their subgroups."""


def hold_out(cohort: Cohort, split: Split) -> Holdout:
    if split.test.all() or not split.test.any():
        raise InputError("The split leaves nobody to train on or nobody to test on. Change it.")
    labels = cohort.labels.copy()
    labels[~split.adaptable[:, None] & np.isin(cohort.task_names, cohort.targets)] = np.nan
    test = cohort.take(split.test)
    return Holdout(
        train=replace(cohort, labels=labels).take(split.train),
        test=replace(test, labels=test.labels * 0),
        outcomes=pl.DataFrame(test.labels, schema=test.task_names, orient="row"),
        people=pl.DataFrame({"row": np.flatnonzero(split.test), **_subgroups(cohort, split.test)}),
    )


def _subgroups(cohort: Cohort, people: np.ndarray) -> dict[str, pl.Series]:
    """Sex, and age in thirds of the whole cohort, where predictors have those names."""
    predictors = {fold(name): values for name, values in cohort.predictors.items()}
    groups = {}
    if (sex := predictors.get("sex")) is not None:
        values = (
            pl.Series(sex[people], dtype=pl.String) if is_categorical(sex) else pl.Series(sex[people]).fill_nan(None)
        )
        groups["sex"] = values.cast(pl.String).str.strip_suffix(".0").replace("", None)
    if (age := predictors.get("age")) is not None and not is_categorical(age) and np.isfinite(age).any():
        young, old = np.nanquantile(age, [1 / 3, 2 / 3])
        young, old = (round(cut, 0 if old - young > 2 else 2) for cut in (young, old))
        bands = [age[people] < young, age[people] < old, age[people] >= old]
        names = [f"under {young:g}", f"{young:g} to under {old:g}", f"{old:g} and over"]
        groups["age"] = pl.Series(np.select(bands, names, "")).replace("", None)
    return groups


def in_fold(cohort: Cohort, held_out: str | None) -> Cohort:
    """With one disease held out, it is the only target and every other is a source."""
    if held_out is None:
        if not cohort.targets:
            raise InputError("The cohort has no target task. Name one under `targets`, or set `leave_one_out: true`.")
        return cohort
    target = cohort.task(held_out).name
    return cohort.with_roles([name for name in cohort.task_names if name != target], [target])


def require_training_labels(embeddings: Embeddings, train: Cohort) -> None:
    """Refuse a row made from more labels than the training people have: the rest would be test labels."""
    for task in filter(embeddings.__contains__, train.task_names):
        if np.max(embeddings.placement(task).labels_used) > np.count_nonzero(~np.isnan(train.labels_of(task))):
            raise InputError(
                f"The embedding of '{task}' used more labels than the training people have, so it has seen the test "
                "people. Name its method under `embeddings`. If it comes from another cohort, remove `labels_used`."
            )


def label_draws(
    cohort: Cohort, task: str, budgets: list[Budget], repeats: int, seed: int
) -> dict[tuple[str, int], np.ndarray]:
    """The rows labelled under each (budget, repeat). Larger budgets extend smaller ones, and all methods share them."""
    labelled = np.flatnonzero(~np.isnan(cohort.labels_of(task)))

    @cache
    def order(repeat: int) -> np.ndarray:
        return labelled[np.argsort(lottery(cohort.ids[labelled], seed, "labels", task, repeat))]

    return {
        (str(budget), repeat): labelled if budget == ALL else np.sort(order(repeat)[: int(budget)])
        for budget in budgets
        for repeat in range(1 if budget in (0, ALL) else repeats)
    }


def only_labelled(cohort: Cohort, task: str, rows: np.ndarray) -> Cohort:
    """The cohort as it would be if only `rows` had a label for `task`."""
    labels = np.full(len(cohort), np.nan)
    labels[rows] = cohort.labels_of(task)[rows]
    return cohort.with_labels(task, labels)
