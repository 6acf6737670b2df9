import numpy as np
import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.api.pair_sets import read_pair_set
from causalmeta.discovery.pair.benchmark import own_set, score_pairs
from causalmeta.discovery.pair.settings import OWN_SETS, BenchmarkSettings
from causalmeta.io.tables import write_table

with job(snakemake):
    name, settings = snakemake.wildcards.pair_set, BenchmarkSettings(**snakemake.params.settings)
    if name in OWN_SETS:
        pairs = own_set(name, settings)
        direction = np.ones(len(pairs))
    else:
        pairs, direction = read_pair_set(snakemake.input.pairs, snakemake.input.truth)
    write_table(pl.DataFrame({"set": name, **score_pairs(pairs, direction, settings.seed)}), snakemake.output[0])
