"""Predict a disease with few labels by borrowing from diseases with similar causal mechanisms."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `--help` and the Snakefile do not wait for the scientific libraries.
_HOMES = {
    "api.cohorts": ("cohort", "check"),
    "api.discover_effect": ("discover_effect",),
    "api.discover_graph": ("discover_graph",),
    "api.discover_pair": ("discover_pair",),
    "api.elicit": ("elicit",),
    "api.estimator": ("RiskClassifier",),
    "api.learning": ("embed", "fit", "adapt", "predict", "load_model", "load_predictor", "Model", "Predictor"),
    "api.mr": ("mr", "evidence"),
    "api.study": ("assess", "validate", "Assessment", "Validation"),
    "api.workflow": ("run", "init", "trace"),
    "core.cohort": ("Cohort",),
    "io.cohort_files": ("read_cohort", "write_cohort", "cohort_from_tables"),
    "core.errors": ("InputError",),
    "core.outcomes": ("Outcomes", "FollowUp"),
    "evaluation.influence": ("with_intervals", "differences"),
    "evaluation.metrics": ("score", "auroc", "brier", "observed_risk", "net_benefit"),
    "report.risk_plots": ("plot_calibration", "plot_net_benefit"),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"causalmeta.{module}"), name)
    raise AttributeError(f"module 'causalmeta' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
