"""The `r` engine: the R packages InvariantCausalPrediction and MendelianRandomization, through rpy2."""

from typing import Any

import numpy as np

from causalmeta.core.errors import InputError
from causalmeta.embeddings.invariance import Problem, SetFit
from causalmeta.genetics.estimators import Instruments, Line

# ICP() reports only the sets that it accepts. When it accepts none we need the others too, so this runs it unchanged
# in a scope where its own test of a set also keeps a record.
RECORDED_ICP = """
function(counts, labels, environments, preselect, largest_set) {
  package <- asNamespace("InvariantCausalPrediction")
  fits <- list()
  getpval <- function(Y, X, ...) {
    fit <- package$getpval(Y, X, ...)
    members <- as.integer(colnames(X)[-1])
    fits[[length(fits) + 1]] <<- list(members, fit$pval, fit$coefficients, fit$coefficientsvar)
    fit
  }
  icp <- package$ICP
  environment(icp) <- list2env(list(getpval = getpval), parent = package)
  X <- matrix(counts, nrow = length(labels))
  colnames(X) <- seq_len(ncol(X)) - 1
  suppressWarnings(icp(
    X, factor(labels), environments, selection = "boosting", maxNoVariables = preselect,
    maxNoVariablesSimult = largest_set, showAcceptedSets = FALSE, showCompletion = FALSE
  ))
  fits
}
"""

# The package's default takes fixed effects below four instruments; TwoSampleMR, which we follow, never does.
MR_LINE = """
function(x, sx, y, sy, intercept) {
  input <- MendelianRandomization::mr_input(bx = x, bxse = sx, by = y, byse = sy)
  if (intercept) {
    fit <- suppressWarnings(MendelianRandomization::mr_egger(input))
    c(fit@Estimate, fit@StdError.Est, fit@Heter.Stat[1], fit@Intercept, fit@StdError.Int)
  } else {
    fit <- suppressWarnings(MendelianRandomization::mr_ivw(input, model = "random"))
    c(fit@Estimate, fit@StdError, fit@Heter.Stat[1])
  }
}
"""


def call_r(function: str, *arguments: np.ndarray | float) -> Any:
    """Evaluate the text of an R function on numbers; arrays arrive as vectors, column by column."""
    try:
        from rpy2 import rinterface, robjects
    except ImportError:
        raise InputError(
            "engine: r needs R and rpy2. Run it through the workflow, which builds their conda environment "
            "(workflow/envs/r.yaml), or set engine: native, which gives the same numbers."
        ) from None
    vectors = (np.asarray(argument, float).ravel("F") for argument in arguments)
    return robjects.r(function)(*(rinterface.FloatSexpVector.from_memoryview(v.data) for v in vectors))


def search(problem: Problem, preselect: int, largest_set: int) -> list[SetFit]:
    """As `invariance.search`."""
    found = call_r(RECORDED_ICP, problem.counts.toarray(), problem.labels, problem.environment, preselect, largest_set)
    fits = [SetFit(tuple(members), p[0], np.array(weights), np.array(se)) for members, p, weights, se in found]
    return [fit for fit in fits if np.isfinite(fit.coefficients).all()]


def regress(instruments: Instruments, intercept: bool) -> Line:
    """As `estimators.regress`."""
    return Line(*call_r(MR_LINE, instruments.x, instruments.sx, instruments.y, instruments.sy, intercept))
