"""What happens before a run."""

import os

from causalmeta.data.device import choose_device
from causalmeta.pipeline.code_version import code_version
from causalmeta.pipeline.outdated import consult_records
from causalmeta.pipeline.provenance import CODE_VERSION, read_makers
from causalmeta.pipeline.resume import join_run

if workflow.is_main_process:
    join_run()
    with refusing():
        consult_records(read_makers(PLAN.results))


onstart:
    if PLAN.config.device == "cuda":
        require_gpu()
    PLAN.claim_results()
    os.environ[CODE_VERSION] = code_version(ROOT)


def require_gpu():
    """A login node needs no GPU of its own, but a build of PyTorch without CUDA would fail on every node."""
    import torch

    if workflow.local_exec or torch.version.cuda is None:
        with refusing():
            choose_device("cuda")
