"""`discover pair` on real and public pairs, and the fit of its shipped calibration.

python benchmarks/pairs.py DATA CACHE [--refit] [--sets held_out,tuebingen] [--inducing] [--departures]

DATA holds pairs/, nhanes/, nafld/ and meps/. CACHE keeps each set's evidence: empty it after a change to the evidence.
"""

import argparse
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from real_pairs import real_pairs

from causalmeta.api.pair_sets import read_pair_set
from causalmeta.discovery.pair import basis, evidence, gplvm, sample
from causalmeta.discovery.pair.calibration import Calibration, Evidence
from causalmeta.discovery.pair.direction import gather_evidence
from causalmeta.discovery.pair.metrics import auroc, auroc_error
from causalmeta.discovery.pair.settings import SHIPPED, PairSettings

IMPORTANCE = {"development": 1, "second": 1, "sim": 0.5}
"""The sets that the calibration is fitted on."""
INDUCING_STRIDE = 4
"""The authors' estimator is slow, so it is calibrated on every fourth development pair."""


@cache
def pairs_of(name):
    """The cause first."""
    if name in ("development", "second", "held_out"):
        return [pair.values for pair in real_pairs(arguments.data) if pair.part == name]
    rng, sizes = np.random.default_rng(7), np.resize([50, 100, 200, 500, 1000], 40)
    if name == "linear_gaussian":
        return [rng.normal(size=(rows, 2)) @ [[1, 1], [0, rng.lognormal(-0.5, 0.8)]] for rows in sizes]
    if name == "unrelated":
        return [np.column_stack([rng.uniform(size=rows), rng.lognormal(size=rows)]) for rows in sizes[:20]]
    pairs, signs = read_pair_set(*(arguments.data / "pairs" / f"{name}{end}" for end in (".parquet", "_truth.csv")))
    return [pair[:, :: int(sign)] for pair, sign in zip(pairs, signs, strict=True)]


def cached(label, compute):
    path = arguments.cache / f"{label}.npy"
    if not path.exists():
        start = time.process_time()
        np.save(path, compute())
        print(f"{label}: {time.process_time() - start:.0f} CPU seconds")
    return np.load(path)


def evidence_of(name, inducing=False, stride=1):
    label = name + "_inducing" * inducing + f"_{stride}" * (stride > 1)
    return Evidence(*cached(label, lambda: gather_evidence(pairs_of(name)[::stride], 0, inducing)))


def refit():
    sets = {name: evidence_of(name) for name in IMPORTANCE}
    sets["development"].inducing[::INDUCING_STRIDE] = evidence_of("development", True, INDUCING_STRIDE).inducing
    importance = np.concatenate([np.full(len(sets[name].trust), each) for name, each in IMPORTANCE.items()])
    record = {name: len(each.trust) for name, each in sets.items()}
    Calibration.fit(Evidence(*np.hstack(list(sets.values()))), importance, record).save(SHIPPED)


def report(name):
    found = evidence_of(name, arguments.inducing)
    scores = {method: p - 0.5 for method, p in Calibration.load().p_forward(found).items()}
    raw = {"reci": found.reci, "gplvm, raw": found.log_bayes_factor, "inducing, raw": found.inducing}
    print(f"{name}, {len(found.trust)} pairs")
    for method, score in (scores | raw).items():
        if np.isfinite(score).all():
            decided = score[abs(score) >= PairSettings().confidence - 0.5]
            verdicts = f", {(decided > 0).sum()} of {len(decided)} verdicts right" * (method in scores)
            print(f"  {method}: AUROC {100 * auroc(score):.1f} ({100 * auroc_error(score):.1f}){verdicts}")


def gaussian_latents(fits, basis, weights):
    """As `gplvm.update_latents`, but each q(wₙ) is the best of a dense family of Gaussians on the grid."""
    exponent = gplvm.latent_exponent(fits, basis, weights)
    means, sds = np.meshgrid(gplvm.LATENT, [0.03, 0.07, 0.12, 0.2, 0.32, 0.5, 0.72, 1])
    family = np.exp(-0.5 * ((gplvm.LATENT - means.reshape(-1, 1)) / sds.reshape(-1, 1)) ** 2) + 1e-30
    family /= family.sum(axis=1, keepdims=True)
    entropy = -(family * np.log(family)).sum(axis=1)
    best = ((exponent @ fits.design).mT @ family.T + entropy).argmax(axis=2)
    fits.sums = family[best].mT @ fits.design.mT
    fits.divergence = np.vecdot(fits.design[:, 0], (-entropy - family @ gplvm.LOG_PRIOR)[best])


def departures(name):
    """The quick GPLVM, with one of its departures from the authors' undone or sharpened at a time."""
    changes = {
        "rough kernel": [(basis, "SMOOTHNESS", 1.5)],
        "gaussian latents": [(gplvm, "update_latents", gaussian_latents)],
        "one restart": [(evidence, "ROUNDS", ((1, 60),))],
        "ties kept": [(sample, "dequantise", lambda values, rng: values + 1e-6 * rng.normal(size=len(values)))],
    }
    for label, patches in changes.items():
        with ExitStack() as stack:
            for each in patches:
                stack.enter_context(patch.object(*each))
            factors = cached(f"{name}_{label}", lambda: gather_evidence(pairs_of(name), 0).log_bayes_factor)
        print(f"  gplvm, raw, {label}: AUROC {100 * auroc(factors):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--sets", default="development,second,held_out,tuebingen,sim,an,ls,linear_gaussian,unrelated")
    for flag in ("--refit", "--inducing", "--departures"):
        parser.add_argument(flag, action="store_true")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    if arguments.refit:
        refit()
    for name in arguments.sets.split(","):
        report(name)
        if arguments.departures:
            departures(name)
