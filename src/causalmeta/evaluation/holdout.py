"""Who an experiment trains on, whose labels it may spend, and who it is scored on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.errors import InputError
from causalmeta.core.outcomes import FollowUp, Outcomes
from causalmeta.core.randomness import permanent_random_numbers
from causalmeta.evaluation.subgroups import Subgroups, group_people
from causalmeta.evaluation.truth import Truth, loss_covariates
from causalmeta.io.split import Split

ALL = "all"
Budget = int | str
"""A number of labelled people, "5 cases" (people in random order up to the fifth case), or "all"."""
UNDRAWN = ("0", ALL)
"""The budgets that leave nothing to chance."""
GROUP = "group: "


@dataclass(frozen=True)
class Holdout:
    train: Cohort
    test: Cohort
    """Without times, and with every label replaced by 0, which shows who counts for a task and nothing else."""
    outcomes: pl.DataFrame
    """The test people's real labels, under their tasks' names; for scoring alone."""
    people: pl.DataFrame
    """Their `row` in the whole cohort, and what else `truth_of` and `groups_of` read; for scoring alone."""


def hold_out(cohort: Cohort, split: Split, subgroups: Subgroups = None) -> Holdout:
    if split.test.all() or not split.test.any():
        raise InputError("The split leaves nobody to train on or nobody to test on. Change it.")
    labels = cohort.labels.copy()
    labels[~split.adaptable[:, None] & np.isin(cohort.task_names, cohort.targets)] = np.nan
    test = cohort.take(split.test)
    people = {"row": np.flatnonzero(split.test)}
    people |= {GROUP + name: groups[split.test] for name, groups in group_people(cohort, subgroups).items()}
    if test.sampling_weights is not None:
        people["weight"] = test.sampling_weights
    if (times := test.follow_up) is not None:
        people |= {"horizon": np.full(len(test), times.horizon), "years": times.years, "died": times.died}
        if test.outcomes.lost.any() and (covariates := loss_covariates(test)).size:
            people["covariates"] = covariates
    return Holdout(
        train=replace(cohort, labels=labels).take(split.train),
        test=replace(test, labels=test.labels * 0, follow_up=None),
        outcomes=pl.DataFrame(test.labels, schema=test.task_names, orient="row"),
        people=pl.DataFrame(people),
    )


def truth_of(task: str, outcomes: pl.DataFrame, people: pl.DataFrame) -> Truth:
    """From the frames of a `Holdout`."""
    follow_up = None
    if "years" in people:
        times = people.select(pl.col("years", "died").arr.get(outcomes.get_column_index(task)))
        follow_up = FollowUp(people["horizon"][0], times["years"].to_numpy(), times["died"].to_numpy())
    weights, covariates = (people[name].to_numpy() if name in people else None for name in ("weight", "covariates"))
    return Truth.of(Outcomes(outcomes[task].to_numpy(), follow_up), weights, covariates)


def groups_of(people: pl.DataFrame) -> dict[str, np.ndarray]:
    named = (column for column in people if column.name.startswith(GROUP))
    return {column.name.removeprefix(GROUP): column.fill_null("").to_numpy().astype(str) for column in named}


def disease_folds(diseases: Sequence[str], folds: int) -> list[list[str]]:
    """Dealt out in the order of their names, so that every fold gets diseases from every chapter."""
    if not 2 <= folds <= len(diseases):
        raise InputError(f"Cannot make {folds} folds of {len(diseases)} diseases. Choose from 2 to their number.")
    return [sorted(diseases)[first::folds] for first in range(folds)]


class Fold(NamedTuple):
    """One of `disease_folds`, before the diseases are known."""

    number: int
    folds: int


def in_fold(cohort: Cohort, held_out: str | Sequence[str] | Fold | None) -> Cohort:
    """With diseases held out, they are the only targets and every other is a source."""
    if held_out is None:
        if not cohort.targets:
            raise InputError("The cohort has no target task. Name one under `targets`, or set `leave_one_out: true`.")
        return cohort
    if isinstance(held_out, Fold):
        held_out = disease_folds(cohort.task_names, held_out.folds)[held_out.number]
    targets = [cohort.task(name).name for name in ([held_out] if isinstance(held_out, str) else held_out)]
    return cohort.with_roles([name for name in cohort.task_names if name not in targets], targets)


def require_training_labels(embeddings: Embeddings, train: Cohort) -> None:
    """Refuse a row made from more labels than the training people have: the rest would be test labels."""
    for task in filter(embeddings.__contains__, train.task_names):
        if np.max(embeddings.placement(task).labels_used) > np.count_nonzero(~np.isnan(train.labels_of(task))):
            raise InputError(
                f"The embedding of '{task}' used more labels than the training people have, so it has seen the test "
                "people. Name its method under `embeddings`. If it comes from another cohort, remove `labels_used`."
            )


def parse_budget(value: Any) -> Budget:
    """In its one spelling."""
    text = str(value).strip().lower().replace(",", "")
    if text == ALL:
        return ALL
    if not (found := re.fullmatch(r"(\d+)[ _-]*(cases?|people|labels?)?", text)):
        raise ValueError(
            f"'{value}' is no label budget. Write a number of people, as 300, of cases, as 5 cases, or all"
        )
    count = int(found[1])
    return f"{count} case{'s' * (count > 1)}" if count and "case" in text else count


def cases_in(budget: Budget) -> int | None:
    """None unless it is given in cases."""
    return int(str(budget).split()[0]) if "case" in str(budget) else None


def label_draws(
    cohort: Cohort, task: str, budgets: list[Budget], repeats: int, seed: int
) -> dict[tuple[str, int], np.ndarray]:
    """The rows labelled under each (budget, repeat). Larger budgets extend smaller ones, and all methods share them."""
    labels = cohort.labels_of(task)
    labelled = np.flatnonzero(~np.isnan(labels))

    @cache
    def order(repeat: int) -> np.ndarray:
        return labelled[np.argsort(permanent_random_numbers(cohort.ids[labelled], seed, "labels", task, repeat))]

    def draw(budget: Budget, repeat: int) -> np.ndarray:
        if str(budget) in UNDRAWN:
            return labelled if budget == ALL else labelled[:0]
        cases = cases_in(budget)
        people = int(budget) if cases is None else np.searchsorted(np.cumsum(labels[order(repeat)]), cases) + 1
        return np.sort(order(repeat)[:people])

    return {
        (str(budget), repeat): draw(budget, repeat)
        for budget in budgets
        for repeat in range(1 if str(budget) in UNDRAWN else repeats)
    }


def only_labelled(cohort: Cohort, task: str, rows: np.ndarray) -> Cohort:
    """The cohort as it would be if only `rows` had a label for `task`."""
    labels = np.full(len(cohort), np.nan)
    labels[rows] = cohort.labels_of(task)[rows]
    return cohort.with_labels(task, labels)
