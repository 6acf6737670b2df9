"""A table as CSV, Markdown, LaTeX and HTML, with its caption as text."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from causalmeta.io.files import write_text
from causalmeta.io.tables import write_table
from causalmeta.report.formats import html_page, latex, markdown
from causalmeta.report.run import Run

BLANK = "–"


@dataclass(frozen=True)
class Table:
    numbers: pl.DataFrame
    """For the CSV."""
    caption: str
    shown: pl.DataFrame | None = None
    """As a reader should see it; by default, the numbers rounded."""

    def save(self, stem: Path, run: Run) -> None:
        shown = self.numbers if self.shown is None else self.shown
        rows = [shown.columns, *([_cell(value) for value in row] for row in shown.iter_rows())]
        caption = f"{self.caption} {run.source}"
        write_table(run.published(self.numbers), f"{stem}.csv")
        write_text(f"{stem}.md", markdown(rows, caption))
        write_text(f"{stem}.tex", latex(rows, caption))
        write_text(f"{stem}.html", html_page(rows, caption))
        write_text(f"{stem}.txt", caption + "\n")


def _cell(value: object) -> str:
    if value is None or value != value:
        return BLANK
    if isinstance(value, float):
        return f"{value:.3f}" if 0.01 <= abs(value) < 1000 else f"{value:.3g}"
    return " ".join(str(value).split())


def rounded(column: str, digits: int = 3) -> pl.Expr:
    return pl.col(column).cast(pl.Float64).map_elements(f"{{:z.{digits}f}}".format, pl.String)


def with_sd(mean: str, sd: str) -> pl.Expr:
    """As in 0.812 (0.007); the mean alone where there is no spread to give."""
    return pl.coalesce(pl.format("{} ({})", rounded(mean), rounded(sd)), rounded(mean))


def with_interval(estimate: str, low: str, high: str, digits: int = 3) -> pl.Expr:
    bounds = (rounded(column, digits) for column in (estimate, low, high))
    return pl.coalesce(pl.format("{} ({} to {})", *bounds), rounded(estimate, digits))
