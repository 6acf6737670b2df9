"""The checks of `discover pair` that the workflow target `pair_benchmark` does not make, all on simulated pairs.

python benchmarks/pairs.py
"""

import numpy as np
import polars as pl

import causalmeta as cm
from causalmeta.discovery.pair.simulate import simulate_pair

SEED = 7


def table_of(pairs):
    frames = (pl.DataFrame({"pair": number, "x": pair[:, 0], "y": pair[:, 1]}) for number, pair in enumerate(pairs))
    return pl.concat(frames)


def swapping():
    table = table_of(simulate_pair(SEED, number).pair for number in range(30))
    forward, backward = (cm.discover_pair(table, "pair", columns=order) for order in (["x", "y"], ["y", "x"]))
    p, mirrored = forward["p_forward"].to_numpy(), backward["p_forward"].to_numpy()
    alone = [cm.discover_pair(pair, "pair")["p_forward"][0] for pair in table.partition_by("pair")[:10]]
    print(f"30 pairs swapped: largest |p + p' - 1| = {np.abs(p + mirrored - 1).max():.1e}")
    print(f"10 pairs alone, against in a batch: largest change {np.abs(alone - p[:10]).max():.1e}")


def undecidable(family, count):
    sizes = np.resize([50, 200, 500, 1000, 5000], count)
    pairs = (simulate_pair(SEED, number, family, int(rows)).pair for number, rows in enumerate(sizes))
    result = cm.discover_pair(table_of(pairs), "pair")
    print(f"{count} {family} pairs of 50 to 5,000 rows: {(result['verdict'] == 'undecided').sum()} undecided")
    for column in ("p_forward", "p_gplvm"):
        lean = (result[column] - 0.5).abs()
        print(f"  |{column} - 0.5|: median {lean.median():.3f}, largest {lean.max():.3f}")


if __name__ == "__main__":
    swapping()
    undecidable("linear-Gaussian", 100)
    undecidable("unrelated", 50)
