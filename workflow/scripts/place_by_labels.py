from causalmeta.data.cohort_files import read_cohort
from causalmeta.data.embedding_files import read_embeddings
from causalmeta.data.tables import write_table
from causalmeta.embeddings.base import load_method
from causalmeta.evaluation.holdout import in_fold, label_draws, only_labelled
from causalmeta.evaluation.placements import Placed, placements_frame
from causalmeta.pipeline.job import job

with job(snakemake):
    params, seed = snakemake.params, int(snakemake.wildcards.seed)
    cohort = in_fold(read_cohort(snakemake.input.train), params.held_out)
    name, settings = params.method
    method = load_method(name)
    label_free = read_embeddings(str(snakemake.input.label_free)) if snakemake.input.label_free else None

    def place(task, rows):
        return (label_free or method.embed(only_labelled(cohort, task, rows), settings, seed, [task])).placement(task)

    placed = [
        Placed(task, place(task, rows), draw=draw)
        for task in cohort.targets
        for draw, rows in label_draws(cohort, task, params.budgets, params.repeats, seed).items()
    ]
    write_table(placements_frame(placed), snakemake.output[0])
