import polars as pl

from causalmeta.data.cohort_files import read_cohort
from causalmeta.data.embedding_files import read_embeddings
from causalmeta.data.embeddings import Scale
from causalmeta.data.tables import read_table, write_table
from causalmeta.evaluation.placements import placements_of
from causalmeta.evaluation.theory import Locations, diagnose, geometry, prior_map_of
from causalmeta.learners.model_files import read_model
from causalmeta.pipeline.job import job

with job(snakemake):
    files, seed = snakemake.input, int(snakemake.wildcards.seed)
    truth, test, outcomes = read_embeddings(files.truth), read_cohort(files.test), read_table(files.outcomes).frame
    rows = []
    for method, folder, path in zip(snakemake.params.methods, files.models, files.placements, strict=True):
        model = read_model(folder)
        prior, centre, features = prior_map_of(model), Scale.of(model.sources).centre, model.encode(test).tabular
        last = {entry.task: entry.placement for entry in placements_of(read_table(path).frame)}
        for task, used in last.items():
            at = Locations(*(z.mean - centre for z in (truth.placement(task), model.others.placement(task), used)))
            counted = outcomes[task].is_not_nan().to_numpy()
            found = diagnose(prior, at, features[counted], outcomes[task].to_numpy()[counted])
            rows.append(method | {"seed": seed, "task": task} | found)
        if method["embedding"] == "truth":
            points = {"seed": seed, "task": truth.tasks, **geometry(prior, truth.values - centre), "sigma": prior.sigma}
            write_table(pl.DataFrame(points), snakemake.output.geometry)
    write_table(pl.DataFrame(rows), snakemake.output.theory)
