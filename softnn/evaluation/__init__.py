"""How good a model is: scores, comparisons and baselines."""
