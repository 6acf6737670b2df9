"""Small cohorts for tests."""

import numpy as np
from scipy.special import expit

from causalmeta.core.cohort import Cohort, History, Task
from causalmeta.core.embeddings import Embeddings

SOURCES = ["A", "B", "C", "D"]
TASKS = [*SOURCES, "T"]


def clinic(people=400, seed=0):
    """Everything a real cohort has: blanks, a category, a history, an environment, and people shared by the tasks."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(len(TASKS), 2))
    age, marker = rng.normal(55, 10, people), rng.normal(size=people)
    sex = rng.choice(["female", "male"], people).astype(object)
    had = rng.random((people, len(SOURCES))) < 0.2
    logits = -1 + np.outer((age - 55) / 10, 1 + z[:, 0] / 3) + np.outer(marker, z[:, 1]) + had[:, :1]
    labels = (rng.random(logits.shape) < expit(logits)).astype(np.float32)
    labels[:, : len(SOURCES)][had] = np.nan
    person, code = (places.astype(np.int32) for places in np.nonzero(had))
    year = rng.integers(2006, 2011, len(person)).astype(np.int16)
    order = np.lexsort((code, year, person))
    cohort = Cohort(
        ids=np.array([f"ID{9000001 + row}" for row in range(people)], object),
        predictors={"age": age, "sex": sex, "marker": np.where(rng.random(people) < 0.1, np.nan, marker)},
        tasks=tuple(Task(name, "source" if name in SOURCES else "target") for name in TASKS),
        labels=labels,
        history=History(person[order], year[order], code[order], np.ones_like(code), tuple(SOURCES), 2010),
        environment=rng.choice(["north", "south"], people).astype(object),
        simulated=True,
    )
    return cohort, Embeddings.of(TASKS, ["u", "v"], z)
