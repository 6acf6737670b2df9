"""The machinery of `causal_laplace`, `hierarchical` and `logistic`: Gaussian priors on a logistic head."""
