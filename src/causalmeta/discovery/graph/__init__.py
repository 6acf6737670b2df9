"""A posterior over causal graphs, from a network trained on simulated datasets."""
