"""Measures of predicted shares, on arrays."""
