import numpy as np
import polars as pl
import pytest
import scored
from followed import followed

from causalmeta.core.cohort import Cohort, Task
from causalmeta.report.cohort_tables import characteristics, disease_counts, extraction_report
from causalmeta.report.cost_table import costs, read_timings
from causalmeta.report.run import Run

PERSON = np.arange(100)


def cohort_of(predictors, *labels):
    tasks = tuple(Task(f"disease{n}", "source") for n in range(len(labels)))
    return Cohort(PERSON.astype(str), predictors, tasks, np.array(labels, np.float32).reshape(-1, 100).T)


def test_table_3_hides_small_groups_also_behind_a_mean():
    predictors = {
        "height": np.where(PERSON < 98, PERSON, np.nan),
        "rare": (PERSON < 3).astype(float),
        "smoking": np.repeat(["current", "never", "previous"], [2, 80, 18]),
    }
    rows = {(name, level): rest for name, level, *rest in characteristics(cohort_of(predictors)).rows()}
    assert rows["height", None] == [None, None, 48.5, pytest.approx(np.std(range(98), ddof=1), abs=0.005)]
    assert rows["smoking", "never, with a few others"] == [82, 82, None, None]
    assert rows["smoking", "previous"] == [18, 18, None, None]
    for hidden in (("rare", "0"), ("rare", "1")):
        assert rows[hidden] == [None] * 4


def test_table_3_prints_nobodys_own_value():
    rare = np.concatenate([[36.51, 48.25], np.full(98, np.nan)])
    notes = np.where(PERSON < 6, PERSON.astype(str), "none")
    assert characteristics(cohort_of({"hba1c": rare, "note": notes})).select("level", "people").rows()[1:] == [
        ("missing", None),
        ("other values", None),
        ("none", 94),
        ("other values", 6),
    ]


def test_a_report_speaks_of_hiding_only_where_it_hides():
    run = Run("", False, 1, pl.DataFrame())
    assert "hidden" in extraction_report(run, pl.DataFrame({"people": ["hidden"]}), "flow").caption
    assert "hidden" not in extraction_report(run, pl.DataFrame({"cases": [3]}), "flow").caption


def test_table_4_hides_small_counts_and_small_differences():
    nearly_all = np.where(PERSON < 98, PERSON < 10, np.nan)
    half = np.where(PERSON < 50, PERSON < 10, np.nan)
    counts = disease_counts(cohort_of({}, half, PERSON < 3, PERSON < 97, nearly_all))
    assert counts[:, -4:].rows() == [
        (50, 10, 20, 10),
        (100, None, None, None),
        (100, None, None, None),
        (None, 10, None, 10),
    ]


def test_table_7_adds_up_steps_and_averages_seeds(tmp_path):
    jobs = []
    for seed, step, seconds, memory in [
        (0, "fit", 10, 512),
        (0, "adapt", 2, "NA"),
        (1, "fit", 20, 2048),
        (1, "adapt", 4, 100),
    ]:
        (file := tmp_path / f"{step}{seed}.tsv").write_text(f"s\th:m:s\tmax_rss\n{seconds}\t0:00:00\t{memory}\n")
        jobs.append({"learner": "bnn", "embedding": "none", "origin": "none", "seed": seed, "step": step, "file": file})
    numbers = costs(Run("", True, 2, pl.DataFrame()), read_timings(jobs)).numbers
    assert numbers.select("fit_seconds", "seconds", "peak_gib").rows() == [(15, 18, 2)]


def test_table_4_gives_the_risk_that_allows_for_the_lost():
    outcomes, _, complete, _ = followed(0, people=20_000)
    row = disease_counts(scored.cohort_of(outcomes)).row(0, named=True)
    assert row["percent_of_counted"] < 90 * complete.mean()
    assert row["risk_percent"] == pytest.approx(100 * complete.mean(), rel=0.03)
