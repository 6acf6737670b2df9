"""The `causalmeta` command."""

import logging
import os
import sys

import typer

from causalmeta.cli import cohort, discover, elicit, learn, mr, study, workflow
from causalmeta.core.errors import InputError
from causalmeta.core.process import tune_process

app = typer.Typer(
    help="Predict a disease with few labels by borrowing from diseases with similar causal mechanisms.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they print local variables, which can hold participants' data
    rich_markup_mode=None,
)
for commands in (workflow, cohort, learn, study, elicit, mr, discover):
    app.add_typer(commands.app)


class _Once(logging.Filter):
    """A command may read the same people several times, and one warning about them is enough."""

    def __init__(self) -> None:
        self.said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        repeated = record.levelno >= logging.WARNING and record.getMessage() in self.said
        self.said.add(record.getMessage())
        return not repeated


def main() -> None:
    # Learners run on one thread, so that results do not depend on the machine; idle pools would only spin.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    tune_process()
    (handler := logging.StreamHandler()).addFilter(_Once())
    logging.basicConfig(format="%(message)s", handlers=[handler])
    logging.getLogger("causalmeta").setLevel(logging.INFO)
    try:
        app()
    except (InputError, OSError) as error:
        for problem in str(error).splitlines():
            print(f"error: {problem}", file=sys.stderr)
        sys.exit(2)
