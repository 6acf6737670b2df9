"""Small cohorts whose causes are known, for ICP."""

import numpy as np
from scipy.special import expit

from causalmeta.core.cohort import Cohort, History, Task

EFFECTS = {"S0": 0.8, "S1": -0.5}


def planted(people=6_000, sources=4, seed=0, direct_shift=0.0, intercept=-2.0):
    """S0 and S1 cause the target T. Three sites differ in both; `direct_shift` lets the site act on T itself."""
    rng = np.random.default_rng(seed)
    site = rng.integers(3, size=people)
    rates = np.tile(rng.uniform(0.2, 0.5, sources), (people, 1))
    rates[:, 0] = np.array([0.2, 1.2, 0.2])[site]
    rates[:, 1] = np.array([0.2, 0.2, 2.0])[site]
    counts = rng.poisson(rates)
    risk = expit(intercept + counts[:, :2] @ list(EFFECTS.values()) + direct_shift * (site == 1) * 2)
    labels = np.column_stack([rng.random((people, sources)) < 0.2, rng.random(people) < risk]).astype(np.float32)
    names = tuple(f"S{source}" for source in range(sources))
    person, code = np.nonzero(counts)
    return Cohort(
        ids=np.arange(people).astype(str),
        predictors={},
        tasks=(*(Task(name, "source") for name in names), Task("T", "target")),
        labels=labels,
        history=History(person, np.full(len(person), 2000), code, counts[person, code], names, 2000),
        environment=np.array(["north", "south", "west"])[site],
        simulated=True,
    )
