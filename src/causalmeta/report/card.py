"""A predictor's model card: one page that needs no network, in the order of TRIPOD+AI."""

import base64
import io
from importlib.metadata import version
from importlib.resources import files

import jinja2
import polars as pl

from causalmeta.core.icd import title_of
from causalmeta.evaluation.performance import Performance
from causalmeta.learners.explaining import explain, is_own_history
from causalmeta.learners.fits import TargetFit
from causalmeta.report import performance
from causalmeta.report.explanation import LEVELS, borrowing

SOURCES_SHOWN = 8
TERMS_SHOWN = 25
"""Beyond these, the history terms are folded away."""


def card(predictor: TargetFit, equation: pl.DataFrame | None) -> str:
    development, explanation = predictor.development, explain(predictor)

    def meaning(name: str) -> str:
        known = development.descriptions.get(name, "") if development else ""
        return known or title_of(name, development.vocabulary if development else "")

    terms = [] if equation is None else equation.filter(part="disease").select(pl.exclude("^draw_.*$")).to_dicts()
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string(files(__package__).joinpath("card.html.jinja").read_text("utf-8"))
    return template.render(
        predictor=predictor,
        model=predictor.model,
        development=development,
        meaning=meaning,
        level=LEVELS.get(predictor.level),
        borrowing=borrowing(explanation),
        sources=explanation.get("sources", [])[:SOURCES_SHOWN],
        ratio=explanation.get("ratio", "odds"),
        terms=[term for term in terms if not is_own_history(predictor, term["term"])],
        terms_shown=TERMS_SHOWN,
        findings=[Performance(**stored) for stored in predictor.performance],
        performance=performance,
        plots=_plots,
        version=version("causalmeta"),
    )


def _plots(found: Performance) -> list[str]:
    """Calibration and net benefit, as images that lie in the page."""
    # Here, since most predictors have no plots and the libraries take seconds to load.
    from matplotlib import rc_context

    from causalmeta.report.risk_plots import draw_calibration, draw_net_benefit
    from causalmeta.report.style import panels

    calibration, benefit = (panels(1, 1, extra_width=0.7)[1][0, 0] for _ in range(2))
    draw_calibration(calibration, found.table("calibration_curve"), found.table("calibration_bins"))
    curves = found.table("net_benefit").partition_by("method", as_dict=True)
    draw_net_benefit(benefit, {name: curve for (name,), curve in curves.items()})
    images = []
    for axes in (calibration, benefit):
        with rc_context({"svg.hashsalt": "card"}):
            axes.figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
        images.append("data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode())
    return images
