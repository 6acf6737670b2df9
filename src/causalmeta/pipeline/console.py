"""What a run prints: its progress, whatever goes wrong, and where the results are. Snakemake's log keeps the rest."""

import atexit
import logging
import sys
from datetime import UTC, datetime
from pathlib import Path

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from causalmeta.pipeline.provenance import read_makers

ROUTINE = {
    *(LogEvent.WORKFLOW_STARTED, LogEvent.RUN_INFO, LogEvent.RESOURCES_INFO, LogEvent.GROUP_INFO),
    *(LogEvent.JOB_INFO, LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED, LogEvent.PROGRESS),
}
CHATTER = ("Select jobs", "Group jobs", "Conda environments", "Using shell", "DAG of jobs will", "Updating checkpoint")
SECONDS_BETWEEN_LINES = 15
MOST_NOTES = 8
FIRST_LOOKS = {
    "figures/borrowing.png": "how many labels borrowing saves",
    "tables/assessment.html": "how well each final predictor does; its card is in predictors/TARGET/card.html",
    "tables/summary.html": "every method, with intervals",
}


class Console(logging.Filter):
    """Turns Snakemake's account of every job into one progress bar."""

    def __init__(self) -> None:
        super().__init__()
        self.bar: tqdm | None = None
        self.start = datetime.now(UTC).isoformat()

    def calm(self, logger: logging.Logger) -> None:
        for handler in logger.handlers:
            if not isinstance(handler, logging.FileHandler):
                handler.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        facts = vars(record)
        if facts.get("event") == LogEvent.RUN_INFO:
            self._show(0, facts["stats"]["total"])
        elif facts.get("event") == LogEvent.PROGRESS:
            self._show(facts["done"], facts["total"])
        shown = facts.get("event") not in ROUTINE and not str(record.msg).startswith(CHATTER)
        if shown and self.bar is not None and sys.stderr.isatty():
            self.bar.clear()
        return shown

    def _show(self, done: int, total: int) -> None:
        if self.bar is None:
            end, seconds = (" |{bar:30}|", 0) if sys.stderr.isatty() else ("\n", SECONDS_BETWEEN_LINES)
            layout = "{n} of {total} jobs done in {elapsed}" + end  # jobs differ too much to tell the time left
            self.bar = tqdm(total=total, bar_format=layout, mininterval=seconds, miniters=0)
            atexit.register(self.bar.close)  # after a failure too, while Python can still print it
        self.bar.total = total
        self.bar.update(done - self.bar.n)

    def finish(self, results: Path) -> None:
        if self.bar is not None:
            self.bar.close()
        records = sorted(read_makers(results).values(), key=lambda record: record.finished)
        notes = list(
            dict.fromkeys(note for record in records if record.finished > self.start for note in record.warnings)
        )
        lines = [f"Note: {note}" for note in notes[:MOST_NOTES]]
        if len(notes) > MOST_NOTES:
            lines.append(f"{len(notes) - MOST_NOTES} more notes are in {results / 'logs'}.")
        lines += [
            f"The results are in {results}. Its tables, figures and predictors are safe to share; `private` is not."
        ]
        if found := {results / name: what for name, what in FIRST_LOOKS.items() if (results / name).exists()}:
            lines += ["Open first:", *(f"  {file}: {what}" for file, what in found.items())]
        print(*lines, "", sep="\n", file=sys.stderr)
