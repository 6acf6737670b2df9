"""What a run prints: its progress, whatever goes wrong, and where the results are. Snakemake's log keeps the rest."""

import logging
import sys
from pathlib import Path

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

ROUTINE = {
    *(LogEvent.WORKFLOW_STARTED, LogEvent.RUN_INFO, LogEvent.RESOURCES_INFO, LogEvent.GROUP_INFO),
    *(LogEvent.JOB_INFO, LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED, LogEvent.PROGRESS),
}
CHATTER = (
    "Select jobs",
    "Group jobs: inactive",
    "Conda environments: ignored",
    "Using shell",
    "Assuming unrestricted",
    "Activating conda",
)

SECONDS_BETWEEN_LINES = 15
FIRST_LOOKS = {
    "figures/learning_curves.png": "how many labels each method needs",
    "tables/summary.html": "every method, with intervals",
    "tables/claims.html": "the paper's claims, tested",
}


class Console(logging.Filter):
    """Turns Snakemake's account of every job into one progress bar."""

    bar: tqdm | None = None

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
        if shown and self.bar is not None:
            self.bar.clear()
        return shown

    def _show(self, done: int, total: int) -> None:
        if self.bar is None:
            end, seconds = (" |{bar:30}|", 0) if sys.stderr.isatty() else ("\n", SECONDS_BETWEEN_LINES)
            layout = "{n} of {total} jobs done in {elapsed}" + end  # jobs differ too much to tell the time left
            self.bar = tqdm(total=total, bar_format=layout, mininterval=seconds, miniters=0)
        self.bar.total = total
        self.bar.update(done - self.bar.n)

    def finish(self, results: Path) -> None:
        if self.bar is not None:
            self.bar.close()
        lines = [f"The results are in {results}. Its tables and figures are safe to share; `private` is not."]
        if found := {results / name: what for name, what in FIRST_LOOKS.items() if (results / name).exists()}:
            lines += ["Open first:", *(f"  {file}: {what}" for file, what in found.items())]
        print("", *lines, "", sep="\n", file=sys.stderr)
