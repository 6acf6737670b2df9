"""Tables and figures that compare the methods on the cohort."""

if "cohort" in STUDIES:
    figure, table = topic("Comparison of methods")
    chosen = PLAN.config.headline_budget
    budget = str(PLAN.config.label_budgets[-1] if chosen is None else chosen)
    metrics = scores("cohort", "metrics")
    resampled = scores("cohort", "metrics", "resamples")
    calibration = scores("cohort", "calibration")

    table("table1", "comparison_tables.by_target", "cohort", metrics, budget=budget, shown=["auroc"])
    table("table6", "comparison_tables.by_target", "cohort", metrics, budget=budget, shown=["auprc", "mcc"])
    table("summary", "comparison_tables.summary", "cohort", resampled | calibration)
    table("metrics", "comparison_tables.every_trial", "cohort", metrics)
    table("paired", "comparison_tables.paired", "cohort", resampled)
    table("subgroups", "comparison_tables.by_subgroup", "cohort", scores("cohort", "subgroups"), budget=budget)
    figure("comparison", "comparison_figures.comparison", "cohort", resampled, budget=budget)
    figure("calibration", "comparison_figures.calibration_plots", "cohort", metrics | calibration, budget=budget)
    figure("decision_curves", "comparison_figures.decision_curves", "cohort", scores("cohort", "metrics", "decisions"), budget=budget)
    if len(STUDIES["cohort"].budgets) > 1:
        figure("learning_curves", "comparison_figures.learning_curves", "cohort", resampled)
    if any(method.origin == "simulated" for method in STUDIES["cohort"].methods):
        figure("question_curves", "comparison_figures.question_curves", "cohort", metrics)
