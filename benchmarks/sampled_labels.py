"""Risks from labels that were chosen by outcome, and what `adapt` says where no prevalence is given.

python benchmarks/sampled_labels.py WORLDS
"""

import logging
import sys
from collections import Counter, defaultdict
from logging.handlers import BufferingHandler
from pathlib import Path

import numpy as np
from scipy.special import logit

import causalmeta as cm
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_of
from causalmeta.learners.recalibration import recalibrate
from causalmeta.learners.representative import require_representative

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from rare_worlds import world

RATE, PEOPLE, NEW = 0.02, 8_000, 5_000
DESIGNS = ((50, 200), (50, 50), (47, 160), (40, 0))
RANDOM = ((0.02, 300), (0.1, 100), (0.2, 50), (0.2, 300), (0.3, 1_000), (0.5, 100))
"""The target's rate and the labels. The sources' rate is about 5%."""


def reaction(model, cohort):
    logger = logging.getLogger("causalmeta")
    logger.addHandler(heard := BufferingHandler(100))
    try:
        require_representative(model, cohort, "T", model.stored_placement("T"))
    except cm.InputError:
        return "stops"
    finally:
        logger.removeHandler(heard)
    return "warns" if heard.buffer else "silent"


def main(worlds):
    found, said = defaultdict(list), defaultdict(Counter)
    for seed in range(worlds):
        whole = world(seed, PEOPLE + NEW, RATE)
        own, new = whole.part(np.s_[:PEOPLE]), whole.part(np.s_[PEOPLE:])
        model = fit_model(own.cohort, whole.z, "causal_laplace", {}, 0)
        for design in DESIGNS:
            rows = own.chosen(*design)
            cohorts = {"in the cohort": own.labelling(rows)} | ({"alone": own.cohort.take(rows)} if design[1] else {})
            for where, cohort in cohorts.items():
                risk = risk_of(adapt_cohort(model, cohort, "T", None, 0, prevalence=RATE), model.encode(new.cohort))
                slope = recalibrate(logit(risk), new.risk, np.array([1.0, 0.0]), np.full(2, 100.0))[0]
                found[design, where].append((risk.mean() / new.risk.mean(), slope))
                said[design, where][reaction(model, cohort)] += 1
        for rate, labels in RANDOM:
            other = world(seed, PEOPLE + NEW, rate).part(np.s_[:PEOPLE])
            for rows in np.arange(4 * labels).reshape(4, -1):
                said[(rate, labels), "random"][reaction(model, other.labelling(rows))] += 1
    for key, counts in said.items():
        line = f"{key}: {dict(counts)}"
        if key in found:
            ratio, slope = np.transpose(found[key])
            line += f"; given the prevalence, mean risk is {ratio.mean():.3f} of the truth (within 10% in "
            line += f"{np.mean(abs(ratio - 1) < 0.1):.0%}), slope {slope.mean():.2f} (SD {slope.std():.2f})"
        print(line)


if __name__ == "__main__":
    main(int(sys.argv[1]))
