"""A table as CSV, Markdown and LaTeX."""

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from causalmeta.data.files import write_text
from causalmeta.data.tables import write_table
from causalmeta.report.run import Run

BLANK = "–"
LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "−": "$-$"},
    **{"±": r"$\pm$", "×": r"$\times$", "≤": r"$\leq$", "≥": r"$\geq$", "²": "$^2$", "µ": r"$\mu$", "μ": r"$\mu$"},
    **{"α": r"$\alpha$", "γ": r"$\gamma$", "ε": r"$\varepsilon$", "σ": r"$\sigma$", "τ": r"$\tau$", "χ": r"$\chi$"},
}


@dataclass(frozen=True)
class Table:
    numbers: pl.DataFrame
    """Unrounded, for the CSV."""
    caption: str
    shown: pl.DataFrame | None = None
    """As a reader should see it; by default, the numbers rounded."""

    def save(self, stem: Path, run: Run) -> None:
        shown = self.numbers if self.shown is None else self.shown
        rows = [shown.columns, *([_cell(value) for value in row] for row in shown.iter_rows())]
        caption = f"{self.caption} {run.source}"
        write_table(run.stamped(self.numbers), f"{stem}.csv")
        write_text(f"{stem}.md", markdown(rows, caption))
        write_text(f"{stem}.tex", latex(rows, caption))


def _cell(value: object) -> str:
    if value is None or value != value:
        return BLANK
    if isinstance(value, float):
        return f"{value:.3f}" if 0.01 <= abs(value) < 1000 else f"{value:.3g}"
    return " ".join(str(value).split())


def markdown(rows: list[list[str]], caption: str) -> str:
    def escape(text: str) -> str:
        # An underscore inside a word is no emphasis, and most names here have one.
        return re.sub(r"[\\`*|<>\[\]&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

    lines = ["| " + " | ".join(map(escape, row)) + " |" for row in rows]
    return "\n".join([escape(caption), "", lines[0], "|" + " --- |" * len(rows[0]), *lines[1:], ""])


def latex(rows: list[list[str]], caption: str) -> str:
    """Needs the booktabs package."""
    escapes = str.maketrans(LATEX)
    lines = [" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows]
    head = [
        r"\begin{table}",
        rf"\caption{{{caption.translate(escapes)}}}",
        rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}",
    ]
    body = [r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule"]
    return "\n".join([*head, *body, r"\end{tabular}", r"\end{table}", ""])


def rounded(column: str, digits: int = 3) -> pl.Expr:
    return pl.col(column).map_elements(f"{{:z.{digits}f}}".format, pl.String)


def with_sd(mean: str, sd: str) -> pl.Expr:
    """As in 0.812 (0.007); the mean alone where there is no spread to give."""
    return pl.coalesce(pl.format("{} ({})", rounded(mean), rounded(sd)), rounded(mean))


def with_interval(estimate: str, low: str, high: str, digits: int = 3) -> pl.Expr:
    bounds = (rounded(column, digits) for column in (estimate, low, high))
    return pl.coalesce(pl.format("{} ({} to {})", *bounds), rounded(estimate, digits))
