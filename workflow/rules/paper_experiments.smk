"""The paper's synthetic experiments, its tables of settings, and its claims."""

from causalmeta.pipeline.learner_settings import settings_in_force

EXPERIMENTS = PLAN.config.paper_experiments
PAPER_TARGETS = [*(f"figure{number}" for number in range(1, 7)), "bound", "theory", "synthetic_claims", "few_label_claims"]

_, table = topic("Settings")
tabled = STUDIES["synthetic" if EXPERIMENTS else "cohort"]
table("table2", "settings_tables.values", tabled.name, {}, settings=settings_in_force(tabled.learners))
table("table5", "settings_tables.ranges", tabled.name, {}, settings=settings_in_force(tabled.learners))

claimed_on, claim_tables = {}, {}

if EXPERIMENTS:

    include: "paper_worlds.smk"

    shifts, labels = EXPERIMENTS.shifts, str(EXPERIMENTS.labels)
    by_shift = {"shifts": shifts, "budgets": [labels, str(paper_design.FEW_LABELS)]}
    trials, errors, diagnoses = (scores("synthetic", name) for name in ("metrics", "placement_errors", "theory"))

    figure, table = topic("Synthetic experiments")
    figure("figure1", "prior_figure.prior_geometry", "synthetic", scores("synthetic", "geometry"), shifts=shifts)
    figure("figure2", "paper_figures.experiment_1", "synthetic", trials, **by_shift)
    figure("figure3", "paper_figures.experiment_2", "synthetic", trials, **by_shift)
    figure("figure4", "paper_figures.embedding_noise", "synthetic", trials, **by_shift)
    figure("figure5", "paper_figures.expert_noise", "synthetic", errors, shifts=shifts)
    figure("figure6", "paper_figures.question_choice", "synthetic", errors, shifts=shifts)
    figure("bound", "theory_report.bound", "synthetic", diagnoses | trials, budget=labels)
    table("theory", "theory_report.diagnostics", "synthetic", diagnoses | trials, shifts=shifts, budget=labels)

    claimed_on["synthetic"] = {"shifts": shifts, "budget": labels}
    claim_tables |= trials | errors | diagnoses
    # Without the cohort's claims, which would bring the whole cohort study with them.
    table("synthetic_claims", "claims_table.claims", "synthetic", claim_tables, **claimed_on)
    few_labels = {"shifts": shifts, "budget": str(paper_design.FEW_LABELS)}
    table("few_label_claims", "claims_table.claims", "synthetic", claim_tables, synthetic=few_labels)

    rule paper_experiments:
        input:
            [getattr(rules, name).output for name in [*PAPER_TARGETS, "table2", "table5"]],
        localrule: True

else:
    for target in [*PAPER_TARGETS, "paper_experiments"]:

        rule:
            name:
                target
            localrule: True
            params:
                remedy=lambda wildcards: "Add `paper_experiments: {seeds: 2}` to the configuration.",
            shell:
                "echo error: {rule} needs the synthetic experiments. {params.remedy:q} >&2; exit 2"


if "cohort" in STUDIES:
    listed = {name: embedding.method for name, embedding in STUDIES["cohort"].embeddings.items() if name in PLAN.config.embeddings}
    # Each method's first embedding stands for it, unless one bears its name.
    standing_for = {method: name for name, method in reversed(listed.items()) if method not in listed and method != GIVEN}
    claimed_on["cohort"] = {
        "budget": budget,
        "seeded": STUDIES["cohort"].seeded,
        "names": {name: method for method, name in standing_for.items()},
    }
    claim_tables |= {f"cohort_{name}": path for name, path in scores("cohort", "metrics", "resamples").items()}

_, table = topic("Claims of the paper")
table("claims", "claims_table.claims", list(claimed_on)[-1], claim_tables, **claimed_on)
