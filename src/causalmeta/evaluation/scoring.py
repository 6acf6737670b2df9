"""From one method's predictions to result tables that hold nothing about individuals. Test labels end here."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from causalmeta.data.disclosure import MIN_CELL
from causalmeta.data.errors import InputError
from causalmeta.data.randomness import stream
from causalmeta.evaluation import metrics
from causalmeta.evaluation.influence import influences
from causalmeta.evaluation.truth import Truth

CALIBRATION_BINS = 10
THRESHOLDS = np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80]) / 100
TABLES = ("metrics", "subgroups", "calibration", "decisions", "resamples")

Row = dict[str, Any]


class Scorer:
    """The test people of one seed."""

    def __init__(self, outcomes: pl.DataFrame, people: pl.DataFrame, resamples: int) -> None:
        self.outcomes, self.people = outcomes, people
        # A person keeps their weights in every task, method and seed, which is what pairs the bootstrap.
        rows = people["row"].to_numpy()
        self.weights = np.empty((len(rows), resamples), np.float32)
        for resample in range(resamples):
            self.weights[:, resample] = stream(0, "bootstrap", resample).poisson(1.0, rows.max() + 1)[rows]
        self.frames: dict[str, list[pl.DataFrame]] = {name: [] for name in TABLES}

    def add(self, method: Row, predictions: pl.DataFrame) -> None:
        """Score one method. A task with too few test cases or controls to publish is left out."""
        tables: dict[str, list[Row]] = {name: [] for name in TABLES}
        pooled = defaultdict(list)
        for (task,), trials in predictions.group_by("task", maintain_order=True):
            counted = self.outcomes[task].is_not_nan().to_numpy()
            labels = self.outcomes[task].to_numpy()[counted]
            if not _publishable(labels):
                continue
            weights, groups = self.weights[counted], list(_subgroups(self.people.filter(counted), labels))
            for trial, risks in zip(trials.drop("risk").iter_rows(named=True), trials["risk"], strict=True):
                risk = risks.to_numpy()
                tables["metrics"].append(trial | metrics.score(labels, risk))
                if trial["questions"] is None:
                    tables["subgroups"] += [trial | name | metrics.score(labels[m], risk[m]) for name, m in groups]
                    pooled[trial["budget"]].append((labels, risk, _resampled(labels, risk, weights)))
        for budget, parts in pooled.items():
            labels, risk = (np.concatenate([part[column] for part in parts]) for column in (0, 1))
            repeats = predictions.filter(budget=budget)["repeat"].n_unique()
            tables["calibration"] += [{"budget": budget} | row for row in _calibration(labels, risk, repeats)]
            tables["decisions"] += [{"budget": budget} | row for row in _decisions(labels, risk)]
            tables["resamples"] += [{"budget": budget} | row for row in _resamples([part[2] for part in parts])]
        if not pooled:
            raise InputError(
                f"No target has {MIN_CELL} cases and {MIN_CELL} controls among the test people to score on."
            )
        for name, rows in tables.items():
            frame = pl.DataFrame(
                [method | row for row in rows], schema=None if rows else list(method), infer_schema_length=None
            )
            self.frames[name].append(frame)

    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: pl.concat(frames, how="diagonal_relaxed").fill_nan(None) for name, frames in self.frames.items()}


def _publishable(labels: np.ndarray, repeats: int = 1) -> bool:
    return bool(min(labels.sum(), len(labels) - labels.sum()) >= MIN_CELL * repeats)


def _subgroups(people: pl.DataFrame, labels: np.ndarray) -> Iterator[tuple[Row, np.ndarray]]:
    """A variable with one small group is left out whole, since that group would follow from the others."""
    for variable in people.drop("row"):
        groups = {level: (variable == level).fill_null(False).to_numpy() for level in variable.drop_nulls().unique()}
        if all(_publishable(labels[members]) for members in groups.values()):
            yield from (({"variable": variable.name, "group": level}, groups[level]) for level in sorted(groups))


def _calibration(labels: np.ndarray, risk: np.ndarray, repeats: int) -> Iterator[Row]:
    """Bins of rising risk that hold equal outcome variance, so that a rare disease's low bins have cases too."""
    order = np.argsort(risk, kind="stable")
    weight = np.cumsum(risk[order] * (1 - risk[order]), dtype=float)
    cuts = np.searchsorted(weight, weight[-1] * np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS)
    slope = metrics.calibration_slope(labels, risk)
    for number, members in enumerate(np.split(order, cuts) if np.ptp(risk) else [order]):
        shown = _publishable(labels[members], repeats)
        yield {
            "bin": number,
            "mean_risk": float(risk[members].mean()) if shown else np.nan,
            "observed_rate": float(labels[members].mean()) if shown else np.nan,
            "pooled_slope": slope,
        }


def _decisions(labels: np.ndarray, risk: np.ndarray) -> Iterator[Row]:
    benefits = [metrics.net_benefit(labels, scores, THRESHOLDS) for scores in (risk, np.ones_like(risk))]
    for threshold, benefit, everyone in zip(THRESHOLDS, *benefits, strict=True):
        yield {"threshold": threshold, "net_benefit": benefit, "treat_all": everyone}


def _resamples(trials: list[dict[str, np.ndarray]]) -> Iterator[Row]:
    """Each resample's mean over the tasks and repeats."""
    means = {name: np.mean([trial[name] for trial in trials], axis=0) for name in trials[0]}
    for resample in range(len(means["auroc"])):
        yield {"resample": resample} | {name: float(values[resample]) for name, values in means.items()}


def _resampled(labels: np.ndarray, risk: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    truth = Truth.of(labels)
    scores = metrics.score(truth, risk)
    moves = influences(truth, truth.risks(risk), scores)
    return {name: scores[name] + moves[name].astype(np.float32) @ weights for name in ("auroc", "log_loss", "brier")}
