from causalmeta.data.cohort_files import read_tasks
from causalmeta.data.embedding_files import read_embeddings
from causalmeta.data.tables import write_table
from causalmeta.evaluation.holdout import in_fold
from causalmeta.evaluation.placements import Placed, placements_frame, sources_of
from causalmeta.expert.answers import read_answers
from causalmeta.expert.place import place
from causalmeta.expert.settings import ExpertSettings
from causalmeta.pipeline.job import job

with job(snakemake):
    cohort = in_fold(read_tasks(snakemake.input.train), snakemake.params.held_out)
    sources = sources_of(read_embeddings(snakemake.input.embeddings), cohort)
    answers = read_answers(list(snakemake.input.answers))
    settings, seed = ExpertSettings(posterior=snakemake.params.posterior), int(snakemake.wildcards.seed)
    placed = [Placed(task, place(sources, answers, task, settings, seed)) for task in cohort.targets]
    write_table(placements_frame(placed), snakemake.output[0])
