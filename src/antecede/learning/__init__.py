"""Fitting models to a corpus's citations."""
