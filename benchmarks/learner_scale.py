"""Fitting, adapting to every target on all its training labels, and scoring the test people, for any cohort.

causalmeta cohort biobank --people 220571 -o COHORT      (or: cohort nhanes FOLDER)
causalmeta embed COHORT --method correlation -o z.csv
python benchmarks/learner_scale.py COHORT z.csv LEARNER

One learner a run, so that the peak memory is its own. Time and memory cover the whole process, reading included.
"""

import resource
import sys
import time

import numpy as np

from causalmeta.evaluation.metrics import score
from causalmeta.io.cohort_files import read_cohort
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.io.split import Split
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_of

folder, z_file, learner = sys.argv[1:]
cohort, z = read_cohort(folder), read_embeddings(z_file)
print(cohort)
split = Split.draw(cohort, 0.3, 0)
train, test = cohort.take(split.train), cohort.take(split.test)
del cohort
model = fit_model(train, z, learner, {}, 0)
fitted = time.process_time()
known, asked, scores = model.encode(train), model.encode(test), []
for task in train.targets:
    labels, truth = train.labels_of(task), test.labels_of(task)
    labelled, scored = ~np.isnan(labels), ~np.isnan(truth)
    predictor = adapt_encoded(
        model, known.take(labelled), train.outcomes_of(task)[labelled], task, z.placement(task), 0
    )
    scores.append(score(truth[scored], risk_of(predictor, asked.take(scored))))
mean = {metric: np.mean([row[metric] for row in scores]) for metric in scores[0]}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(
    f"{learner}: {time.process_time():.0f} CPU s ({fitted:.0f} until fitted), {peak:.0f} MB; "
    f"AUROC {mean['auroc']:.3f}, log-loss {mean['log_loss']:.4f}, "
    f"mean risk {mean['mean_risk']:.4f}, observed {mean['observed_rate']:.4f}"
)
