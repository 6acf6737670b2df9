"""Placing a target disease from an expert's pairwise answers."""
