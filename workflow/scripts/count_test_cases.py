import json

from causalmeta.pipeline.job import job, log
from causalmeta.evaluation.holdout import truth_of
from causalmeta.evaluation.shareable import publishable
from causalmeta.io.files import write_text
from causalmeta.io.tables import read_table

with job(snakemake):
    targets = read_table(snakemake.input.about).frame.filter(role="target")["task"]
    seeds = [[read_table(file).frame for file in files] for files in snakemake.params.seeds]
    enough = all(any(publishable(truth_of(task, *frames)) for task in targets) for frames in seeds)
    if not enough:
        log.warning("The labels are too few to hold test people out, so the table `assessment` is the result.")
    write_text(snakemake.output[0], json.dumps(enough))
