import numpy as np

from causalmeta.core.errors import listing
from causalmeta.embeddings.base import load_method
from causalmeta.evaluation import placements
from causalmeta.evaluation.holdout import in_fold, label_draws, only_labelled
from causalmeta.evaluation.placements import Placed
from causalmeta.expert.place import place
from causalmeta.io.cohort_files import read_cohort, read_tasks
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.io.tables import write_table
from causalmeta.pipeline.answers import answers_for
from causalmeta.pipeline.job import job, log


def by_labels(cohort, seed, name, settings, budgets, repeats):
    """Each target's embedding from no more than the labels that it then adapts on."""
    for task in cohort.targets:
        for draw, rows in label_draws(cohort, task, budgets, repeats, seed).items():
            z = load_method(name).embed(only_labelled(cohort, task, rows), settings, seed, [task])
            yield Placed(task, z.placement(task), draw=draw)


def by_answers(cohort, seed, z, like, files, expert):
    answers = answers_for(cohort, like, files)
    about = {task: placements.usable_answers(answers, task, cohort) for task in cohort.targets}
    if unasked := [task for task in about if not about[task]]:
        log.warning("No expert speaks of %s, whose own embedding stands.", listing(unasked))
    for task, given in about.items():
        own = placements.without_labels(z, task)
        if given and expert.posterior == "paper":
            yield Placed(task, place(placements.sources_of(z, cohort), given, task, expert, seed))
        elif given:
            yield Placed(task, own if like and not np.isnan(own.mean).all() else None, answers=given)
        else:
            yield Placed(task, own)


with job(snakemake):
    params, origin, seed = snakemake.params, snakemake.wildcards.origin, int(snakemake.wildcards.seed)
    cohort = in_fold((read_cohort if params.estimate else read_tasks)(snakemake.input.train), params.held_out)
    z = None if params.estimate else read_embeddings(snakemake.input.embeddings)
    if params.estimate:
        placed = by_labels(cohort, seed, *params.estimate)
    elif params.advice:
        placed = by_answers(cohort, seed, z, *params.advice)
    elif origin in ("own", "labels"):
        placed = [Placed(task, placements.without_labels(z, task)) for task in cohort.targets]
    else:
        placed = placements.from_rows(z, cohort, origin, seed)
    write_table(placements.placements_frame(placed), snakemake.output[0])
