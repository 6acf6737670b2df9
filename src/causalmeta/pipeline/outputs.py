"""Every figure and table that a configuration gives, by the name that asks for it."""

from collections.abc import Iterator

from causalmeta.cohorts.base import load_source
from causalmeta.pipeline.drawing import Drawing, Topic
from causalmeta.pipeline.paper_outputs import paper_outputs
from causalmeta.pipeline.plan import Plan
from causalmeta.pipeline.study import Study
from causalmeta.report.methods import CONTROLS, UPPER_BOUNDS

WITH_TRUTH = ("biobank", "synthetic")
EVIDENCE_TABLES = {"icp": ("icp_quality", "icp_intervals"), "mr": ("mr_quality",)}

Listed = Iterator[tuple[str, Drawing]]


def final_outputs(plan: Plan) -> dict[str, Drawing]:
    own = {}
    if study := plan.studies.get("cohort"):
        own = dict(
            [
                *_comparison(study, plan.config.headline),
                *_cohort(study),
                *_embeddings(study, list(plan.config.embeddings)),
            ]
        )
        if study.final:
            read = {"assessment": f"{study.name}/assessment"}
            own["assessment"] = Topic("Final predictors", study.name).table("assessment_table.assessment", read)
    return own | dict(paper_outputs(plan))


def _comparison(study: Study, budget: str) -> Listed:
    topic = Topic("Comparison of methods", study.name)
    figure, table = topic.figure, topic.table
    metrics, resamples, calibration, subgroups, decisions = (
        topic.read("scores", name) for name in ("metrics", "resamples", "calibration", "subgroups", "decisions")
    )
    yield "table1", table("comparison_tables.by_target", metrics, budget=budget, shown=["auroc"])
    yield "table6", table("comparison_tables.by_target", metrics, budget=budget, shown=["auprc", "mcc"])
    yield "summary", table("comparison_tables.summary", metrics | resamples)
    yield "metrics", table("comparison_tables.every_trial", metrics)
    yield "paired", table("comparison_tables.paired", metrics | resamples)
    yield "subgroups", table("comparison_tables.by_subgroup", subgroups, budget=budget)
    yield "comparison", figure("comparison_figures.comparison", metrics | resamples, budget=budget)
    yield "calibration", figure("comparison_figures.calibration_plots", metrics | calibration, budget=budget)
    yield "decision_curves", figure("comparison_figures.decision_curves", metrics | decisions, budget=budget)
    yield "table7", table("cost_table.costs", {"timings": f"{study.name}/timings"})
    if len(study.budgets) > 1:
        yield "learning_curves", figure("comparison_figures.learning_curves", metrics | resamples)
        yield "cases_to_match", table("comparison_tables.cases_to_match", metrics | resamples)
        if any(method.origin not in (*UPPER_BOUNDS, *CONTROLS) for method in study.methods):
            yield "borrowing", figure("comparison_figures.borrowing", metrics | resamples)
    if any(method.origin == "simulated" for method in study.methods):
        yield "question_curves", figure("comparison_figures.question_curves", metrics)


def _cohort(study: Study) -> Listed:
    topic, folder = Topic("The cohort", study.name), "cohort0/description"
    titles = getattr(load_source(study.kind), "PREDICTOR_TITLES", {})
    yield "table3", topic.table("cohort_tables.baseline", topic.read(folder, "characteristics"), titles=titles)
    yield "table4", topic.table("cohort_tables.diseases", topic.read(folder, "counts"))
    for name, path in topic.read(folder, *study.reports).items():
        yield name, topic.table("cohort_tables.extraction_report", {"report": path}, kind=name)


def _embeddings(study: Study, compared: list[str]) -> Listed:
    if not compared:
        return
    topic, folder = Topic("Embeddings", study.name), "embedding_tables"
    geometry = topic.read(folder, "geometry")
    yield "figure7", topic.figure("embedding_figures.components", geometry)
    yield "figure8", topic.figure("embedding_figures.neighbour_graphs", geometry)
    yield "table8", topic.table("embedding_tables.target_distances", geometry)
    if study.kind in WITH_TRUTH:
        yield "embedding_recovery", topic.table("embedding_tables.against_truth", topic.read(folder, "recovery"))
    for embedding in study.embeddings.values():
        for name in EVIDENCE_TABLES.get(embedding.method, ()):
            yield name, topic.table(f"embedding_tables.{name}", topic.read(folder, embedding.method))
