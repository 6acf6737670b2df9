from dataclasses import replace

import numpy as np

from causalmeta.pipeline.job import job, log
from causalmeta.core.embeddings import NAMES
from causalmeta.embeddings.by_name import FEWEST_SOURCES, with_meanings
from causalmeta.evaluation.holdout import in_fold, require_training_labels
from causalmeta.io.cohort_files import read_cohort
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.model_files import write_model

with job(snakemake):
    cohort, seed = in_fold(read_cohort(snakemake.input.train), snakemake.params.held_out), int(snakemake.wildcards.seed)
    for folder, (learner, settings, file) in snakemake.params.fits.items():
        if embeddings := file and read_embeddings(file):
            require_training_labels(embeddings, cohort)
            embeddings = with_meanings(embeddings, cohort)
            placed = np.isfinite(embeddings.select(cohort.sources).values).any(axis=1)
            if set(embeddings.parts) == {NAMES} and placed.sum() < FEWEST_SOURCES:
                log.warning("The sources have no usable names, so the results for `names` are the global prior's.")
                embeddings = replace(embeddings, values=np.zeros_like(embeddings.values))
        write_model(fit_model(cohort, embeddings, learner, settings, seed), folder)
