"""Scores, comparisons and baselines."""
