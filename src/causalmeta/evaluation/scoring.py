"""From one method's predictions to result tables that hold nothing about individuals. Test labels end here."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from causalmeta.core.disclosure import MIN_CELL
from causalmeta.core.errors import InputError
from causalmeta.core.randomness import stream
from causalmeta.evaluation import metrics, shareable
from causalmeta.evaluation.holdout import groups_of, truth_of
from causalmeta.evaluation.influence import influences
from causalmeta.evaluation.intervals import RESAMPLED
from causalmeta.evaluation.subgroups import Group, shareable_groups
from causalmeta.evaluation.truth import Truth

TABLES = ("metrics", "subgroups", "calibration", "decisions", "resamples")
WITH_ERRORS = ("auroc", "log_loss", "brier", "calibration_slope", "calibration_intercept")
"""The scores whose standard error each trial gives. That of sensitivity or PPV would give a small cell away."""
MOST_CURVES = 60
"""Calibration curves for a method at one budget; a figure could show no more."""

Row = dict[str, Any]


class Scorer:
    """The test people of one seed, from the frames of a `Holdout`."""

    def __init__(self, outcomes: pl.DataFrame, people: pl.DataFrame, resamples: int) -> None:
        self.outcomes, self.people, self.groups = outcomes, people, groups_of(people)
        # A person keeps their weights in every task, method and seed, which is what pairs the bootstrap.
        rows = people["row"].to_numpy()
        self.weights = np.empty((len(rows), resamples), np.float32)
        for resample in range(resamples):
            self.weights[:, resample] = stream(0, "bootstrap", resample).poisson(1.0, rows.max() + 1)[rows]
        self.frames: dict[str, list[pl.DataFrame]] = {name: [] for name in TABLES}
        self.weighed: dict[str, tuple[Truth, list[Group]]] = {}

    def add(self, method: Row, predictions: pl.DataFrame) -> None:
        """Score one method. A task with too few test cases or controls to publish is left out."""
        tasks = [task for task in predictions["task"].unique() if shareable.publishable(self._weigh(task)[0])]
        if not tasks:
            raise InputError(
                f"No target has {MIN_CELL} cases and {MIN_CELL} controls among the test people to score on. "
                "With so few labels, cross-validate with `causalmeta assess`."
            )
        scorable = predictions.filter(pl.col("task").is_in(tasks))
        for (budget,), trials in scorable.group_by("budget", maintain_order=True):
            for name, rows in self._score_budget(trials).items():
                about = method | {"budget": budget}
                frame = pl.DataFrame([about | row for row in rows] or [about], infer_schema_length=None)
                self.frames[name].append(frame if rows else frame.clear())

    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: pl.concat(frames, how="diagonal_relaxed").fill_nan(None) for name, frames in self.frames.items()}

    def _weigh(self, task: str) -> tuple[Truth, list[Group]]:
        if task not in self.weighed:
            truth = truth_of(task, self.outcomes, self.people)
            groups = shareable_groups(truth, self.groups)
            # The covariates have done their work, and a copy for each task and group would fill the memory.
            groups = [group._replace(truth=group.truth and replace(group.truth, covariates=None)) for group in groups]
            self.weighed[task] = replace(truth, covariates=None), groups
        return self.weighed[task]

    def _score_budget(self, trials: pl.DataFrame) -> dict[str, list[Row]]:
        tables: dict[str, list[Row]] = {name: [] for name in TABLES}
        means, decisions = _MeanInfluence(len(self.people)), defaultdict(list)
        finished = np.flatnonzero(trials["questions"].is_null().to_numpy())
        drawn = set(stream(0, "curves").permutation(finished)[:MOST_CURVES])
        for number, trial in enumerate(trials.drop("risk").iter_rows(named=True)):
            truth, groups = self._weigh(trial["task"])
            risk, rows = truth.risks(trials["risk"][number].to_numpy()), np.flatnonzero(truth.counted)
            scores, moves = _score(truth, risk)
            tables["metrics"].append(trial | scores)
            if trial["questions"] is not None:
                continue
            means.add(None, rows, moves)
            for group in groups:
                row = trial | group.columns
                if group.truth:
                    scores, moves = _score(group.truth, risk[group.truth.counted])
                    means.add((group.variable, group.name), rows[group.truth.counted], moves)
                tables["subgroups"].append(row | (scores if group.truth else dict.fromkeys(scores, np.nan)))
            decisions[trial["task"]].append(shareable.decision_curve(truth, risk))
            if number in drawn:
                curve = shareable.calibration_curve(truth, risk).select("predicted", "observed")
                tables["calibration"] += [trial | point for point in curve.to_dicts()]
        errors = cache(means.errors)
        for row in tables["subgroups"]:
            row |= errors((row["variable"], row["group"]))
        for task, curves in decisions.items():
            mean = pl.concat(curves).group_by("threshold", maintain_order=True).mean()
            tables["decisions"] += [{"task": task} | point for point in mean.to_dicts()]
        if len(finished):
            tables["resamples"] = list(self._resamples([tables["metrics"][at] for at in finished], means))
        return tables

    def _resamples(self, trials: list[Row], means: _MeanInfluence) -> Iterator[Row]:
        """Each resample's mean over the tasks and repeats, to first order."""
        scores = pl.DataFrame([{name: trial[name] for name in RESAMPLED} for trial in trials]).fill_nan(None).mean()
        for resample, values in enumerate(scores.to_numpy() + (means.of(None).astype(np.float32) @ self.weights).T):
            yield {"resample": resample} | dict(zip(RESAMPLED, values.tolist(), strict=True))


def _score(truth: Truth, risk: np.ndarray) -> tuple[Row, dict[str, np.ndarray]]:
    scores = metrics.score(truth, risk)
    moves = influences(truth, risk, scores)
    errors = {f"{name}_se": float(np.linalg.norm(moves[name])) for name in WITH_ERRORS}
    return scores | shareable.smoothed_scores(truth, risk) | errors, moves


class _MeanInfluence:
    """Each test person's influence on the mean over trials of each resampled score, in each group."""

    def __init__(self, people: int) -> None:
        self.sums: dict[Any, np.ndarray] = defaultdict(lambda: np.zeros((len(RESAMPLED), people)))
        self.trials: Counter[Any] = Counter()

    def add(self, group: Any, rows: np.ndarray, moves: dict[str, np.ndarray]) -> None:
        for total, name in zip(self.sums[group], RESAMPLED, strict=True):
            total[rows] += np.nan_to_num(moves[name])
        self.trials[group] += 1

    def of(self, group: Any) -> np.ndarray:
        return self.sums[group] / (self.trials[group] or np.nan)

    def errors(self, group: Any) -> Row:
        """The standard errors of those means, which take the place of each trial's own."""
        errors = zip(RESAMPLED, np.linalg.norm(self.of(group), axis=1).tolist(), strict=True)
        return {f"{name}_se": error for name, error in errors if name in WITH_ERRORS}
