import numpy as np
import polars as pl

from causalmeta.data.embedding_files import read_embeddings
from causalmeta.data.tables import write_table
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.simulate import simulate
from causalmeta.pipeline.job import job

with job(snakemake):
    truth, seed = read_embeddings(snakemake.input[0]), int(snakemake.wildcards.seed)
    runs = [(task, ExpertSettings(**one)) for one in snakemake.params.interviews for task in snakemake.params.targets]
    rows = [
        {"seed": seed, "task": task, **settings.model_dump(exclude={"budget"}), "questions": questions}
        | {"rmse": np.sqrt(np.mean((placement.mean - truth.placement(task).mean) ** 2))}
        for (task, settings), interview in zip(runs, simulate(truth, truth, runs, seed), strict=True)
        for questions, placement in enumerate(interview.placements)
    ]
    write_table(pl.DataFrame(rows), snakemake.output[0])
