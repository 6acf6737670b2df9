"""What every workflow script does around its work."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from causalmeta.data.errors import InputError


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send output to the rule's log. A failure shows there and on the terminal; bad input has no traceback."""
    terminal = sys.stderr
    with Path(snakemake.log[0]).open("w", encoding="utf-8") as log, redirect_stdout(log), redirect_stderr(log):
        logging.basicConfig(stream=log, format="%(asctime)s %(message)s", force=True)
        logging.getLogger("causalmeta").setLevel(logging.INFO)
        logger = logging.getLogger(__name__)
        logger.info("Started %s %s", snakemake.rule, dict(snakemake.wildcards.items()))
        try:
            yield
        except InputError as error:
            for output in (log, terminal):
                print(*(f"error: {problem}" for problem in error.problems), sep="\n", file=output)
            sys.exit(2)
        except Exception:
            traceback.print_exc(file=log)
            raise
        logger.info("Finished")
