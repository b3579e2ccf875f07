"""Candidates, features, ranking and reasons, written once for every store."""
