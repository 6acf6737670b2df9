"""Given risks put through the workflow's hold-out and scoring."""

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.outcomes import Outcomes
from causalmeta.evaluation.holdout import hold_out
from causalmeta.evaluation.scoring import Scorer
from causalmeta.io.split import Split
from causalmeta.report.run import Run

RUN = Run("a toy", True, 1, pl.DataFrame({"task": "T", "role": "target", "description": "", "group": ""}))


def cohort_of(outcomes, **predictors):
    outcomes = (outcomes if isinstance(outcomes, Outcomes) else Outcomes(outcomes))[:, None]
    ids = np.arange(len(outcomes)).astype(str)
    return Cohort(ids, predictors, (Task("T", "target"),), outcomes.labels, follow_up=outcomes.follow_up)


def scored(cohort, risks, resamples=200, subgroups=None):
    """All but the first person are the test. `risks` has a list of draws under each learner, or whole method."""
    test = np.arange(len(cohort)) > 0
    holdout = hold_out(cohort, Split(test, ~test), subgroups)
    as_read = holdout.people.with_columns(pl.col(pl.String).replace("", None))
    scorer = Scorer(holdout.outcomes, as_read, resamples)
    for method, draws in risks.items():
        names = (method, "none", "none") if isinstance(method, str) else method
        trials = {"task": "T", "budget": "10", "repeat": range(len(draws)), "labels": 10, "cases": 1, "questions": None}
        trials["risk"] = [risk[1:][~np.isnan(risk[1:])] for risk in draws]
        scorer.add(dict(zip(("learner", "embedding", "origin"), names, strict=True), seed=0), pl.DataFrame(trials))
    return scorer.tables()
