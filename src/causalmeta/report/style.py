"""One look for every figure, saved as PDF and PNG with its numbers and caption beside it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.figure
import numpy as np
import polars as pl
from matplotlib.axes import Axes

from causalmeta.io.files import atomic_file, write_text
from causalmeta.io.tables import write_table
from causalmeta.report.run import Run

# Okabe and Ito's colour-blind safe palette, with olive and grey.
COLOURS = {
    "causal_laplace": "#D55E00",
    "hierarchical": "#E69F00",
    "causal_vi": "#0072B2",
    "hbm": "#56B4E9",
    "maml": "#009E73",
    "dkt": "#CC79A7",
    "boosting": "#999933",
    "bnn": "#888888",
    "logistic": "#000000",
    "age_sex": "#882255",
    "conditions": "#44AA99",
}
OTHER_COLOUR = "#332288"
GUIDE: dict[str, Any] = {"color": "#BBBBBB", "linewidth": 0.8, "zorder": 0}
MARKERS = "os^DvPX<>"
DASHES = ("-", "--", ":", "-.")
PANEL_INCHES = (3.3, 2.7)
USELESS = 0.02
"""Of the greatest net benefit."""

mpl.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "legend.handlelength": 2.8,
        "lines.linewidth": 1.3,
        "lines.markersize": 3.5,
        "errorbar.capsize": 1.5,
        "savefig.dpi": 170,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # a disease's name is text, whatever it holds
    }
)


def panels(
    rows: int, columns: int, extra_width: float = 0, **options: Any
) -> tuple[matplotlib.figure.Figure, np.ndarray]:
    """A figure and its (rows, columns) axes. `extra_width` is inches for a legend at the side."""
    size = (PANEL_INCHES[0] * columns + extra_width, PANEL_INCHES[1] * rows + 0.2)
    canvas = matplotlib.figure.Figure(figsize=size, layout="constrained")
    return canvas, canvas.subplots(rows, columns, squeeze=False, **options)


def line_style(learner: str, variant: int = 0) -> dict[str, Any]:
    """The colour is the learner's; dashes and markers tell its variants apart."""
    marker = list(COLOURS).index(learner) if learner in COLOURS else 0
    return {
        "color": COLOURS.get(learner, OTHER_COLOUR),
        "linestyle": DASHES[variant % len(DASHES)],
        "marker": MARKERS[(marker + variant) % len(MARKERS)],
        "markerfacecolor": "white" if variant else None,
    }


def percent(share: float, position: float = 0) -> str:
    return f"{100 * share:.3g}%"


def side_legend(axes: Any) -> None:
    axes.legend(loc="center left", bbox_to_anchor=(1.02, 0.5))


def decision_axes(ax: Axes, curves: pl.DataFrame) -> None:
    """The two policies that need no model, and a range that fits the curves, which are drawn per 1,000 people."""
    everyone = curves.unique("threshold").sort("threshold")
    ax.plot(everyone["threshold"], 1000 * everyone["treat_all"], "--", color="#777777", label="treat everyone")
    ax.axhline(0, label="treat no one", **GUIDE)
    top = 1000 * max(*curves["net_benefit"], *curves["treat_all"], 1e-4)
    ax.set(xlabel="Risk threshold", ylabel="Net benefit per 1,000 people", ylim=(-0.2 * top, 1.1 * top))
    # Past the last threshold at which anything helps, a little more shows that nothing does.
    helpful = curves.filter(1000 * pl.col("net_benefit") > USELESS * top)["threshold"].to_numpy()
    thresholds = everyone["threshold"].to_numpy()
    ax.set_xlim(0, min(thresholds[-1], max(1.5 * helpful.max(initial=0), np.median(thresholds))))
    ax.xaxis.set_major_formatter(percent)


@dataclass(frozen=True)
class Figure:
    canvas: matplotlib.figure.Figure
    numbers: pl.DataFrame
    """What is plotted."""
    caption: str

    def save(self, stem: Path, run: Run) -> None:
        self.canvas.supxlabel(run.source, x=0.005, ha="left", fontsize=7, color="#555555", wrap=True)
        # Without a date, the same numbers give the same bytes.
        for suffix, metadata in ((".png", None), (".pdf", {"CreationDate": None})):
            with atomic_file(f"{stem}{suffix}") as staged:
                self.canvas.savefig(staged, metadata=metadata)
            self.canvas.set_layout_engine("none")  # the second format keeps the layout of the first
        write_table(run.published(self.numbers), f"{stem}.csv")
        write_text(f"{stem}.txt", f"{self.caption} {run.source}\n")
