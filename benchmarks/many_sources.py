"""The cost of fitting the default learner on simulated people, by sources, features and people.

python benchmarks/many_sources.py --sources 500 --features 1000 --people 220571

Outcomes have times, and people have 12 history codes on average. The peak memory includes the cohort itself.
"""

import argparse
import resource
import sys
import time

import numpy as np

from causalmeta.core.cohort import Cohort, History, Task
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.outcomes import FollowUp
from causalmeta.learners.fitting import fit_model

PREDICTORS, CODES_EACH, HORIZON, FACTORS = 10, 12, 6.0, 8


def simulated(sources, codes, people, rng):
    frailty, x = rng.gamma(2, 0.5, people), rng.normal(size=(people, PREDICTORS))
    person = np.repeat(np.arange(people), rng.poisson(CODES_EACH * frailty))
    commonness = 1 / (np.arange(codes) + 20)
    entries = np.unique(person * codes + rng.choice(codes, len(person), p=commonness / commonness.sum()))
    person, code = (values.astype(np.int32) for values in np.divmod(entries, codes))
    names, years = tuple(f"c{n:04}" for n in range(codes)), rng.integers(2000, 2011, len(code), np.int16)
    history = History(person, years, code, np.ones_like(code), names, 2010)
    kinds, had = rng.normal(size=(sources, FACTORS)), history.totals(people)
    z = kinds @ rng.normal(size=(FACTORS, codes)) / FACTORS**0.5
    death, loss = rng.exponential(100 * np.exp(-0.8 * x[:, 0])), rng.exponential(50, people)
    end = np.minimum(np.minimum(death, loss), HORIZON)
    labels, times, died = (np.empty((people, sources), kind) for kind in (np.float32, np.float32, bool))
    for task in range(sources):
        effects = 0.03 + 0.1 * z[task] + rng.normal(0, 0.05, codes)
        onset = rng.exponential(np.exp(rng.normal(6.5, 0.7) - had @ effects - x @ rng.normal(0.1, 0.15, PREDICTORS)))
        labels[:, task], times[:, task], died[:, task] = (
            onset < end,
            np.minimum(onset, end),
            (death == end) & (end < onset),
        )
    tasks = tuple(Task(f"s{n}", "source") for n in range(sources))
    predictors = {f"x{n}": values for n, values in enumerate(x.T)}
    cohort = Cohort(
        np.arange(people).astype(str),
        predictors,
        tasks,
        labels,
        history,
        simulated=True,
        follow_up=FollowUp(HORIZON, times, died),
    )
    return cohort, Embeddings.of(cohort.sources, names, z)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sources", type=int, default=500)
parser.add_argument("--features", type=int, default=1000)
parser.add_argument("--people", type=int, default=220_571)
arguments = parser.parse_args()

codes = arguments.features - PREDICTORS
cohort, z = simulated(arguments.sources, codes, arguments.people, np.random.default_rng(0))
start = time.process_time()
fit_model(cohort, z, "causal_laplace", {"history_codes": codes}, 0)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
print(f"{cohort}: fitted in {time.process_time() - start:.0f} CPU s, with a peak of {peak:.1f} GB")
