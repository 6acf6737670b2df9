"""The paper's synthetic figures, its tables of settings, and its claims."""

from collections.abc import Iterator
from typing import Any

from causalmeta.paper.design import FEW_LABELS
from causalmeta.paper.settings_tables import settings_in_force
from causalmeta.pipeline.drawing import Drawing, Topic
from causalmeta.pipeline.plan import Plan
from causalmeta.pipeline.study import GIVEN, JOINED

PAPER_TARGETS = (*(f"figure{n}" for n in range(1, 7)), "bound", "theory", "synthetic_claims", "few_label_claims")


def paper_outputs(plan: Plan) -> Iterator[tuple[str, Drawing]]:
    experiments = plan.config.paper_experiments
    topic = Topic("Settings", "synthetic" if experiments else "cohort", "paper")
    settings = settings_in_force(plan.studies[topic.study].learners)
    yield "table2", topic.table("settings_tables.values", {}, settings=settings)
    yield "table5", topic.table("settings_tables.ranges", {}, settings=settings)

    claimed_on: dict[str, dict[str, Any]] = {}
    read: dict[str, str] = {}
    if experiments:
        topic = Topic("Synthetic experiments", "synthetic", "paper")
        figure, table = topic.figure, topic.table
        shifts, labels = experiments.shifts, str(experiments.labels)
        budgets = [labels, str(FEW_LABELS)]
        trials, errors, theory = (topic.read("scores", name) for name in ("metrics", "placement_errors", "theory"))
        yield "figure1", figure("prior_figure.prior_geometry", topic.read("scores", "geometry"), shifts=shifts)
        yield "figure2", figure("figures.experiment_1", trials, shifts=shifts, budgets=budgets)
        yield "figure3", figure("figures.experiment_2", trials, shifts=shifts, budgets=budgets)
        yield "figure4", figure("figures.embedding_noise", trials, shifts=shifts, budgets=budgets)
        yield "figure5", figure("figures.expert_noise", errors, shifts=shifts)
        yield "figure6", figure("figures.question_choice", errors, shifts=shifts)
        yield "bound", figure("theory_report.bound", theory | trials, budget=labels)
        yield "theory", table("theory_report.diagnostics", theory | trials, shifts=shifts, budget=labels)
        read = trials | errors | theory
        # Without the cohort's claims, which would bring the whole cohort study with them.
        for name, budget in zip(("synthetic_claims", "few_label_claims"), budgets, strict=True):
            yield name, table("claims_table.claims", read, synthetic={"shifts": shifts, "budget": budget})
        claimed_on["synthetic"] = {"shifts": shifts, "budget": labels}

    if study := plan.studies.get("cohort"):
        listed = {name: one.method for name, one in study.embeddings.items() if name in plan.config.embeddings}
        # Each method's first embedding stands for it, unless one bears its name.
        first = {method: name for name, method in reversed(listed.items()) if method not in (*listed, GIVEN, JOINED)}
        names = {name: method for method, name in first.items()}
        claimed_on["cohort"] = {"budget": plan.config.headline, "seeded": study.seeded, "names": names}
        read = read | {f"cohort_{name}": f"cohort/scores/{name}" for name in ("metrics", "resamples")}
    topic = Topic("Claims of the paper", list(claimed_on)[-1], "paper")
    yield "claims", topic.table("claims_table.claims", read, **claimed_on)
