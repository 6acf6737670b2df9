"""What happens before a run, and after one that fails."""

import os

from causalmeta.data.device import choose_device
from causalmeta.pipeline.code_version import code_version
from causalmeta.pipeline.provenance import CODE_VERSION
from causalmeta.pipeline.resume import backdate, join_run

if workflow.is_main_process:
    join_run()


onstart:
    if PLAN.config.device == "cuda":
        require_gpu()
    PLAN.claim_results()
    os.environ[CODE_VERSION] = code_version(ROOT)


onerror:
    # If the disk fills as Snakemake records a job, it forgets the job's settings. Outputs that look old are made again.
    for job in workflow.dag.needrun_jobs():
        if not workflow.persistence.has_metadata(job):
            backdate(job.output)


def require_gpu():
    """A login node needs no GPU of its own, but a build of PyTorch without CUDA would fail on every node."""
    import torch

    if workflow.local_exec or torch.version.cuda is None:
        with refusing():
            choose_device("cuda")
