"""Section 6 as diagnostics of a fitted model. The loss is the Brier score, so its bound M is 1."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
import polars as pl
from scipy.special import erf, expit

from causalmeta.core.cohort import Cohort
from causalmeta.core.embeddings import Embeddings, Scale
from causalmeta.core.errors import InputError
from causalmeta.evaluation.placements import Placed
from causalmeta.learners.base import load_learner
from causalmeta.learners.fits import SourceFit
from causalmeta.learners.paper.gaussian_logits import design_of, gaussian_draws
from causalmeta.learners.paper.prior_map import PriorMap


@dataclass(frozen=True)
class Locations:
    """One target's embedding at each step from the truth to its prior, measured from the sources' mean z̄."""

    true: np.ndarray
    discovered: np.ndarray
    """As causal discovery would estimate it."""
    used: np.ndarray
    """As the expert placed it, or else the discovered one."""

    def errors(self) -> dict[str, float]:
        """The three errors as the proof (A.1.2) defines them."""
        steps = {"ood": self.true, "causal": self.discovered - self.true, "expert": self.used - self.discovered}
        return {f"{name}_error": float(np.linalg.norm(step)) for name, step in steps.items()}


@runtime_checkable
class HasPriorMap(Protocol):
    def prior_map(self, state: Any, settings: Any) -> PriorMap: ...


def prior_map_of(model: SourceFit) -> PriorMap:
    """The model's Equation 7, for embeddings in raw units less the sources' mean."""
    if not isinstance(learner := load_learner(model.learner), HasPriorMap):
        raise InputError(f"The theory is about the prior N(θ + Wz, σ²I), which {model.learner} lacks. Use causal_vi.")
    prior = learner.prior_map(model.state, model.settings)
    return replace(prior, w=prior.w / Scale.of(model.sources).spread)


def prior_risk(prior: PriorMap, z: np.ndarray, features: np.ndarray, labels: np.ndarray) -> float:
    """The prior-induced risk: the mean Brier score of heads drawn from the prior at `z`, before any adaptation."""
    design = design_of(features)
    logits = gaussian_draws(design @ prior.mean(z), prior.sigma**2 * (design**2).sum(axis=1))
    return float(((expit(logits.astype(float)) - labels[:, None]) ** 2).mean())


def lipschitz_constant(prior: PriorMap) -> float:
    """M‖W‖ / 2σ of Proposition 4."""
    return float(np.linalg.norm(prior.w, 2) / (2 * prior.sigma))


def total_variation(prior: PriorMap, one: np.ndarray, other: np.ndarray) -> float:
    """Between the priors at two embeddings: the proof's first bound, before Pinsker's inequality loosens it."""
    return float(erf(np.linalg.norm(prior.mean(one) - prior.mean(other)) / (prior.sigma * np.sqrt(8))))


def diagnose(prior: PriorMap, at: Locations, features: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Proposition 4 and Theorem 5 for one target, whose people have these encoded `features`.

    Theorem 5 asks for `error_ratio` ≤ C, for a C below 1. Its proof drops W's `condition_number`, which belongs on
    the left of that inequality.
    """
    errors, centre = at.errors(), np.zeros_like(at.used)
    risk, central_risk = (prior_risk(prior, z, features, labels) for z in (at.used, centre))
    misplaced = errors["causal_error"] + errors["expert_error"]
    return {
        **errors,
        "prior_risk": risk,
        "central_prior_risk": central_risk,
        "mismatch": abs(risk - central_risk),
        "total_variation": total_variation(prior, at.used, centre),
        "bound": lipschitz_constant(prior) * sum(errors.values()),
        "error_ratio": misplaced / errors["ood_error"] if errors["ood_error"] else np.inf,
        "condition_number": float(np.linalg.cond(prior.w)),
    }


def diagnose_targets(
    model: SourceFit, truth: Embeddings, placed: Sequence[Placed], test: Cohort, outcomes: pl.DataFrame
) -> Iterator[dict[str, Any]]:
    """Each target at its last placement."""
    prior, centre, features = prior_map_of(model), Scale.of(model.sources).centre, model.encode(test).tabular
    for task, used in {entry.task: entry.placement for entry in placed if entry.placement}.items():
        at = Locations(*(z.mean - centre for z in (truth.placement(task), model.others.placement(task), used)))
        counted = outcomes[task].is_not_nan().to_numpy()
        yield {"task": task} | diagnose(prior, at, features[counted], outcomes[task].to_numpy()[counted])


def geometry_of(model: SourceFit, truth: Embeddings) -> dict[str, Any]:
    """Figure 1's columns."""
    prior = prior_map_of(model)
    return {"task": truth.tasks, **geometry(prior, truth.values - Scale.of(model.sources).centre), "sigma": prior.sigma}


def geometry(prior: PriorMap, z: np.ndarray) -> dict[str, np.ndarray]:
    """The (tasks, axes) embeddings and their prior means, each in the plane that keeps most of their spread.

    The origins are z̄ and θ. The second plane is turned to match the first, which changes no distance.
    """
    before, after = _plane(z), _plane(prior.mean(z) - prior.theta)
    left, _, right = np.linalg.svd(after.T @ before)
    return dict(zip(("z_1", "z_2", "prior_1", "prior_2"), np.c_[before, after @ left @ right].T, strict=True))


def _plane(points: np.ndarray) -> np.ndarray:
    points = np.c_[points, np.zeros(len(points))]  # one axis alone would span no plane
    return points @ np.linalg.svd(points, full_matrices=False).Vh[:2].T
