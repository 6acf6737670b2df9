"""What a command costs, with its imports, threads and children."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

CAUSALMETA = Path(sys.executable).with_name("causalmeta")


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    """Of the largest process. A child starts with its parent's size on record, so call this from a small one."""
    output: str


def measured(*command, cwd=None):
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=log, stderr=log)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        log.seek(0)
        output = log.read()
    if child.returncode:
        sys.exit(f"{command} failed:\n{output[-5000:]}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, megabytes, output)
