"""What lets the same command resume a run that was killed."""

import fcntl
import os
import shutil
import socket
from contextlib import suppress
from pathlib import Path

STATE = Path(".snakemake")


def join_run() -> None:
    """Clear Snakemake's locks if their owner is dead: every live run shares a lock that the system drops with it."""
    STATE.mkdir(exist_ok=True)
    marker, host = STATE / "last-host", socket.gethostname()
    # The lock is held, or the file system has none: Snakemake's own then stay, until `--unlock`.
    with suppress(OSError):
        held = os.open(marker, os.O_RDWR | os.O_CREAT, 0o666)  # open until this process ends
        with suppress(BlockingIOError):
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Some cluster file systems hide one machine's locks from another.
            if os.pread(held, 256, 0).decode().strip() == host and _is_locked():
                _tidy()
        fcntl.flock(held, fcntl.LOCK_SH)
        if not _is_locked():
            os.pwrite(held, host.ljust(256).encode(), 0)


def _is_locked() -> bool:
    return any(STATE.glob("locks/*.lock"))


def _tidy() -> None:
    for folder in [STATE / "locks", *Path("results").glob("*/**/.partial-*")]:
        shutil.rmtree(folder, ignore_errors=True)
