"""Fuzzy k-means, and measures for choosing the number of clusters."""
