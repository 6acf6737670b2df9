"""The distribution of an outcome under an intervention, averaged over the posterior graphs."""
