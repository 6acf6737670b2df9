"""The talk's benchmark of cause-effect pairs. `scores` has `set`, and the columns of `score_pairs`."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from causalmeta.discovery.pair.metrics import accuracy, auroc, auroc_error
from causalmeta.discovery.pair.settings import OWN_SETS, PairSettings
from causalmeta.report.run import Run
from causalmeta.report.tables import Table, rounded, with_sd

METHODS = {"reci": "RECI", "spline": "Splines", "gplvm": "GPLVM", "combined": "Combined (default)"}
CALIBRATED = ("combined", "gplvm", "spline")
CONFIDENCE = PairSettings().confidence


def run_of(scores: pl.DataFrame) -> Run:
    supplied = [name for name in scores["set"].unique(maintain_order=True) if name not in OWN_SETS]
    own = " and ".join(OWN_SETS)
    title = f"{', '.join(supplied)}, as supplied; {own}, which are simulated" if supplied else own
    return Run(title, simulated=not supplied, seeds=1, tasks=pl.DataFrame())


def pair_benchmark(scores: pl.DataFrame) -> Table:
    numbers = pl.DataFrame(
        about | {"auroc": 100 * auroc(score), "se": 100 * auroc_error(score)} for about, score in _each(scores, METHODS)
    )
    shown = numbers.select(
        pl.col("method").replace(METHODS).alias("Method"),
        pl.format("{} ({} pairs)", "set", "pairs").alias("set"),
        pl.format("{} ({})", rounded("auroc", 1), rounded("se", 1)).alias("cell"),
    )
    caption = (
        "Direction of cause-effect pairs: unweighted AUROC in percent, with its standard error over pairs. The "
        "combined method's weights were fitted on other real pairs and on the public set sim."
    )
    return Table(numbers, caption, shown.pivot("set", index="Method", values="cell"))


def pair_errors(scores: pl.DataFrame) -> Table:
    rows = []
    for about, score in _each(scores, CALIBRATED):
        decided = score[np.abs(score) >= CONFIDENCE - 0.5]
        error = 1 - accuracy(score)
        rates = {
            "error": error,
            "se": np.sqrt(error * (1 - error) / len(score)),
            "expected": 0.5 - np.abs(score).mean(),
        }
        rows.append(about | rates | {"decided": len(decided), "decided_right": int((decided > 0).sum())})
    numbers = pl.DataFrame(rows)
    shown = numbers.select(
        pl.col("set").alias("Set"),
        pl.col("method").replace(METHODS).alias("Method"),
        pl.col("pairs").alias("Pairs"),
        with_sd("error", "se").alias("Error rate (SE)"),
        rounded("expected").alias("Expected"),
        pl.col("decided").alias("Decided"),
        pl.col("decided_right").alias("Of those, right"),
    )
    caption = (
        "How often the likelier direction is wrong, beside the rate that the probabilities themselves expect, and the "
        f"pairs given at least {CONFIDENCE:.0%}. On gplvm_prior, drawn from the model itself, exact inference would "
        "err at the rate (1 − TV) / 2, where TV is the total variation between the two directions' priors; the GPLVM's "
        "rate there estimates an upper bound on that overlap."
    )
    return Table(numbers, caption, shown)


def _each(scores: pl.DataFrame, methods: Iterable[str]) -> Iterator[tuple[dict[str, object], np.ndarray]]:
    for (name,), pairs in scores.group_by("set", maintain_order=True):
        for method in methods:
            column = f"p_{method}" if method in CALIBRATED else method
            yield {"set": name, "method": method, "pairs": len(pairs)}, pairs[column].to_numpy()
