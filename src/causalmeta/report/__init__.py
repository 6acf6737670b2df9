"""Figures and tables, drawn from result tables alone."""
