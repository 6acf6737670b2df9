"""What every workflow script does around its work."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from causalmeta.core.device import device_of_job, running_on
from causalmeta.core.errors import InputError
from causalmeta.core.process import tune_process
from causalmeta.pipeline.provenance import Record, checksums

log = logging.getLogger(__name__)
tune_process()  # on import, which scripts put before that of the library


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send output to the rule's log, and put a success on record. A failure shows on the terminal too."""
    terminal = sys.stderr
    with Path(snakemake.log[0]).open("w", encoding="utf-8") as file, redirect_stdout(file), redirect_stderr(file):
        logging.basicConfig(stream=file, format="%(asctime)s %(message)s", force=True)
        logging.getLogger("causalmeta").setLevel(logging.INFO)
        warnings = BufferingHandler(sys.maxsize)
        warnings.setLevel(logging.WARNING)
        logging.getLogger("causalmeta").addHandler(warnings)
        log.info("Started %s %s", snakemake.rule, dict(snakemake.wildcards.items()))
        try:
            inputs = checksums(snakemake.input)
            device = snakemake.params.get("device")
            with running_on(device_of_job(device, snakemake.resources.get("gpu", 0)) if device else "cpu"):
                yield
            said = list(dict.fromkeys(warning.getMessage() for warning in warnings.buffer))
            Record.of(snakemake, inputs, said).save(snakemake.log[0])
        except InputError as error:  # needs no traceback
            for output in (file, terminal):
                print(*(f"error: {problem}" for problem in error.problems), sep="\n", file=output)
            sys.exit(2)
        except Exception:
            traceback.print_exc(file=file)
            raise
        log.info("Finished")
