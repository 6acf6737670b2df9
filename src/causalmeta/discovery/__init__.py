"""Causal discovery: the direction of a pair, a posterior over graphs, and the effect of an intervention."""
