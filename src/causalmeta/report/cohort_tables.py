"""Tables that describe a cohort, with small counts hidden."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort, is_categorical
from causalmeta.core.disclosure import HIDDEN, MIN_CELL, hide_parts, is_small, mean_and_sd, stand_apart
from causalmeta.core.wild_values import measured
from causalmeta.evaluation.metrics import observed_risk
from causalmeta.report.run import Run
from causalmeta.report.tables import Table, rounded

HIDING = f"Counts under {MIN_CELL}, and counts from which those follow, are hidden."
REPORT_CAPTIONS = {
    "flow": "From the records to the cohort.",
    "flow_by_disease": "Who counts for each disease.",
    "mapping_loss": "What became of each source's rows. Most GP events are no diagnoses, and so stay unmapped.",
    "near_coincident": "Each target's closest source, and any source that nearly coincides with it. Cases in common "
    "are a share of the rarer disease's cases.",
}
CHARACTERISTICS = {"characteristic": str, "level": str, "people": int, "percent": float, "mean": float, "sd": float}
MISSING, OTHER_VALUES, WITH_A_FEW = "missing", "other values", "with a few others"

Row = tuple[str, str | None, int | None, float | None, float | None, float | None]


def characteristics(cohort: Cohort) -> pl.DataFrame:
    """A row for each measurement, and for each level of a category. Hidden numbers are null."""
    rows: list[Row] = [("Participants", None, None if is_small(len(cohort)) else len(cohort), None, None, None)]
    for name, values in cohort.predictors.items():
        values = values if is_categorical(values) else measured(values)
        # The mean of a number with few values, such as 0 and 1, would give away their counts.
        few_values = is_categorical(values) or len(np.unique(values[~np.isnan(values)])) <= MIN_CELL
        rows += _levels(name, values) if few_values else _measurement(name, values)
    return pl.DataFrame(rows, CHARACTERISTICS, orient="row")


def _levels(name: str, values: np.ndarray) -> Iterator[Row]:
    levels, counts = np.unique(values.astype(str) if is_categorical(values) else values, return_counts=True)
    if not is_categorical(values):
        levels = np.array(["" if np.isnan(level) else f"{level:g}" for level in levels])
    people = dict(zip(levels.tolist(), counts.tolist(), strict=True))
    # The name of a rare category is itself a fact about those few. Yes, no and blank say nothing by their names.
    if not set(people) <= {"0", "1", ""} and (rare := [level for level in people if level and is_small(people[level])]):
        others = sum(people.pop(level) for level in rare)
        people[OTHER_VALUES] = people.get(OTHER_VALUES, 0) + others
    few = [level for level in people if is_small(people[level])]
    if few and len(people) - len(few) > 1 and is_small(sum(people[level] for level in few)):
        # Hiding them would hide a large level too.
        largest = max(people, key=people.__getitem__)
        people[largest] += sum(people.pop(level) for level in few)
        people = {f"{key or MISSING}, {WITH_A_FEW}" if key == largest else key: n for key, n in people.items()}
    for level, count in zip(people, hide_parts(list(people.values())), strict=True):
        yield name, level or MISSING, count, None if count is None else 100 * count / len(values), None, None


def _measurement(name: str, values: np.ndarray) -> list[Row]:
    missing = int(np.isnan(values).sum())
    return [(name, None, hide_parts([len(values) - missing, missing])[0], None, *mean_and_sd(values))]


def disease_counts(cohort: Cohort) -> pl.DataFrame:
    """With times, `risk_percent` is Aalen-Johansen's."""
    rows, risks = [], []
    apart = zip(stand_apart(cohort.labels == 1), stand_apart(np.isnan(cohort.labels)), strict=True)
    for task, labels, (cases_apart, counted_apart) in zip(cohort.tasks, cohort.labels.T, apart, strict=True):
        ill, well = int((labels == 1).sum()), int((labels == 0).sum())
        counted = ill + well if counted_apart and not is_small(ill + well, len(cohort) - ill - well) else None
        cases = ill if cases_apart and not is_small(ill, well) else None
        prevalence = None if cases is None or not counted else 100 * cases / counted
        of_cohort = None if cases is None else 100 * cases / len(cohort)
        about = (task.name, " ".join(task.codes), task.group, task.description, task.role)
        rows.append((*about, counted, cases, prevalence, of_cohort))
        if cohort.follow_up is not None:
            risk = observed_risk(cohort.outcomes_of(task.name), weights=cohort.sampling_weights)
            risks.append(None if prevalence is None else 100 * risk)
    schema = dict.fromkeys(("task", "codes", "group", "description", "role"), str) | {"counted": int, "cases": int}
    counts = pl.DataFrame(rows, schema | {"percent_of_counted": float, "percent_of_cohort": float}, orient="row")
    return counts.with_columns(risk_percent=pl.Series(risks, dtype=pl.Float64)) if risks else counts


def baseline(run: Run, characteristics: pl.DataFrame, titles: Mapping[str, str]) -> Table:
    """Table 3."""
    rows = []
    for name, level, people, percent, mean, sd in characteristics.rows():
        count = HIDDEN if people is None else f"{people:,}"
        if mean is None:
            value, count = count if percent is None else f"{count} ({percent:.1f}%)", ""
        else:
            digits = int(np.clip(2 - np.floor(np.log10(max(abs(mean), sd, 1e-6))), 1, 6))
            value = f"{mean:z.{digits}f} ± {sd:.{digits}f}"
        rows.append((titles.get(name, name), level or "", value, count))
    shown = pl.DataFrame(rows, ["Characteristic", "Level", "Value", "People measured"], orient="row")
    return Table(characteristics, f"Characteristics before the index date: mean ± SD, or people (%). {HIDING}", shown)


def diseases(run: Run, counts: pl.DataFrame) -> Table:
    """Table 4."""
    titles = {"task": "Task", "codes": "Codes", "group": "Category", "description": "Description", "role": "Role"}
    described = (pl.col(name).alias(title) for name, title in titles.items() if counts[name].count())
    numbers = {
        "People counted": pl.col("counted").map_elements("{:,}".format, pl.String),
        "Cases": pl.col("cases").map_elements("{:,}".format, pl.String),
        "% of those counted": rounded("percent_of_counted", 2),
        "% of the cohort": rounded("percent_of_cohort", 2),
    }
    caption = "The diseases. People count for one if they could newly get it, and were labelled or followed for it."
    if "risk_percent" in counts.columns:
        numbers["Risk by the horizon (%)"] = rounded("risk_percent", 2)
        caption += " The risk is Aalen-Johansen's, which allows for loss to follow-up and for death."
    shown = counts.select(*described, **{title: cells.fill_null(HIDDEN) for title, cells in numbers.items()})
    return Table(counts, f"{caption} {HIDING}", shown)


def extraction_report(run: Run, report: pl.DataFrame, kind: str) -> Table:
    """A source's own report. The source hides small counts, unless its data are public."""
    hides = any(HIDDEN in row for row in report.rows())
    return Table(report, f"{REPORT_CAPTIONS.get(kind, '')} {HIDING * hides}".strip())
