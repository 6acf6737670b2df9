from causalmeta.pipeline.job import job
from causalmeta.evaluation.holdout import in_fold
from causalmeta.evaluation.placements import Placed, placements_frame, sources_of
from causalmeta.expert.simulate import simulate
from causalmeta.io.cohort_files import read_tasks
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.io.tables import write_table
from causalmeta.learners.model_files import read_model

with job(snakemake):
    cohort = in_fold(read_tasks(snakemake.input.train), snakemake.params.held_out)
    settings, models = snakemake.params.expert[snakemake.wildcards.origin], snakemake.params.models
    interviews = simulate(
        sources_of(read_embeddings(snakemake.input.embeddings), cohort),
        read_embeddings(snakemake.input.reference),
        [(task, settings) for task in cohort.targets],
        int(snakemake.wildcards.seed),
        read_model(models[0]).sensitivity() if models else None,
    )
    placed = [
        Placed(task, placement, questions)
        if settings.posterior == "paper"
        else Placed(task, None, questions, answers=interview.answers.opening(questions))
        for task, interview in zip(cohort.targets, interviews, strict=True)
        for questions, placement in enumerate(interview.placements)
    ]
    write_table(placements_frame(placed), snakemake.output[0])
