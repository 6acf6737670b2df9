"""What happens before and after a run."""

import os

from causalmeta.core.device import choose_device
from causalmeta.pipeline.code_version import code_version
from causalmeta.pipeline.console import Console
from causalmeta.pipeline.provenance import CODE_VERSION, mark_now
from causalmeta.pipeline.resume import join_run

CONSOLE = Console()

if workflow.is_main_process:
    join_run()
    mark_now()
    asked = workflow.output_settings
    if not (asked.dryrun or asked.verbose or asked.printshellcmds):
        CONSOLE.calm(logger)


onstart:
    if PLAN.config.device == "cuda":
        require_gpu()
    PLAN.claim_results()
    drop_idle_rate_limit()
    os.environ[CODE_VERSION] = code_version(ROOT)


onsuccess:
    CONSOLE.finish(PLAN.results)


def require_gpu():
    """A login node needs no GPU of its own, but a build of PyTorch without CUDA would fail on every node."""
    import torch

    if workflow.local_exec or torch.version.cuda is None:
        with refusing():
            choose_device("cuda")


def drop_idle_rate_limit():
    """The default limit of 100 jobs a second never binds, yet each finished job adds a timer that wakes every second."""
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and limit.max_jobs >= 100 * limit.timespan:
        workflow.scheduler.job_rate_limiter = None
