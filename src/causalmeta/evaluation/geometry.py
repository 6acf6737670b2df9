"""Where tasks lie in an embedding (E.2), and how well that matches a simulator's truth."""

import numpy as np
import polars as pl

from causalmeta.core.embeddings import Embeddings, Scale
from causalmeta.core.names import fold
from causalmeta.evaluation.metrics import auroc

NEIGHBOURS = 3


def filled(embeddings: Embeddings, sources: list[str]) -> np.ndarray:
    """Centred on the sources, with a blank, such as a disease's own axis, put at their mean."""
    return np.nan_to_num(embeddings.values - Scale.of(embeddings.select(sources)).centre)


def distances(points: np.ndarray) -> np.ndarray:
    return np.array([np.linalg.norm(points - point, axis=1) for point in points])


def describe(embeddings: Embeddings, tasks: list[str], sources: list[str]) -> pl.DataFrame:
    """Each task's first two principal components, nearest neighbours, and distances from the (other) sources.

    Tasks of which the embedding says nothing are left out, unless that is so of every source.
    """
    present = [task for task in tasks if task in embeddings]
    known = [task for task in present if not np.isnan(embeddings.select([task]).values).all()]
    known = known if set(known) & set(sources) else present
    sources = [task for task in sources if task in known] or sources
    points = filled(embeddings.select(known), sources)
    left, singular, _ = np.linalg.svd(np.pad(points - points.mean(axis=0), ((0, 1), (0, 1))), full_matrices=False)
    components = left[:-1, :2] * singular[:2]
    components *= np.sign(components[np.abs(components).argmax(axis=0), [0, 1]])  # an SVD's signs are arbitrary
    shares = singular[:2] ** 2 / ((singular**2).sum() or 1.0)
    apart = distances(points) + np.diag(np.full(len(known), np.inf))
    to_sources = apart[:, [known.index(source) for source in sources]]
    nearest = apart.argsort(axis=1, kind="stable")[:, : min(NEIGHBOURS, len(known) - 1)]
    return pl.DataFrame(
        {
            "task": known,
            "pc1": components[:, 0],
            "pc2": components[:, 1],
            "pc1_share": shares[0],
            "pc2_share": shares[1],
            "to_average": np.linalg.norm(points, axis=1),
            "to_nearest": to_sources.min(axis=1),
            "neighbours": pl.Series([[known[place] for place in row] for row in nearest], dtype=pl.List(pl.String)),
        }
    )


def recovery(embeddings: Embeddings, truth: Embeddings, sources: list[str]) -> dict[str, float]:
    """Scores against the true embeddings; NaN where the two share no axes, or a score is undefined."""
    from scipy.stats import rankdata

    tasks = [task for task in truth.tasks if task in embeddings]
    sources = [task for task in sources if task in embeddings]
    embeddings, truth = embeddings.select(tasks), truth.select(tasks)
    pairs = np.triu_indices(len(tasks), 1)
    apart, truly_apart = (rankdata(distances(filled(each, sources))[pairs]) for each in (embeddings, truth))

    shared = [axis for axis in embeddings.axes if fold(axis) in map(fold, truth.axes)]
    estimates, effects = (each.with_axes(shared).values for each in (embeddings, truth))
    estimates, effects = estimates[~np.isnan(effects)], effects[~np.isnan(effects)]
    blank, estimates, edge = np.isnan(estimates), np.nan_to_num(estimates), effects != 0
    return {
        "edge_auroc": auroc(edge, np.abs(estimates)),
        "effect_correlation": _correlation(estimates, effects),
        "distance_correlation": _correlation(apart, truly_apart),
        "blank_share": blank.mean() if shared else np.nan,
    }


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if len(first) > 2 and np.ptp(first) and np.ptp(second) else np.nan
